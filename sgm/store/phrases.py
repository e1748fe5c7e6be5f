"""Notes' names as prose spells them, for finding those names in a question or a passage."""

from collections.abc import Iterable

from sgm.database import Connection
from sgm.store.ids import AMONG, listed


def starting_with(db: Connection, heads: Iterable[str]) -> list[tuple[str, str, int]]:
    """Head, phrase and note. A head is a name's first two words, or its only one."""
    return db.execute(
        f"SELECT head, phrase, note FROM phrases WHERE head {AMONG}", (listed(heads),)
    ).fetchall()
