"""The ledger of agent turns. It belongs to the user, so none of this needs a vault."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sgm import locks, settings
from sgm.database import Connection, scrub
from sgm.errors import BadInput, IndexDamaged, ModelUnavailable
from sgm.home import home
from sgm.indexing.apply import Applier
from sgm.indexing.backlog import Embedder, tidy_vectors
from sgm.indexing.text import sync_text
from sgm.indexing.turns import Ledger, project_folder
from sgm.ledger import queries
from sgm.ledger.capture import capture
from sgm.ledger.project import current_project
from sgm.ledger.rows import fingerprint
from sgm.ledger.schema import ledger_path, open_ledger
from sgm.models.loader import Models
from sgm.recall.locate import not_found
from sgm.recall.pipeline import Recaller
from sgm.recall.request import Options, Request, make_request
from sgm.results import Json, Recall
from sgm.store import index, keyword, snapshot, vectors
from sgm.store.pool import Pool

_EMBEDDING_SECONDS = 3


class Turns:
    def __init__(self, models: Models | None = None) -> None:
        self._models = models or Models()
        self._recallers: dict[Path, Recaller] = {}

    def close(self) -> None:
        for recaller in self._recallers.values():
            recaller.pool.close()

    def rows(self, session: str | None, project: str | None, count: int) -> list[Json]:
        with open_ledger() as db:
            return queries.turns(db, session, queries.roots_of(db, project) if project else None, count)

    def stats(self, session: str | None, project: str | None) -> Json:
        with open_ledger() as db:
            return queries.summary(db, self.rows(session, project, -1))

    def recall(
        self, question: str, project: str | None, options: Options, state: Path | None = None
    ) -> Recall:
        """In the current project, in another, or with "*" in all. It uses the model of the vault at `state`."""
        request = make_request(question, options, may_list=bool(project))
        if request.known_at or request.scope.folders:
            raise BadInput(
                "turns have no folders and no past versions; narrow them by project, since or until"
            )
        with open_ledger() as db:
            roots = (
                [] if project == "*" else queries.roots_of(db, project) if project else [current_project()]
            )
        folders = tuple(map(project_folder, roots)) or (() if project == "*" else ("none",))
        request = replace(request, scope=replace(request.scope, folders=folders))
        try:
            found = self._ask(request, _model_of(state))
        except IndexDamaged:  # and set aside
            found = self._ask(request, _model_of(state))
        if not found.hits and project != "*":
            found.warnings = [
                f"only the project {project or roots[0]} was searched; --all-projects, or project '*', searches all"
            ]
        return found

    def read(self, path: str) -> bytes:
        with open_ledger() as db, suppress(FileNotFoundError):
            return Ledger(db).read(path).data
        raise not_found(path)

    def import_transcripts(self, paths: Iterable[str | os.PathLike[str]]) -> Json:
        usual = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
        places = [Path(path).expanduser() for path in paths] or [usual]
        if missing := [place for place in places if not place.exists()]:
            raise BadInput(f"there is nothing at {missing[0]}; give a transcript, or a folder of them")
        files = [file for place in places for file in (place.rglob("*.jsonl") if place.is_dir() else [place])]
        report: Json = {"transcripts": 0, "added": 0, "skipped": []}
        with open_ledger() as db:
            for file in sorted(files, key=_oldest_first):  # so that a turn is credited to its first session
                if file.suffix != ".jsonl":
                    report["skipped"].append({"path": str(file), "reason": "is no .jsonl transcript"})
                    continue
                try:
                    report["added"] += capture(db, file, again=True)
                    report["transcripts"] += 1
                except OSError as error:
                    report["skipped"].append(
                        {"path": str(file), "reason": f"cannot be read: {error.strerror}"}
                    )
        return report

    def forget(self, session: str) -> Json:
        with open_ledger() as db, locks.hold(_folder() / "sync.lock"):
            done = queries.forget(db, session)
            for file in _folder().glob("*.db"):
                pool = index.open_index(file)
                with suppress(IndexDamaged):
                    _scrub_index(pool, db)
                pool.close()
            for file in _folder().glob("*.corrupt"):
                file.unlink()
        return done

    def _ask(self, request: Request, model: str) -> Recall:
        file = _folder() / f"{fingerprint(model)[:8]}.db"
        if file not in self._recallers:
            self._recallers[file] = Recaller(
                index.open_index(file),
                lambda: self._models.encoder(settings.Settings("", model)),
                self._models,
            )
        pool = self._recallers[file].pool
        with open_ledger() as db, locks.hold(_folder() / "sync.lock"):
            _sync(pool, db)
        with pool.read() as db:
            has_backlog = request.question and vectors.backlog_size(db)
        if has_backlog:
            with suppress(ModelUnavailable):  # the recall says that vectors are missing
                Embedder(pool, self._models.encoder(settings.Settings("", model)), self._models.hurried).run(
                    _EMBEDDING_SECONDS
                )
            tidy_vectors(pool)
        found = self._recallers[file].recall(request)
        found.warnings = [
            text.replace("sgm index finishes them", "each question embeds more") for text in found.warnings
        ]
        return found


def _folder() -> Path:
    return home() / "turns" / fingerprint(str(ledger_path()))[:8]


def _model_of(state: Path | None) -> str:
    """Never a remote one: choosing an endpoint for a vault is no consent to send it one's conversations."""
    chosen = [settings.load(each) for each in ([state] if state else settings.known_vaults())]
    return next((each.model for each in chosen if each.model and not each.endpoint), "default")


def _sync(pool: Pool, ledger: Connection) -> None:
    source = Ledger(ledger)
    sync_text(Applier(pool, source, "english"), source.list())


def _scrub_index(pool: Pool, ledger: Connection) -> None:
    _sync(pool, ledger)
    with pool.write() as db:
        vectors.collect(db, spare=0)
        index.put(db, "snapshot", None)
        keyword.compact(db)
    snapshot.refresh(pool, patience=60)
    with pool.connection() as db:
        scrub(db)


def _oldest_first(file: Path) -> tuple[float, Path]:
    return file.stat().st_mtime if file.exists() else 0, file
