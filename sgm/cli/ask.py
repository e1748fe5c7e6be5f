from typing import Any

import click

from sgm.bundle import recall_text
from sgm.cli.base import (
    json_option,
    open_memory,
    show,
    show_json,
    subcommand,
    threads_option,
    vault_option,
    warn,
)
from sgm.cli.hits import hits_text


@subcommand('sgm ask "where is the team that runs the kiln?"\nsgm ask --tag project --since 2026-03')
@click.argument("question", nargs=-1)
@click.option("--limit", type=click.IntRange(1), default=8, metavar="N", help="Notes to list (8).")
@click.option(
    "--budget", type=click.IntRange(0), default=6000, metavar="N", help="Characters of passage text (6,000)."
)
@click.option(
    "--folder", multiple=True, metavar="F", help="Only notes in this folder. Repeat for any of several."
)
@click.option("--tag", multiple=True, metavar="T", help="Only notes with this tag, or one nested in it.")
@click.option("--where", multiple=True, metavar="KEY=VALUE", help="Only notes with this property.")
@click.option("--since", metavar="DATE", help="Only notes dated then or later.")
@click.option("--until", metavar="DATE", help="Only notes dated then or earlier.")
@click.option("--current", is_flag=True, help="Only notes that are true today.")
@click.option("--as-of", metavar="DATE", help="Only notes that were true on that day.")
@click.option("--known-at", metavar="TIME", help="Answer from the vault as it was then.")
@click.option("--direct", is_flag=True, help="Do not follow links.")
@click.option("--graph", "--ppr", is_flag=True, expose_value=False, help="Follow links, as is the default.")
@click.option(
    "--pool",
    type=click.IntRange(1, 1000),
    default=50,
    envvar="BRAIN_TOPK_RETRIEVE",
    metavar="N",
    help="Candidates for each leg (50).",
)
@click.option("--explain", is_flag=True, help="Show how each hit got its score.")
@click.option("--no-sync", is_flag=True, help="Do not look for changed notes first.")
@click.option("--ask", "as_bundle", is_flag=True, help="Print the bundle that an agent gets.")
@threads_option
@vault_option
@json_option
def command(
    question: tuple[str, ...],
    direct: bool,
    no_sync: bool,
    as_bundle: bool,
    threads: int | None,
    vault: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the passages that answer a question.

    With filters and no question, list notes, newest first. Put -- before a question that starts with a dash.
    """
    memory = open_memory(vault, threads)
    found = memory.recall(" ".join(question), graph=not direct, sync=not no_sync, **options)
    if as_json:
        show_json(found.to_dict())
    elif as_bundle:
        show(recall_text(found))
    else:
        warn(found.warnings)
        show(hits_text(found, memory.vault))
