"""The doctor's checks of what the notes themselves say. Only their author can mend these."""

from collections.abc import Iterator

from sgm.health.check import Check, some
from sgm.indexing.workspace import Workspace
from sgm.recall.validity import Validity, start_of
from sgm.scope import Scope
from sgm.store import files, notes
from sgm.store.pool import Pool
from sgm.vault.ignore import CONFLICT, HIDDEN


def check_time(index: Pool) -> Iterator[Check]:
    with index.read() as db:
        validity = Validity(db, Scope())
        inverted = [row.path for row in notes.closed(db) if (row.valid_to or "9") < (start_of(row) or "")]
    cycles = sorted(validity.rows[note].path for note in validity.in_cycles)
    missing = [f"{validity.rows[note].path} ({name})" for note, name in validity.unknown.items()]
    for paths, fault, cure in (
        (cycles, "supersede each other in a cycle", "remove one superseded_by or supersedes"),
        (missing, "name a successor that is missing", "correct superseded_by, or write that note"),
        (inverted, "end before they start", "correct valid_from or valid_to"),
    ):
        if paths:
            yield Check("time", "warn", f"these {fault}: {some(paths)}", cure)


def check_notes(workspace: Workspace) -> Iterator[Check]:
    listing = workspace.folder.list()
    with workspace.index.read() as db:
        refused, problems = files.refusals(db), notes.problems(db)
    lost = refused | {path: listing.skipped[path] for path in listing.out_of_reach}
    if lost:
        described = (f"{path} ({reason})" for path, reason in lost.items())
        yield Check(
            "skipped",
            "warn",
            f"not indexed: {some(described)}",
            "mend these notes; sgm index --json lists all",
        )
    if problems:
        described = (f"{path} ({found[0]})" for path, found in problems.items())
        yield Check(
            "notes",
            "warn",
            f"read in part: {some(described)}",
            "correct them, or list templates in .sgmignore; their text is still found",
        )
    if conflicts := [path for path, reason in listing.skipped.items() if reason == CONFLICT]:
        yield Check(
            "conflicts",
            "warn",
            f"sync conflicts: {some(conflicts)}",
            "merge each into its original, and delete it",
        )
    rest = [
        f"{path} ({why})"
        for path, why in listing.skipped.items()
        if why not in (CONFLICT, HIDDEN) and path not in lost
    ]
    yield Check("left out", "ok", some(rest) or "nothing but hidden files")
