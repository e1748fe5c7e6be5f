"""Keeping history in step with the index. History commits first, so a crash can only leave it ahead."""

from collections.abc import Iterator
from contextlib import contextmanager

from sgm.database import Connection
from sgm.errors import Damaged, IndexDamaged
from sgm.source import Listing
from sgm.store import files, index, lineage, versions
from sgm.store.pool import Pool
from sgm.vault.folder import Folder
from sgm.vault.hiding import excluded_copies


class HistoryRecorder:
    """The index notes the last version that it knows of. While the two agree, nothing needs comparing."""

    def __init__(self, index_pool: Pool, history: Pool, folder: Folder) -> None:
        self._index, self._history, self._folder = index_pool, history, folder
        self.warnings: list[str] = []

    def record(self, db: Connection, changes: list[tuple[str, bytes | None]]) -> None:
        was_in_step, last = False, None
        known = index.get(db, "history") or 0
        gone = files.digests(db, (path for path, data in changes if data is None))
        hidden_moves = excluded_copies(self._folder, gone) if gone else {}
        with self._without_history(), self._history.write() as history:
            was_in_step = known == versions.last_id(history)
            lineage.record(history, changes, hidden_moves)
            last = versions.last_id(history)
        index.put(db, "history", last if was_in_step and last is not None else -1)

    def reconcile(self, listing: Listing) -> None:
        """After a crash, a rebuild or an import: have this sync look at every path on which they differ."""
        with self._without_history():
            with self._index.read() as db, self._history.read() as history:
                if (index.get(db, "history") or 0) == versions.last_id(history):
                    return
            with self._index.write() as db:
                with self._history.read() as history:
                    recorded, last = versions.digests_at(history), versions.last_id(history)
                indexed = files.digests(db, files.stamps(db))
                for path in indexed:
                    if recorded.get(path) != indexed[path]:
                        files.restamp(db, path, "")
                for path in recorded.keys() - indexed.keys() - listing.stamps.keys():
                    files.put(db, path, "", "", None)
                index.put(db, "history", last)

    @contextmanager
    def _without_history(self) -> Iterator[None]:
        """A damaged history is left as it is, and must not stop the index from staying fresh."""
        try:
            yield
        except IndexDamaged:
            raise
        except Damaged as error:
            self.warnings = [f"history is not being recorded: {error}"]
