"""The doctor's checks that need no vault."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from sgm import settings
from sgm.health.check import Check, tried

_OLDEST_SQLITE = (3, 40)


def check_install() -> Iterator[Check]:
    yield _sqlite()
    yield from tried("state", _state)


def _sqlite() -> Check:
    cure = "use a Python with SQLite 3.40 or later and FTS5, such as the one from python.org"
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE trial USING fts5(text)")
            db.execute("INSERT INTO trial VALUES ('kiln')")
            works = db.execute("SELECT count(*) FROM trial('kiln')").fetchone() == (1,)
    except sqlite3.OperationalError:
        works = False
    if works and sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
        return Check("sqlite", "ok", f"SQLite {sqlite3.sqlite_version}, and FTS5 finds a word")
    return Check(
        "sqlite", "fail", f"SQLite {sqlite3.sqlite_version}, {'with' if works else 'without'} FTS5", cure
    )


def _state() -> Iterator[Check]:
    for state, vault in settings.known_vaults().items():
        if not vault.is_dir():
            cure = f'if it moved, run sgm index NEW --moved-from "{vault}"; if it is gone for good, delete {state}'
            yield Check("state", "warn", f"the vault {vault} is gone, and its state is kept", cure)
