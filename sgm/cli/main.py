"""The `sgm` command. A subcommand's module is imported only when it is needed."""

from importlib import import_module

import click

from sgm import __version__
from sgm.cli.base import Group

_MODULES = ("index", "ask", "read", "links", "watch", "mcp", "stats", "doctor")


class _Lazy(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"sgm.cli.{cmd_name}").command if cmd_name in _MODULES else None


@click.group(cls=_Lazy, example='sgm index ~/notes\nsgm ask "who runs the kiln?"')
@click.version_option(__version__, prog_name="sgm")
@click.option("--vault", metavar="DIR", help="The vault, for whichever command follows.")
def sgm(vault: str | None) -> None:
    """Local memory for agents, from a folder of Markdown notes."""
