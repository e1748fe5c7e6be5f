"""Record time, for reading: what changed in a note or in the vault, and who did it."""

import difflib
import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from sgm.database import Connection
from sgm.errors import Unparsable
from sgm.recall.locate import bare_name, not_found
from sgm.results import Json
from sgm.store import events, versions
from sgm.store.lineage import Stay, lineage, stays
from sgm.store.versions import Version
from sgm.vault.encoding import decode, plain_lines
from sgm.vault.resolve import Resolver

Visible = Callable[[str, str], bool]  # for a path, at a time

_LONGEST_DIFF = 4000
_MOST_COMPARED_LINES = 3000  # difflib is quadratic


def find_path(db: Connection, name: str, is_visible: Visible) -> str:
    """Any note that history has, deleted ones too. A name that was moved leads to where it went."""
    name = bare_name(name)
    known = [path for path in versions.paths(db) if is_visible(path, versions.END_OF_TIME)]
    path = next((path for path in (name, f"{name}.md") if path in known), None)
    for candidates in (sorted(versions.digests_at(db).keys() & known), known) if path is None else ():
        path = path or Resolver(("", each) for each in candidates).resolve(name, "")
    if not path or not (head := versions.latest(db, path)) or not is_visible(path, head.at):
        raise not_found(name)
    for move in reversed(versions.moves(db)):
        if (
            move.moved_from == head.path
            and not head.digest
            and move.at >= head.at
            and is_visible(move.path, move.at)
        ):
            head = versions.latest(db, move.path) or head
    return head.path


def entries(db: Connection, path: str | None, is_visible: Visible, limit: int) -> list[Json]:
    """Versions and events, newest first."""
    own = lineage(db, path) if path else None
    shown = _versions(db, versions.timeline(db) if own is None else own, is_visible)
    done = _events(db, stays(db, path) if path else None, is_visible)
    return list(islice(heapq.merge(shown, done, key=lambda entry: entry["at"], reverse=True), limit))


def _versions(db: Connection, every: Iterable[Version], is_visible: Visible) -> Iterator[Json]:
    moved_away: set[str] = set()
    for version in every:
        if not is_visible(version.path, version.at):
            continue
        if not version.digest and version.path in moved_away:  # the move has told of it
            moved_away.remove(version.path)
            continue
        previous = versions.before(db, version)
        if previous and not (previous.digest and is_visible(previous.path, previous.at)):
            previous = None
        origin = previous.path if previous and version.moved_from else None
        moved_away.update(filter(None, [origin]))
        kind = "deleted" if not version.digest else "moved" if origin else "edited" if previous else "added"
        yield {
            "at": version.at,
            "kind": kind,
            "path": version.path,
            "moved_from": origin,
            "diff": _diff(_lines(db, previous), _lines(db, version)),
        }


def _events(db: Connection, wanted: list[Stay] | None, is_visible: Visible) -> Iterator[Json]:
    for event in events.newest_first(db):
        paths = events.paths(db, event.id)
        stayed = (stay.path in paths and stay.after < event.at <= stay.until for stay in wanted or ())
        if (wanted is None or any(stayed)) and all(is_visible(path, event.at) for path in paths):
            about = {"event": event.id, "actor": event.actor, "reason": event.reason, "undoes": event.undoes}
            yield {"at": event.at, "kind": event.action, "path": paths[0], "paths": paths} | about


def _lines(db: Connection, version: Version | None) -> list[str]:
    if not version or not version.digest:
        return []
    try:
        return plain_lines(decode(versions.content(db, version)).text).removesuffix("\n").split("\n")
    except Unparsable as error:  # an import may hold anything
        return [f"[{error}]"]


def _diff(old: list[str], new: list[str]) -> str:
    same = next(
        (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]),
        min(len(old), len(new)),
    )
    start = max(same - 1, 0)
    old, new = old[start : start + _MOST_COMPARED_LINES], new[start : start + _MOST_COMPARED_LINES]
    lines = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(1):
        lines.append(f"@@ line {start + group[0][3] + 1} @@")
        for kind, old_start, old_end, new_start, new_end in group:
            lines += [(" " if kind == "equal" else "-") + line for line in old[old_start:old_end]]
            lines += ["+" + line for line in new[new_start:new_end] if kind != "equal"]
    text = "\n".join(lines)
    return text if len(text) <= _LONGEST_DIFF else text[:_LONGEST_DIFF] + "\n[cut]"
