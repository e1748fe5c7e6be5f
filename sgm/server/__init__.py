"""How agents reach a memory: the MCP tools, on stdio or over HTTP."""
