"""Resolving the links that a change affects."""

from collections.abc import Iterable

from sgm.database import Connection
from sgm.store import links
from sgm.vault.resolve import Resolver


def relink(db: Connection, rewritten: Iterable[int], changed_keys: Iterable[str]) -> None:
    """The links of the rewritten notes, and every link to a name that came or went."""
    affected = {*links.written_in(db, rewritten), *links.with_keys(db, changed_keys)}
    names = links.names(db, {link.key for link in affected})
    resolver = Resolver((name.alias, name.path) for name in names)
    ids = {name.path: name.note for name in names} | {link.source_path: link.source for link in affected}
    found = ((ids.get(resolver.resolve(link.written, link.source_path) or ""), link) for link in affected)
    changes = [(to, link.source, link.position) for to, link in found if to != link.target]
    links.point(db, sorted(changes, key=lambda change: change[1:]))
