"""From what a user calls a note to the note."""

from sgm.database import Connection
from sgm.errors import BadInput, NoteNotFound
from sgm.scope import Scope, vault_path
from sgm.store import links, notes
from sgm.store.notes import NoteRow
from sgm.vault.resolve import Resolver, link_key


def bare_name(name: str) -> str:
    """A vault path or a name, from either or from a whole [[wikilink|with label]]."""
    name = str(name).strip()  # it may be a Path
    if name.startswith("[[") and name.endswith("]]"):
        name = name[2:-2].partition("|")[0]
    if not (path := vault_path(name)):
        raise BadInput("no note was named; give its path or its name")
    return path


def not_found(name: str, likely: str | None = None) -> NoteNotFound:
    """The same for a note that is not there and for one that the caller may not see."""
    cure = f"did you mean {likely!r}?" if likely else "give its path in the vault, or find it with a question"
    return NoteNotFound(f"there is no note {name!r}; {cure}")


def locate(db: Connection, name: str, scope: Scope) -> tuple[NoteRow, str]:
    """The note, and whatever follows # in its name."""
    name = bare_name(name)
    file, _, heading = name.partition("#")
    for path, rest in ((name, ""), (f"{name}.md", ""), (file, heading), (f"{file}.md", heading)):
        if scope.may_see(path) and (row := notes.by_path(db, path)):
            return row, rest
    visible = [each for each in links.names(db, [link_key(name)]) if scope.may_see(each.path)]
    resolver = Resolver((each.alias, each.path) for each in visible)
    if row := notes.by_path(db, resolver.resolve(name, "") or ""):
        return row, heading
    raise not_found(name, _likeliest(db, link_key(name), scope))


def _likeliest(db: Connection, key: str, scope: Scope) -> str | None:
    """A name with a typo, or cut short."""
    from difflib import get_close_matches

    paths = {each.key: each.path for each in links.names_starting(db, key[:1]) if scope.may_see(each.path)}
    longer = sorted((other for other in paths if len(key) > 3 and other.startswith(key)), key=len)
    return next((paths[other] for other in (*get_close_matches(key, paths, 1, 0.75), *longer)), None)
