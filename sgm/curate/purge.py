"""Erasing a note's past from every state file. The note itself is not touched."""

from contextlib import suppress

from sgm.curate.journal import Journal
from sgm.database import Connection, scrub
from sgm.errors import Damaged, Unparsable
from sgm.indexing.entry import make_entry
from sgm.indexing.past import Past
from sgm.recall.timeline import find_path
from sgm.results import Json
from sgm.store import events, index, keyword, snapshot, vectors, versions
from sgm.store.versions import Version
from sgm.vault.note import parse_note


def purge(journal: Journal, past: Past, name: str) -> Json:
    workspace = journal.workspace
    with journal.writing():
        workspace.sync_text()
        with workspace.history.read() as db:
            path = find_path(db, name, lambda *_: True)  # an excluded note can be purged too
        # The index's lock keeps a sync from adding a version that is built on a doomed one.
        with workspace.index.write() as index_db:
            with workspace.history.write() as db:
                lineage = versions.lineage(db, path)
                is_deleted = lineage[0].digest is None
                doomed = lineage if is_deleted else lineage[1:]
                texts = _embedded_texts(db, doomed)
                until = {version.path: version.at for version in reversed(lineage)} | {
                    path: versions.END_OF_TIME
                }
                for earlier, moment in until.items():
                    events.erase(db, earlier, moment, leave_no_trace=is_deleted)
                versions.erase(db, doomed)
            vectors.forget(index_db, texts)
            index.put(index_db, "snapshot", None)
            keyword.compact(index_db)
        past.erase()
        workspace.index.path.with_suffix(".corrupt").unlink(missing_ok=True)
        snapshot.refresh(workspace.index, patience=60)
        for pool in (workspace.history, workspace.index):
            with pool.connection() as db:
                scrub(db)
    return {"path": path, "erased": sum(1 for version in doomed if version.digest), "is_deleted": is_deleted}


def _embedded_texts(db: Connection, doomed: list[Version]) -> set[int]:
    """Their vectors go too, since a vector tells something of its text."""
    found: set[int] = set()
    for version in doomed:
        with suppress(Damaged, Unparsable):  # which a deletion's lack of content is taken for as well
            entry = make_entry(parse_note(version.path, versions.content(db, version)), 0, "english")
            found.update(chunk.digest for chunk in entry.chunks if chunk.digest is not None)
    return found
