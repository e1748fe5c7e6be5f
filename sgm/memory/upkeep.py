"""The methods of `Memory` that keep its state in order."""

from typing import TYPE_CHECKING

from sgm.errors import ModelUnavailable, VaultEmptied
from sgm.indexing.apply import Progress
from sgm.indexing.backlog import tidy_vectors
from sgm.indexing.choice import choose_model
from sgm.indexing.overlap import Overlap
from sgm.memory.core import Core, healing
from sgm.recall.request import Day
from sgm.results import Json, Synced

if TYPE_CHECKING:
    from sgm.indexing.watcher import Watcher


class Upkeep(Core):
    @healing
    def sync(
        self,
        *,
        full: bool = False,
        model: str | None = None,
        endpoint: str | None = None,
        vectors: bool = True,
        progress: Progress | None = None,
    ) -> Synced:
        """Bring the index up to date: text and links first, then vectors."""
        workspace = self._workspace
        messages = (
            choose_model(workspace.state, workspace.models, model, endpoint) if model or endpoint else []
        )
        self._journal.recover()
        try:
            with Overlap(workspace, progress, vectors) as overlap:
                report = workspace.sync_text(full=full, progress=overlap.progress)
            report.embedded = overlap.embedded
        except VaultEmptied as error:
            report = Synced(warnings=[str(error)])
        report.warnings += messages
        try:
            report.embedded += workspace.embed(progress=progress) if vectors else 0
        except ModelUnavailable as error:
            report.warnings.append(f"recall will be by keyword and graph only: {error}")
        if tidy_vectors(workspace.index, check=True):
            report.warnings.append("the vector file was damaged, and has been rebuilt")
        return report

    def watch(self, *, poll: bool = False) -> "Watcher":
        """`with memory.watch():` keeps the index fresh in the background until the block ends."""
        from sgm.indexing.watcher import Watcher

        self._watcher = Watcher(self._workspace, poll)
        return self._watcher

    def stats(self, *, today: Day = None, **thresholds: float) -> Json:
        """The vault's health, read from the files alone."""
        from sgm.health.stats import vault_stats

        self._require_whole_vault()
        return vault_stats(self.vault, today, **thresholds).to_dict()

    def doctor(self, *, fix: bool = False) -> Json:
        """Check that everything works, by doing it. `fix` first repairs what is derived."""
        from sgm.health.check import summary
        from sgm.health.doctor import Doctor
        from sgm.health.install import check_install

        self._require_whole_vault()
        doctor = Doctor(self._workspace, self._recaller)
        fixed = list(doctor.repair()) if fix else []
        return summary([*check_install(), *doctor.examine()], fixed)
