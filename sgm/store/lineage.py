"""Which versions are one note's, across its renames."""

from posixpath import basename
from typing import NamedTuple

from sgm import dates
from sgm.database import Connection
from sgm.source import digest
from sgm.store import versions
from sgm.store.versions import END_OF_TIME, Version

# The share of words that a deleted and a new note must have in common, to be one note that was moved and edited.
_SAME_NAME_LIKENESS, _OTHER_NAME_LIKENESS = 0.3, 0.7
_FEW_DELETIONS = 5


class Stay(NamedTuple):
    """A note was at `path` from just after one time until another."""

    path: str
    after: str
    until: str


def record(db: Connection, changes: list[tuple[str, bytes | None]], hidden_moves: dict[str, str]) -> None:
    """Add whatever differs from the history's own latest. Deletions come first, so that moves are seen.

    `hidden_moves` are deleted paths whose file now lies where it is excluded. Only that place is recorded.
    """
    at = dates.now_after(versions.last_time(db))
    deleted: list[Version] = []
    for path, data in changes:
        head, wanted = versions.latest(db, path), None if data is None else digest(data)
        if wanted == (head and head.digest):
            continue
        is_new = data is not None and not (head and head.digest)
        origin = _origin(db, path, data, deleted) if data is not None and is_new else None
        versions.add(db, path, at, data, origin if origin != path else None)
        if data is None and head:
            deleted.append(head)
            if (hideout := hidden_moves.get(path)) and not versions.is_recorded(db, hideout, at):
                versions.add(db, hideout, at, None, path)


def stays(db: Connection, path: str) -> list[Stay]:
    """What was moved away from a path before this note came there is another note."""
    found, pending = [], [(path, END_OF_TIME)]
    while pending:
        path, until = pending.pop()
        own = versions.at_path(db, path, "", until)
        stay = Stay(path, versions.last_move_from(db, path, own[0].at if own else "") or "", until)
        if stay not in found:
            found.append(stay)
            pending += [
                (each.moved_from, each.at) for each in own if each.moved_from and each.at > stay.after
            ]
    return found


def lineage(db: Connection, path: str) -> list[Version]:
    """Newest first."""
    found = {version for stay in stays(db, path) for version in versions.at_path(db, *stay)}
    return sorted(found, key=lambda version: (version.at, version.id), reverse=True)


def _origin(db: Connection, path: str, data: bytes, deleted: list[Version]) -> str | None:
    """A deleted note with these very bytes, or one deleted just now with much the same words."""
    for earlier in versions.paths_that_held(db, digest(data)):
        head = versions.latest(db, earlier)
        last = versions.before(db, head) if head and not head.digest else None
        if head and last and last.digest == digest(data) and not _is_taken(db, earlier, head.at):
            return earlier
    for old in deleted:
        is_namesake = basename(old.path) == basename(path)
        if (is_namesake or len(deleted) <= _FEW_DELETIONS) and not _is_taken(db, old.path, old.at + "."):
            theirs, ours = set(versions.content(db, old).split()), set(data.split())
            least = _SAME_NAME_LIKENESS if is_namesake else _OTHER_NAME_LIKENESS
            if len(theirs & ours) > least * len(theirs | ours):
                return old.path
    return None


def _is_taken(db: Connection, path: str, since: str) -> bool:
    return (versions.last_move_from(db, path, END_OF_TIME) or "") >= since
