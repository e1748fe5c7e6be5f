import sys

import click

from sgm.cli.base import json_option, open_memory, show_json, styled, subcommand, vault_option


@subcommand('sgm read "Kiln#Care"\nsgm read tools/Kiln.md --lines 10:20')
@click.argument("note", metavar="NOTE[#HEADING]")
@click.option("--lines", metavar="A:B", help="Only these lines, counted from 1.")
@vault_option
@json_option
def command(note: str, lines: str | None, vault: str | None, as_json: bool) -> None:
    """Print a note, or a part of it."""
    part = open_memory(vault).read(note, lines=lines)
    if as_json:
        show_json(part.to_dict())
    else:
        text = part.text.removesuffix("\n")
        click.echo(styled(text) if sys.stdout.isatty() else text.replace("\x1b", "\ufffd"))
