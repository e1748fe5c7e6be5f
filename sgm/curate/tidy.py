"""Proposals for a tidier vault. Only exact duplicates are ever acted on."""

from datetime import date, timedelta
from itertools import islice
from posixpath import dirname

from sgm import dates
from sgm.curate.alike import alike
from sgm.curate.closing import Closer
from sgm.curate.remember import FOLDER, MARK
from sgm.database import Connection
from sgm.errors import BadInput, Conflict
from sgm.recall.pipeline import Recaller
from sgm.recall.validity import start_of
from sgm.recall.view import View
from sgm.results import Json
from sgm.store import links, notes, selection
from sgm.store.nearest import Nearest
from sgm.store.notes import NoteRow
from sgm.vault.note import file_title

COMPARED = 2000  # the newest notes, each against the whole vault
_REPLACEABLE = 0.75
_MAY_DIFFER = {"date", "created", "updated", "author", "pinned", MARK[0]}
_REASON = "exact duplicate"


def tidy(closer: Closer, recaller: Recaller, apply: bool, days: int) -> Json:
    with recaller.pool.read() as db:
        view = recaller.views.get(db, closer.scope)
        rows = notes.by_id(db, newest := selection.newest_first(db, closer.scope).tolist())
        current = [
            rows[note]
            for note in newest
            if view.validity.standing(rows[note], dates.today()).status == "current"
        ]
        groups = _duplicates(db, current)
        closable = [pair for group in groups for pair in _closable(db, group)]
        report: Json = {
            "duplicates": [[row.path for row in group] for group in groups],
            "similar": _similar(db, view, recaller.nearest, current, groups),
            "unused": [row.path for row in current if _is_unused(db, row, days)],
        }
    report |= _close(closer, closable if apply else [])
    if len(current) > COMPARED:
        report["warnings"].append(f"only the newest {COMPARED:,} notes were searched for similar ones")
    return report


def _duplicates(db: Connection, current: list[NoteRow]) -> list[list[NoteRow]]:
    """In each group the one to keep comes first: pinned, else the oldest."""
    rows = {row.id: row for row in current}
    groups = ([rows[note] for note in group if note in rows] for group in notes.same_bodies(db))
    return [
        sorted(group, key=lambda row: (not _is_pinned(db, row), start_of(row) or "", len(row.path), row.path))
        for group in groups
        if group[1:]
    ]


def _closable(db: Connection, group: list[NoteRow]) -> list[tuple[str, str]]:
    """Copies in one folder with the same properties. Two days' notes from one template are no copies."""
    keepers: dict[object, NoteRow] = {}
    pairs = []
    for row in group:
        properties = frozenset(pair for pair in notes.facets(db, row.id) if pair[0] not in _MAY_DIFFER)
        named_day = row.date if any(map(str.isdigit, file_title(row.path)[:4])) else None
        keeper = keepers.setdefault((dirname(row.path), properties, named_day), row)
        if keeper is not row and not _is_pinned(db, row):
            pairs.append((row.path, keeper.path))
    return pairs


def _close(closer: Closer, pairs: list[tuple[str, str]]) -> Json:
    if not pairs:
        return {"closed": [], "event": None, "warnings": []}
    changes, warnings = [], []
    with closer.journal.writing():
        for paths in pairs:
            try:
                copy, keeper = map(closer.fresh, paths)
                with closer.journal.workspace.index.read() as db:
                    if notes.have_same_body(db, copy.id, keeper.id):
                        changes.append(closer.replacement(copy, keeper, _REASON, dates.today()))
            except (BadInput, Conflict) as error:
                warnings.append(str(error))
        event = closer.journal.commit("tidy", _REASON, changes) if changes else None
    return {"closed": [change.path for change in changes], "event": event, "warnings": warnings}


def _similar(
    db: Connection, view: View, nearest: Nearest, current: list[NoteRow], groups: list[list[NoteRow]]
) -> list[Json]:
    group_of = {row.id: at for at, group in enumerate(groups) for row in group}
    pairs: dict[frozenset[int], Json] = {}
    for row in islice(current, COMPARED):
        for other, score in alike(db, view, nearest, row):
            if score >= _REPLACEABLE and group_of.get(row.id, -1) != group_of.get(other.id):
                pairs.setdefault(
                    frozenset((row.id, other.id)), {"older": other.path, "newer": row.path, "likeness": score}
                )
    return sorted(pairs.values(), key=lambda pair: -pair["likeness"])


def _is_unused(db: Connection, row: NoteRow, days: int) -> bool:
    if not row.date or date.fromisoformat(row.date) > date.today() - timedelta(days):
        return False
    is_written_here = MARK[1] in notes.facet(db, row.id, MARK[0])
    is_agents = is_written_here or (
        row.path.startswith(f"{FOLDER}/") and bool(notes.facet(db, row.id, "author"))
    )
    return is_agents and not links.sources(db, row.id, 1) and not _is_pinned(db, row)


def _is_pinned(db: Connection, row: NoteRow) -> bool:
    return any(value.lower() in ("true", "yes") for value in notes.facet(db, row.id, "pinned"))
