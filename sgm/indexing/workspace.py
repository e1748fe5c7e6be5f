"""One vault with its state: the folder, its settings, its index and its model."""

import math
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from sgm import locks, settings
from sgm.errors import ModelUnavailable, Unparsable, VaultEmptied
from sgm.indexing.apply import Applier, Progress
from sgm.indexing.backlog import Embedder, tidy_vectors
from sgm.indexing.recorder import HistoryRecorder
from sgm.indexing.text import sync_text
from sgm.models.loader import Models
from sgm.results import Synced
from sgm.source import Listing
from sgm.store import files, index, selection, vectors
from sgm.store.history import open_history
from sgm.vault.folder import Folder

if TYPE_CHECKING:
    from sgm.models.encoder import Encoder

_LANGUAGE_SAMPLE = 120


class Workspace:
    def __init__(self, vault: Path, models: Models) -> None:
        self.root = vault
        self.folder = Folder(vault)
        self.state = settings.state_for(vault)
        self.index = index.open_index(self.state / "index.db")
        self.history = open_history(self.state / "history.db")
        self.models = models
        self.watch_lock = self.state / "watch.lock"

    def close(self) -> None:
        self.index.close()
        self.history.close()

    def is_watched(self) -> bool:
        return locks.is_held(self.watch_lock)

    def is_kept_fresh(self) -> bool:
        """Whether a watcher is at work, and has something to show for it."""
        with self.index.read() as db:
            return index.get(db, "unread") is not None and self.is_watched()

    def encoder(self, wait: bool = False) -> "Encoder":
        chosen = settings.load(self.state)
        return self.models.encoder(chosen.model or "default", chosen.endpoint, wait)

    def choose_model(self, name: str, endpoint: str | None) -> list[str]:
        """Nothing changes unless the model loads. A preset may be chosen before it can be fetched."""
        from sgm.models.catalogue import PRESETS

        if not endpoint and name not in PRESETS and Path(name).expanduser().is_dir():
            name = str(Path(name).expanduser().resolve())
        previous = settings.load(self.state)
        try:
            self.models.encoder(name, endpoint, wait=True)
        except ModelUnavailable:
            if endpoint or name not in PRESETS or previous.model not in (None, name):
                raise
        with settings.editing(self.state) as chosen:
            chosen.model, chosen.endpoint = name, endpoint
        is_switch = previous.model not in (None, name)
        return [
            f"the model changed from {previous.model} to {name}, so the vectors are made anew"
        ] * is_switch

    def sync_text(
        self, only: list[str] | None = None, full: bool = False, progress: Progress | None = None
    ) -> Synced:
        listing = self.folder.list(only)
        if only and not listing.stamps and not self._has_other_notes(only):
            only, listing = None, self.folder.list()
        if only is None and not listing.stamps and not full:
            self._refuse_sudden_emptiness(listing)
        messages = self._learn_language(listing)
        recorder = HistoryRecorder(self.index, self.history)
        if only is None and (listing.stamps or full):
            recorder.reconcile(listing)
        language = settings.load(self.state).language or "english"
        report = sync_text(
            Applier(self.index, self.folder, language, recorder.record, progress), listing, only, full
        )
        report.warnings += messages + recorder.warnings
        if only is None and not listing.stamps:
            report.warnings.append(
                f"{self.root} holds no notes (.md or .canvas); add some, or check the path"
            )
        if report.added:
            with self.index.write() as db:
                index.put(db, "folder", self.folder.identity())
        return report

    def embed(self, seconds: float = math.inf, gently: bool = False, progress: Progress | None = None) -> int:
        """With no time limit, this waits its turn and does the whole backlog."""
        is_whole = math.isinf(seconds)
        with self.index.read() as db:
            if not vectors.backlog_size(db) and not (is_whole and selection.totals(db).notes):
                return 0
        threads = self.models.background_threads if gently else self.models.threads
        embedder = Embedder(
            self.index, self.encoder(wait=is_whole or gently), threads, gently, progress=progress
        )
        embedded = embedder.run(seconds, patience=math.inf if is_whole else 0)
        tidy_vectors(self.index)
        return embedded

    def embed_newest(self) -> None:
        """For a note that was just written, even while another process works through a long backlog."""
        Embedder(self.index, self.encoder(), self.models.threads).embed_newest()

    def _has_other_notes(self, paths: list[str]) -> bool:
        with self.index.read() as db:
            return any(map(self.folder.stamp, files.some_others(db, paths)))

    def _refuse_sudden_emptiness(self, listing: Listing) -> None:
        """A vault that loses all its notes at once is more likely unmounted, or in mid-sync, than erased."""
        with self.index.read() as db:
            known, folder = selection.totals(db).notes, index.get(db, "folder")
        is_excluded = any(reason != "hidden" for reason in listing.skipped.values())
        if known == 0 or is_excluded or (known == 1 and folder == self.folder.identity()):
            return
        raise VaultEmptied(
            f"{self.root} is suddenly empty, so its {known:,} indexed notes are kept; "
            "if they are really gone, run sgm index --full"
        )

    def _learn_language(self, listing: Listing) -> list[str]:
        """Once, from the first notes that the vault has."""
        if settings.load(self.state).language or not listing.stamps:
            return []
        language, is_foreign = self._sample_language(sorted(listing.stamps))
        with settings.editing(self.state) as chosen:
            chosen.language = chosen.language or language
            if chosen.model is not None:
                return []
            chosen.model = "multilingual" if is_foreign else "default"
        return [
            "this vault is mostly not English, so it gets the multilingual model (--model changes that)"
        ] * is_foreign

    def _sample_language(self, paths: list[str]) -> tuple[str, bool]:
        from sgm.indexing.entry import prose_sample
        from sgm.language.detect import detect_language
        from sgm.vault.note import parse_note

        votes: Counter[str] = Counter()
        for path in paths[:: len(paths) // _LANGUAGE_SAMPLE + 1]:
            try:
                note = parse_note(path, self.folder.read(path).data[:20_000])
            except (OSError, Unparsable):
                continue
            votes.update(filter(None, [detect_language(prose_sample(note))]))
        is_foreign = votes["english"] < votes.total() / 2
        return votes.most_common(1)[0][0] if is_foreign else "english", is_foreign
