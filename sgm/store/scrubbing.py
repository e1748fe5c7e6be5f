"""Leaving nothing on disk of what was deleted from an index."""

from sgm.database import scrub
from sgm.store import index, keyword, snapshot
from sgm.store.pool import Pool


def scrub_index(pool: Pool) -> None:
    with pool.write() as db:
        index.put(db, "snapshot", None)
        keyword.compact(db)
    snapshot.refresh(pool, patience=60)
    pool.path.with_suffix(".corrupt").unlink(missing_ok=True)
    with pool.connection() as db:
        scrub(db)
