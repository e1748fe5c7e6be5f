"""The MCP tools that write. Neither can destroy anything: a person can undo every event."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations

from sgm.bundle import quoted
from sgm.errors import BadInput
from sgm.memory import VaultMemory

Using = Callable[[Context], AbstractContextManager[VaultMemory]]
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)


def add_writing_tools(server: MCPServer, using: Using) -> None:
    @server.tool(annotations=_WRITES, structured_output=False)
    def memory_remember(
        context: Context,
        text: str,
        title: str | None = None,
        tags: list[str] | None = None,
        folder: str | None = None,
        valid_from: str | None = None,
        supersedes: str | None = None,
        reason: str | None = None,
        force: bool = False,
    ) -> str:
        """Save one lasting fact, decision or preference as a new note. Make the text stand alone, with names
        and dates. If it replaces a note, name that in supersedes. Never overwrites."""
        with using(context) as memory:
            done = memory.remember(
                text,
                title=title,
                tag=tags,
                folder=folder,
                valid_from=valid_from,
                supersedes=supersedes,
                reason=reason,
                force=force,
            )
        lines = [f"{'Wrote' if done['created'] else 'Already in'} {quoted(done['path'])} ({done['status']})."]
        if done["supersedes"]:
            lines.append(f"It supersedes {quoted(done['supersedes'])}.")
        if done["event"]:
            lines.append(f"Event {done['event']}.")
        if done["status"] in ("superseded", "ended"):
            lines.append("If it is true again, repeat with force.")
        if done["similar"]:
            lines.append(f"Similar notes: {', '.join(map(quoted, done['similar']))}.")
            lines.append("If this replaces one, call memory_close on it with superseded_by.")
        return " ".join(lines)

    @server.tool(annotations=_WRITES, structured_output=False)
    def memory_close(
        context: Context,
        note: str,
        reason: str,
        superseded_by: str | None = None,
        retract: bool = False,
        valid_to: str | None = None,
    ) -> str:
        """Mark a note as no longer true; as replaced (superseded_by); or as never true (retract).
        Only its properties change, and it stays findable, with a label."""
        with using(context) as memory:
            if retract and (superseded_by or valid_to):
                raise BadInput("a retracted note has no successor and no end; give retract alone")
            if retract:
                verb, done = "Retracted", memory.retract(note, reason=reason)
            elif superseded_by:
                done = memory.supersede(note, by=superseded_by, reason=reason, valid_to=valid_to)
                verb = "Superseded"
            else:
                verb, done = "Closed", memory.close(note, reason=reason, valid_to=valid_to)
        return f"{verb} {quoted(done['path'])}. Event {done['event']}."
