"""The link graph of a vault, read from its files alone."""

from dataclasses import dataclass, field
from pathlib import Path

import networkx

from sgm.dates import find_day
from sgm.errors import BadInput, Unparsable
from sgm.vault.folder import Folder
from sgm.vault.note import Note, parse_note
from sgm.vault.resolve import Resolver


@dataclass
class Survey:
    graph: "networkx.DiGraph[str]" = field(default_factory=networkx.DiGraph)
    titles: dict[str, str] = field(default_factory=dict)
    broken: dict[str, list[str]] = field(default_factory=dict)  # each missing target, and who links to it
    concept_dates: dict[str, str] = field(default_factory=dict)
    problems: dict[str, list[str]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


def survey(vault: Path) -> Survey:
    folder, found = Folder(vault), Survey()
    listing = folder.list()
    found.skipped = listing.skipped
    names: list[tuple[str, str]] = []
    links: dict[str, list[str]] = {}
    for path in sorted(listing.stamps):
        try:
            note = parse_note(path, folder.read(path).data)
        except (OSError, Unparsable) as error:
            found.skipped[path] = str(error)
            listing.others.append(path)
            continue
        found.titles[path] = note.title
        names += [(alias, path) for alias in ("", *note.aliases)]
        links[path] = [link.target for link in note.links]
        if day := _concept_date(note):
            found.concept_dates[path] = day
        if note.problems:
            found.problems[path] = note.problems
    notes, other_files = Resolver(names), Resolver(("", path) for path in listing.others)
    found.graph.add_nodes_from(links)
    for path, targets in links.items():
        for written in targets:
            target = notes.resolve(written, path)
            if target and target != path:
                found.graph.add_edge(path, target)
            elif not target and not other_files.resolve(written, path):
                sources = found.broken.setdefault(written.partition("#")[0].strip(), [])
                if sources[-1:] != [path]:
                    sources.append(path)
    return found


def _concept_date(note: Note) -> str | None:
    kinds = [kind.lower() for kind in note.properties.get("type", [])]
    if "concept" not in kinds and "concepts" not in note.path.lower().split("/")[:-1]:
        return None
    try:
        return find_day(" ".join(note.properties.get("updated", []))[:200]) or note.date
    except BadInput as error:
        note.problems.append(f"updated: {error}")
        return note.date
