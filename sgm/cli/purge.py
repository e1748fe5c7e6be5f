import sys

import click

from sgm.cli.base import json_option, open_memory, subcommand, vault_option
from sgm.cli.output import counted, one_line, show, show_json
from sgm.errors import BadInput


@subcommand("sgm purge Passwords")
@click.argument("note")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@vault_option
@json_option
def command(note: str, yes: bool, vault: str | None, as_json: bool) -> None:
    """Erase a note's past versions for good.

    For a deleted note, that is all of it. The note on disk is not touched.
    """
    memory = open_memory(vault)
    if not yes:
        plan = memory.purge(note, dry_run=True)
        names = f" (once {', '.join(plan['earlier_paths'])})" if plan["earlier_paths"] else ""
        question = (
            f"Erase {counted(plan['erased'], 'past version')} of {plan['path']}{names} for good? [y/N] "
        )
        click.echo(one_line(question), err=True, nl=False)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise BadInput("nothing was erased; answer y, or pass --yes")
    done = memory.purge(note)
    if as_json:
        show_json(done)
    else:
        show(one_line(f"Erased {counted(done['erased'], 'version')} of {done['path']}"))
