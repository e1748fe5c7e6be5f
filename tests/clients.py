"""The official MCP client, from synchronous tests."""

import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from conftest import BIN
from mcp import Client, StdioServerParameters


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def result(self, tool, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        (block,) = result.content
        assert not result.is_error, block.text
        assert result.structured_content is None
        return block.text

    def refusal(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error
        return result.content[0].text


@contextmanager
def connected(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Agent(portal, client)


def over_stdio(vault, *flags, **options):
    arguments = ["--vault", str(vault.root), *flags]
    return connected(
        StdioServerParameters(command=str(BIN / "sgm-mcp"), args=arguments, env=dict(os.environ)), **options
    )
