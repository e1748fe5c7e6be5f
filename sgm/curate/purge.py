"""Erasing a note's past from every state file. The note itself is not touched."""

from contextlib import suppress

from sgm.curate.journal import Journal
from sgm.database import Connection, scrub
from sgm.errors import Damaged, Unparsable
from sgm.indexing.entry import make_entry
from sgm.indexing.past import Past
from sgm.recall.timeline import find_path
from sgm.results import Json
from sgm.store import events, vectors, versions
from sgm.store.lineage import lineage, stays
from sgm.store.scrubbing import scrub_index
from sgm.store.versions import Version
from sgm.vault.note import parse_note


def purge(journal: Journal, past: Past, name: str, dry_run: bool) -> Json:
    workspace = journal.workspace
    with journal.writing():
        workspace.sync_text()
        with workspace.history.read() as db:
            path = find_path(db, name, lambda *_: True)  # an excluded note can be purged too
            if dry_run:
                return _report(path, lineage(db, path))
        # The index's lock keeps a sync from adding a version that is built on a doomed one.
        with workspace.index.write() as index_db:
            with workspace.history.write() as db:
                own = lineage(db, path)
                is_deleted = own[0].digest is None
                doomed = own if is_deleted else own[1:]
                texts = _embedded_texts(db, doomed)
                for stay in stays(db, path):
                    events.erase(db, *stay, leave_no_trace=is_deleted)
                versions.erase(db, doomed)
            vectors.forget(index_db, texts)
        past.erase()
        scrub_index(workspace.index)
        with workspace.history.connection() as db:
            scrub(db)
    return _report(path, own)


def _report(path: str, own: list[Version]) -> Json:
    return {
        "path": path,
        "earlier_paths": sorted({version.path for version in own} - {path}),
        "erased": sum(1 for version in own[1:] if version.digest),
        "is_deleted": own[0].digest is None,
    }


def _embedded_texts(db: Connection, doomed: list[Version]) -> set[int]:
    """Their vectors go too, since a vector tells something of its text."""
    found: set[int] = set()
    for version in doomed:
        with suppress(Damaged, Unparsable):  # which a deletion's lack of content is taken for as well
            entry = make_entry(parse_note(version.path, versions.content(db, version)), 0, "english")
            found.update(chunk.digest for chunk in entry.chunks if chunk.digest is not None)
    return found
