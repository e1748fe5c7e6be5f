"""The one API. The commands, the servers and the hooks all call it."""

import copy
import os
from collections.abc import Callable, Mapping
from datetime import date
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from sgm import settings
from sgm.errors import (
    BadInput,
    IndexDamaged,
    ModelUnavailable,
    NoteNotFound,
    StorageError,
    VaultEmptied,
    VaultUnavailable,
)
from sgm.indexing.apply import Progress
from sgm.indexing.backlog import tidy_vectors
from sgm.indexing.workspace import Workspace
from sgm.models.loader import Models
from sgm.recall import neighbours
from sgm.recall.locate import locate, not_found
from sgm.recall.pipeline import Recaller
from sgm.recall.ranking import Steps
from sgm.recall.request import Request, Texts, make_scope
from sgm.results import Excerpt, Json, Recall, Synced
from sgm.scope import Scope, folder_list
from sgm.store.notes import NoteRow

if TYPE_CHECKING:
    from sgm.indexing.watcher import Watcher

_CATCH_UP_SECONDS = 3
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Method = Callable[Concatenate["Memory", _Arguments], _Result]
_Day = str | date | None
_Place = str | os.PathLike[str] | None


def _healing(method: _Method[_Arguments, _Result]) -> _Method[_Arguments, _Result]:
    """A corrupt index has been set aside by the time we hear of it. Read the notes again, and go on."""

    @wraps(method)
    def healed(self: "Memory", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        try:
            return method(self, *args, **kwargs)
        except IndexDamaged:
            self._workspace.sync_text()
            result = method(self, *args, **kwargs)
            if isinstance(result, Recall | Synced):
                result.warnings.insert(0, "the index was corrupt, so it was set aside and rebuilt")
            return result

    return healed


class Memory:
    """A vault's memory. Any number of threads and processes may use one vault at once."""

    def __init__(
        self, vault: _Place = None, *, threads: int | None = None, moved_from: _Place = None
    ) -> None:
        if threads is not None and threads < 1:
            raise BadInput("threads must be 1 or more")
        root = settings.choose_vault(vault)
        if moved_from:
            settings.reattach(settings.choose_vault(moved_from), root)
        self._workspace = Workspace(root, Models(threads))
        self._recaller = Recaller(self._workspace.index, self._workspace.encoder, self._workspace.models)
        self._scope = Scope()
        self._watcher: Watcher | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workspace.close()

    @property
    def vault(self) -> Path:
        return self._workspace.root

    def confined(self, folders: Texts) -> "Memory":
        """The same memory, for a caller who may see nothing outside these folders."""
        inner = copy.copy(self)
        inner._scope = Scope(folder_list(folders) or self._scope.bounds)
        if not all(self._scope.may_see(f"{folder}/") for folder in inner._scope.bounds):
            raise BadInput(f"only folders inside {', '.join(self._scope.bounds)} can be chosen")
        return inner

    @_healing
    def sync(
        self,
        *,
        full: bool = False,
        model: str | None = None,
        vectors: bool = True,
        progress: Progress | None = None,
    ) -> Synced:
        """Bring the index up to date: text and links first, then vectors."""
        workspace = self._workspace
        messages = workspace.choose_model(model, None) if model else []
        try:
            report = workspace.sync_text(full=full, progress=progress)
        except VaultEmptied as error:
            report = Synced(warnings=[str(error)])
        report.warnings += messages
        try:
            report.embedded = workspace.embed(progress=progress) if vectors else 0
        except ModelUnavailable as error:
            report.warnings.append(f"recall will be by keyword and graph only: {error}")
        if tidy_vectors(workspace.index, check=True):
            report.warnings.append("the vector file was damaged, and has been rebuilt")
        return report

    @_healing
    def recall(
        self,
        question: str = "",
        *,
        limit: int = 8,
        budget: int = 6000,
        folder: Texts = None,
        graph: bool = True,
        tag: Texts = None,
        where: Mapping[str, object] | Texts = None,
        since: _Day = None,
        until: _Day = None,
        pool: int = Steps.pool,
        explain: bool = False,
        sync: bool = False,
    ) -> Recall:
        """The notes and passages that answer a question. With filters alone, the newest notes.

        `sync` first catches up with the folder, unless a watcher does, and embeds for a few seconds.
        """
        scope = make_scope(self._scope.bounds, folder, tag, where, since, until)
        request = Request(question, scope, limit, budget, Steps(graph=graph, pool=pool), explain)
        warnings = self._catch_up(embed=bool(request.question)) if sync else []
        found = self._recaller.recall(request)
        found.warnings = [*warnings, *found.warnings]
        return found

    @_healing
    def read(self, note: str, *, lines: str | tuple[int, int] | None = None) -> Excerpt:
        """A note as it is on disk, or the part that NOTE#Heading or `lines` picks."""
        from sgm.vault.excerpt import excerpt

        row, heading = self._locate(note)
        try:
            data = self._workspace.folder.read(row.path).data
        except OSError as error:
            raise VaultUnavailable(f"{row.path} cannot be read ({error.strerror}); check the file") from error
        return excerpt(row.path, row.title, data, heading, lines)

    @_healing
    def links(self, note: str, *, to: str | None = None, similar: bool = False, limit: int = 8) -> Json:
        """A note's links, backlinks and tags; or its route to another note; or related, unlinked notes."""
        if to and similar:
            raise BadInput("ask for a route or for similar notes, not both")
        self._catch_up(embed=similar)
        start, end = self._locate(note)[0], to and self._locate(to)[0]
        with self._workspace.index.read() as db:
            view = self._recaller.views.get(db, self._scope)
            if end:
                return neighbours.shortest_path(db, view, start, end)
            if similar:
                return neighbours.similar(db, view, self._recaller.nearest, start, max(limit, 1))
            return neighbours.linked(db, view, start, lambda: self._workspace.folder.list().others)

    def watch(self, *, poll: bool = False) -> "Watcher":
        """`with memory.watch():` keeps the index fresh in the background until the block ends."""
        from sgm.indexing.watcher import Watcher

        self._watcher = Watcher(self._workspace, poll)
        return self._watcher

    def stats(self, *, today: _Day = None, **thresholds: float) -> Json:
        """The vault's health, read from the files alone."""
        from sgm.health.stats import vault_stats

        return vault_stats(self.vault, today, **thresholds).to_dict()

    def doctor(self, *, fix: bool = False) -> Json:
        """Check that everything works, by doing it. `fix` first repairs what is derived."""
        from sgm.health.check import summary
        from sgm.health.doctor import Doctor
        from sgm.health.install import check_install

        doctor = Doctor(self._workspace, self._recaller)
        fixed = list(doctor.repair()) if fix else []
        return summary([*check_install(), *doctor.examine()], fixed)

    def _catch_up(self, embed: bool) -> list[str]:
        """Whatever stands in the way, the question is still answered from what the index has."""
        if self._watcher and self._watcher.is_running:
            return self._watcher.settle()
        warnings: list[str] = []
        try:
            if not self._workspace.is_watched():
                warnings += self._workspace.sync_text().warnings
                if embed:
                    self._workspace.embed(_CATCH_UP_SECONDS)
        except IndexDamaged:
            raise
        except (StorageError, VaultUnavailable) as error:
            warnings.append(f"the answer may be out of date: {error}")
        except ModelUnavailable as error:
            warnings.append(f"new text could not be embedded: {error}")
        return warnings

    def _locate(self, name: str) -> tuple[NoteRow, str]:
        """A note that is on disk now, and not left out."""
        for is_last_try in (False, True):
            try:
                with self._workspace.index.read() as db:
                    row, heading = locate(db, name, self._scope)
                if self._workspace.folder.list([row.path]).stamps:
                    return row, heading
            except NoteNotFound:
                pass
            if not is_last_try and not self._workspace.is_watched():
                self._workspace.sync_text()
        raise not_found(name)
