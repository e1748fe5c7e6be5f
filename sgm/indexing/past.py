"""The vault as it was known at a time: a copy of the index, moved there by the usual sync."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from sgm import locks, settings
from sgm.database import Connection
from sgm.errors import ModelUnavailable
from sgm.indexing.apply import Applier
from sgm.indexing.backlog import Embedder, tidy_vectors
from sgm.indexing.text import sync_text
from sgm.indexing.workspace import Workspace
from sgm.source import Document, Listing
from sgm.store import files, index, vectors, versions
from sgm.store.pool import Pool
from sgm.vault.ignore import Rules

_EMBEDDING_SECONDS = 10


class Exclusions:
    """What the user leaves out now is hidden in the past too, also under its earlier names."""

    def __init__(self, workspace: Workspace, history: Connection) -> None:
        self._rules = Rules(workspace.root)
        self._until: dict[str, str] = {}
        for move in versions.moves(history):
            if move.moved_from and self.hides(move.path, move.at):
                self._until.setdefault(move.moved_from, move.at)

    def hides(self, path: str, at: str) -> bool:
        return at <= self._until.get(path, "") or self._rules.leaves_out(path) is not None


class HistoryAt:
    """History as a source. A version's digest is its stamp."""

    def __init__(self, workspace: Workspace, moment: str) -> None:
        self._history, self._moment = workspace.history, moment
        with self._history.read() as db:
            excluded = Exclusions(workspace, db)
            held = versions.digests_at(db, moment)
        self._stamps = {path: digest for path, digest in held.items() if not excluded.hides(path, moment)}

    def list(self, only: Iterable[str] | None = None) -> Listing:
        return Listing(self._stamps)

    def stamp(self, path: str) -> str | None:
        return self._stamps.get(path)

    def read(self, path: str) -> Document:
        with self._history.read() as db:
            version = versions.latest(db, path, self._moment)
            if version is None or version.digest is None:
                raise FileNotFoundError(path)
            recorded = datetime.fromisoformat(version.at).timestamp()
            return Document(versions.content(db, version), version.digest, recorded)


class Past:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.index: Pool = index.open_index(workspace.state / "past.db")
        self._turn = workspace.state / "past.use.lock"

    @contextmanager
    def at(self, moment: str, embed: bool = True) -> Iterator[HistoryAt]:
        """There is one copy, so those who ask about the past take turns."""
        with locks.hold(self._turn, patience=300):
            self._copy_index()
            source = HistoryAt(self._workspace, moment)
            language = settings.load(self._workspace.state).language or "english"
            sync_text(Applier(self.index, source, language), source.list())
            if embed:
                self._embed()
            yield source

    def erase(self) -> None:
        with locks.hold(self._turn, patience=300):
            self.index.discard()
            for file in (
                *self._workspace.state.glob("past.*.usearch"),
                self.index.path.with_suffix(".corrupt"),
            ):
                file.unlink(missing_ok=True)

    def _copy_index(self) -> None:
        with self.index.read() as db:
            if index.get(db, "is_past"):
                return
        with self.index.connection() as copy, self._workspace.index.connection() as original:
            original.backup(copy)
        with self.index.write() as db:
            files.stamp_by_digest(db)
            index.put(db, "snapshot", None)
            index.put(db, "is_past", True)
            index.next_epoch(db)

    def _embed(self) -> None:
        workspace = self._workspace
        with workspace.index.read() as db:
            has_vectors = vectors.model(db) is not None
        with suppress(ModelUnavailable):  # the recall that follows says so
            if has_vectors:
                embedder = Embedder(
                    self.index, workspace.encoder(), workspace.models.hurried, donor=workspace.index
                )
                embedder.run(_EMBEDDING_SECONDS)
        tidy_vectors(self.index)
