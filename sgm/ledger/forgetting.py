"""Erasing a session for good. Only hashes stay, so that no copy of its turns is ever stored again."""

from sgm.database import Connection, scrub, transaction
from sgm.errors import BadInput
from sgm.language.words import well_formed
from sgm.ledger.copies import add_refusal
from sgm.ledger.queries import find_session
from sgm.results import Json


def forget(db: Connection, session: str) -> Json:
    found = find_session(db, session) if session else None
    if found is None and not _was_forgotten(db, session):
        raise BadInput(f"there is no session {session!r}; sgm turns lists them")
    found = found or session
    with transaction(db):
        add_refusal(db, "session", found)
        for mark in ("identity", "likeness"):
            marks = f"SELECT 'turn', {mark} FROM turns WHERE session_id = ?"
            db.execute(f"INSERT OR IGNORE INTO sgm_refused {marks}", (found,))
        erased = db.execute("DELETE FROM turns WHERE session_id = ?", (found,)).rowcount
    scrub(db)
    return {"session_id": found, "erased": erased}


def _was_forgotten(db: Connection, session: str) -> bool:
    query = "SELECT 1 FROM sgm_refused WHERE kind = 'session' AND value = ?"
    return db.execute(query, (well_formed(session),)).fetchone() is not None
