"""Every version of every note, with the time at which it was recorded."""

import zlib
from collections.abc import Iterator
from posixpath import basename
from typing import NamedTuple

from sgm import dates
from sgm.database import Connection
from sgm.errors import Damaged
from sgm.source import digest
from sgm.store import delta
from sgm.store.ids import AMONG, listed

END_OF_TIME = "9999"
_LONGEST_CHAIN = 200  # deltas before a whole copy, which bounds the cost of reading one


class Version(NamedTuple):
    id: int
    path: str
    at: str
    digest: str | None  # None for a deletion
    moved_from: str | None
    depth: int


_VERSIONS = f"SELECT {', '.join(Version._fields)} FROM versions"


def last_id(db: Connection) -> int:
    return int(db.execute("SELECT total(seq) FROM sqlite_sequence WHERE name = 'versions'").fetchone()[0])


def record(db: Connection, changes: list[tuple[str, bytes | None]]) -> None:
    """Add whatever differs from the history's own latest. Deletions come first, so that moves are seen."""
    at = dates.now_after(db.execute("SELECT max(at) FROM versions").fetchone()[0])
    deleted = {basename(path): path for path, data in changes if data is None}
    for path, data in changes:
        head, wanted = latest(db, path), None if data is None else digest(data)
        if wanted != (head and head.digest):
            is_new = wanted is not None and not (head and head.digest)
            origin = _origin(db, wanted) or deleted.pop(basename(path), None) if is_new else None
            add(db, path, at, data, origin if origin != path else None)


def add(db: Connection, path: str, at: str, data: bytes | None, moved_from: str | None) -> None:
    packed, base = None if data is None else zlib.compress(data), latest(db, path, at)
    difference = None
    if data is not None and base and base.digest and base.depth < _LONGEST_CHAIN:
        difference = delta.encode(content(db, base), data)
    stored = (
        (base.id, base.depth + 1, difference)
        if base and difference and len(difference) < len(packed or b"")
        else (None, 0, packed)
    )
    db.execute(
        "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (path, at, None if data is None else digest(data), moved_from, *stored),
    )


def _origin(db: Connection, wanted: str | None) -> str | None:
    """A path that held these very bytes until it was deleted, and that no other note came from."""
    for (path,) in db.execute(
        "SELECT path FROM versions WHERE digest = ? ORDER BY id DESC LIMIT 8", (wanted,)
    ).fetchall():
        head = latest(db, path)
        if head and not head.digest and (last := before(db, head)) and last.digest == wanted:
            taken = db.execute("SELECT 1 FROM versions WHERE moved_from = ? AND at >= ?", (path, head.at))
            if not taken.fetchone():
                return str(path)
    return None


def latest(db: Connection, path: str, moment: str = END_OF_TIME) -> Version | None:
    row = db.execute(
        f"{_VERSIONS} WHERE path = ? AND at <= ? ORDER BY at DESC LIMIT 1", (path, moment)
    ).fetchone()
    return Version(*row) if row else None


def before(db: Connection, version: Version) -> Version | None:
    """The note's previous version. Across a move, that is the last one under its old name."""
    query = f"{_VERSIONS} WHERE path = ? AND at < ? AND (digest NOT NULL OR ?) ORDER BY at DESC LIMIT 1"
    row = db.execute(
        query, (version.moved_from or version.path, version.at, not version.moved_from)
    ).fetchone()
    return Version(*row) if row else None


def lineage(db: Connection, path: str) -> list[Version]:
    """All that stood at this path, and at the paths that it was moved from. Newest first."""
    found: dict[int, Version] = {}
    pending = [(path, END_OF_TIME)]
    while pending:
        for row in db.execute(f"{_VERSIONS} WHERE path = ? AND at <= ?", pending.pop()).fetchall():
            if (version := Version(*row)).id not in found:
                found[version.id] = version
                pending += [(version.moved_from, version.at)] if version.moved_from else []
    return sorted(found.values(), key=lambda version: (version.at, version.id), reverse=True)


def timeline(db: Connection, newest_first: bool = True) -> Iterator[Version]:
    order = "DESC" if newest_first else "ASC"
    return (Version(*row) for row in db.execute(f"{_VERSIONS} ORDER BY at {order}, id {order}"))


def moves(db: Connection) -> list[Version]:
    """Newest first."""
    return [Version(*row) for row in db.execute(f"{_VERSIONS} WHERE moved_from IS NOT NULL ORDER BY at DESC")]


def paths(db: Connection) -> list[str]:
    return [row[0] for row in db.execute("SELECT DISTINCT path FROM versions")]


def digests_at(db: Connection, moment: str = END_OF_TIME) -> dict[str, str]:
    rows = db.execute("SELECT path, digest, max(at) FROM versions WHERE at <= ? GROUP BY path", (moment,))
    return {path: held for path, held, _ in rows if held}


def content(db: Connection, version: Version) -> bytes:
    query = """WITH RECURSIVE chain (base, data, step) AS (
                   SELECT base, data, 0 FROM versions WHERE id = ?
                   UNION ALL SELECT versions.base, versions.data, step + 1
                   FROM versions JOIN chain ON id = chain.base WHERE step < 10000)
               SELECT data FROM chain ORDER BY step DESC"""
    try:
        (whole,), *deltas = db.execute(query, (version.id,))
        data = zlib.decompress(whole)
        for (difference,) in deltas:
            data = delta.decode(data, difference)
        if digest(data) == version.digest:
            return data
    except (zlib.error, ValueError, TypeError):
        pass
    raise Damaged(f"the version of {version.path} from {version.at} is damaged; erase it with sgm purge")


def erase(db: Connection, doomed: list[Version]) -> None:
    """A version that is built on one of these becomes a whole copy first."""
    ids = listed(version.id for version in doomed)
    for row in db.execute(f"{_VERSIONS} WHERE base {AMONG} AND id NOT {AMONG}", (ids, ids)).fetchall():
        whole = zlib.compress(content(db, Version(*row)))
        db.execute("UPDATE versions SET base = NULL, depth = 0, data = ? WHERE id = ?", (whole, row[0]))
    db.execute(f"DELETE FROM versions WHERE id {AMONG}", (ids,))
    db.execute("UPDATE versions SET moved_from = NULL WHERE moved_from NOT IN (SELECT path FROM versions)")
