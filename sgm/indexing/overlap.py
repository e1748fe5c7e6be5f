"""Embedding on the spare cores while one core parses."""

import threading
from contextlib import suppress
from typing import Self

from sgm.errors import SgmError
from sgm.indexing.apply import Progress
from sgm.indexing.backlog import Embedder
from sgm.indexing.workspace import Workspace
from sgm.models.pace import Pace

_WORTH_IT = 1000  # notes still to read


class Overlap:
    """Pass `progress` to a sync of text. It starts the embedding once that sync proves long."""

    def __init__(self, workspace: Workspace, shown: Progress | None, is_wanted: bool) -> None:
        self._workspace, self._shown = workspace, shown
        self._spare_threads = workspace.models.threads - 1 if is_wanted else 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._embed, daemon=True)
        self.embedded = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def progress(self, unit: str, done: int, total: int) -> None:
        if self._spare_threads and total - done > _WORTH_IT and self._thread.ident is None:
            with suppress(SgmError):  # the embedding that follows meets the same error, and reports it
                self._encoder = self._workspace.encoder(wait=True)  # here, where Ctrl-C can end a download
                self._thread.start()
        if self._shown:
            self._shown(unit, done, total)

    def _embed(self) -> None:
        embedder = Embedder(self._workspace.index, self._encoder, Pace(self._spare_threads))
        with suppress(SgmError):
            while not self._stopping.wait(0.005):
                self.embedded += embedder.run(seconds=0.3)
