"""Writes to the vault, all or nothing. Each is first put in history, so that a crash can be rolled back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sgm import locks
from sgm.errors import BadInput, Conflict, Damaged
from sgm.home import replace_file, stage
from sgm.indexing.workspace import Workspace
from sgm.language.words import well_formed
from sgm.store import events
from sgm.store.events import Change

LONGEST_REASON = 2000


def clean_reason(reason: str | None) -> str | None:
    if reason and len(reason) > LONGEST_REASON:
        raise BadInput(f"the reason is longer than {LONGEST_REASON:,} characters; shorten it")
    return " ".join(well_formed(reason or "").replace("\0", " ").split()) or None


@dataclass
class Journal:
    workspace: Workspace
    actor: str

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One writer at a time, from its first look at the vault until the index has what it wrote."""
        with locks.hold(self.workspace.state / "write.lock"):
            self._roll_back()
            yield

    def recover(self) -> None:
        """Undo the half of a write whose process died."""
        with suppress(Damaged), self.workspace.history.read() as db:  # the sync that follows reports damage
            if not events.unfinished(db):
                return
        with suppress(Damaged), locks.attempt(self.workspace.state / "write.lock") as is_free:
            if is_free and self.workspace.root.is_dir():
                self._roll_back()

    def commit(
        self, action: str, reason: str | None, changes: list[Change], undoes: int | None = None
    ) -> int:
        """Call it while `writing`. Returns the event."""
        for change in changes:
            self._expect(change.path, change.before)
        with self.workspace.history.write() as db:
            event = events.begin(db, action, self.actor, reason, undoes, changes)
        try:
            for change in changes:
                self._put(change)
            with self.workspace.history.write() as db:
                events.finish(db, event)
        except BaseException:
            self._roll_back()
            raise
        self.workspace.sync_text([change.path for change in changes])
        return event

    def content(self, path: str) -> bytes | None:
        if self.workspace.folder.crosses_symlink(path):
            raise BadInput(
                f"{path} lies behind a symbolic link, which sgm never follows; choose another place"
            )
        try:
            return (self.workspace.root / path).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _expect(self, path: str, data: bytes | None) -> None:
        if self.content(path) != data:
            raise Conflict(
                f"{path} has changed since, so nothing was written; look at it, and edit it by hand if need be"
            )

    def _put(self, change: Change) -> None:
        file = self.workspace.root / change.path
        if change.after is None:
            self._expect(change.path, change.before)
            file.unlink()
        elif change.before is None:
            _create(file, change.after)
        else:
            replace_file(file, change.after, last_check=lambda: self._expect(change.path, change.before))
        with suppress(OSError):  # Windows cannot open a folder
            folder = os.open(file.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _roll_back(self) -> None:
        with self.workspace.history.read() as db:
            unfinished = {event: events.changes(db, event) for event in events.unfinished(db)}
        for event, changes in unfinished.items():
            for path, before, after in changes:
                with suppress(Conflict, BadInput):  # never written, or someone has edited it since
                    self._expect(path, after)
                    self._put(Change(path, after, before))
                for litter in (self.workspace.root / path).parent.glob(".sgm-*.tmp"):
                    litter.unlink(missing_ok=True)
            with self.workspace.history.write() as db:
                events.abandon(db, event)


def _create(file: Path, data: bytes) -> None:
    """A hard link gives the whole file its name, and fails rather than overwrite."""
    file.parent.mkdir(parents=True, exist_ok=True)
    staged = stage(file, data, 0o666)
    try:
        os.link(staged, file)
    except OSError:  # the name is taken, or this disk has no hard links
        if os.path.lexists(file):
            raise Conflict(f"{file.name} appeared meanwhile, so nothing was written; try again") from None
        staged.rename(file)
    finally:
        staged.unlink(missing_ok=True)
