"""Everything that one file says."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple
from unicodedata import normalize

from sgm.dates import find_day
from sgm.errors import BadInput, Unparsable
from sgm.language.words import name_key
from sgm.vault import limits
from sgm.vault.canvas import read_canvas
from sgm.vault.chunks import Chunk, cut_chunks
from sgm.vault.encoding import decode, plain_lines
from sgm.vault.inline import body_tags, link_targets, with_labels
from sgm.vault.markdown import Structure, blob_spans, read_structure
from sgm.vault.properties import Frontmatter, entry_spans, read_frontmatter

# These are searched or shown in their own way, so they alone do not make the properties a chunk.
_BOOKKEEPING = {"title", "date", "created", "updated", "tags", "tag", "aliases", "alias", "cssclasses"}
_SUCCESSION = ("superseded_by", "supersedes")
# These are shown as a hit's label. As a passage they would tell a past question what came later.
_OF_TIME = {*_SUCCESSION, "valid_from", "valid_to", "retracted", "written_with"}
_LONGEST_NAME = 300


class Link(NamedTuple):
    target: str  # as written
    kind: str = "link"  # or the property that holds it: superseded_by, supersedes


@dataclass
class Note:
    path: str
    title: str
    body: str = ""
    properties: dict[str, list[str]] = field(default_factory=dict)
    aliases: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    listed_tags: list[str] = field(default_factory=list)  # those from properties, which no chunk may hold
    links: list[Link] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)
    date: str | None = None
    valid_from: str | None = None
    valid_to: str | None = None
    retracted: bool = False
    reason: str | None = None
    problems: list[str] = field(default_factory=list)


def file_title(path: str) -> str:
    return re.sub(r"(?i)(\.excalidraw)?\.(md|canvas)$", "", path.rpartition("/")[2])


def body_digest(body: str) -> str:
    """Equal for two notes that say the same, whatever their properties and spacing."""
    return blake2b(normalize("NFC", " ".join(body.split())).encode(), digest_size=12).hexdigest()


@contextmanager
def faults_as_refusals() -> Iterator[None]:
    """One odd note never stops a run, even if it finds a bug of ours."""
    try:
        yield
    except Unparsable:
        raise
    except Exception as error:
        raise Unparsable(f"sgm failed to parse it ({error!r}); please report this") from error


@faults_as_refusals()
def parse_note(path: str, data: bytes) -> Note:
    limits.check_size(len(data))
    decoded = decode(data)
    text = plain_lines(decoded.text)
    if text.count("\n") > limits.NOTE_LINES:
        raise limits.past_limit(f"more than {limits.NOTE_LINES:,} lines")
    note = Note(path, file_title(path))
    if not decoded.encoding.startswith("utf"):
        note.problems.append(f"not UTF-8, so it was read as {decoded.encoding}; save it as UTF-8 to be sure")
    if path.lower().endswith(".canvas"):
        _read_cards(note, text)
    else:
        _read_markdown(note, text)
    note.date = note.date or _day(note, "file name", file_title(path)) or _folder_day(path)
    first_spelling = {name_key(tag): tag for tag in reversed(note.tags)}
    note.tags = list(dict.fromkeys(first_spelling[name_key(tag)] for tag in note.tags))
    note.links = list(dict.fromkeys(note.links))
    note.chunks = note.chunks or [Chunk("", 1, 1, "")]  # so that its name can still be found
    return note


def _read_cards(note: Note, text: str) -> None:
    canvas = read_canvas(text)
    note.body = "\n\n".join(card for _, card in canvas.cards)
    note.links += map(Link, canvas.files)
    for line, card in canvas.cards:
        chunks = _read_prose(note, card, read_structure(card), line)
        note.chunks += [chunk._replace(first_line=line, last_line=line) for chunk in chunks]


def _read_markdown(note: Note, text: str) -> None:
    front = read_frontmatter(text)
    note.body = text[front.body_start :]
    is_drawing = "excalidraw-plugin" in front.values or note.path.lower().endswith(".excalidraw.md")
    structure = read_structure(note.body, is_drawing)
    title = ", ".join(front.every("title"))
    title = "" if "{{" in title or "<%" in title else title  # a template's placeholder
    note.title = " ".join(with_labels(title or _opening_title(note.body, structure)).split()) or note.title
    note.title = note.title[:_LONGEST_NAME]
    _read_properties(note, front)
    body = _read_prose(note, note.body, structure, 1 + text.count("\n", 0, front.body_start))
    unshown = _OF_TIME | ({"reason", "author"} if _OF_TIME & front.values.keys() else set())
    if (
        front.problem
        or any(front.values[name] for name in front.values.keys() - _BOOKKEEPING - unshown)
        or not body
    ):
        raw, first_line = text[slice(*front.span)], 1 + text.count("\n", 0, front.span[0])
        holes = blob_spans(raw) + [span for name, span in entry_spans(raw) if name in unshown]
        chunks = cut_chunks(raw, Structure([], sorted(holes), ""), "", first_line)
        note.chunks += [chunk._replace(is_properties=True) for chunk in chunks]
    note.chunks += body


def _opening_title(body: str, structure: Structure) -> str:
    """A note's only top-level heading is its title, when nothing comes before it."""
    top = [heading for heading in structure.headings if heading.level == 1]
    is_title = len(top) == 1 and not body[: top[0].start].strip() and "Excalidraw Data" not in top[0].text
    return top[0].text if is_title else ""


def _read_prose(note: Note, text: str, structure: Structure, first_line: int) -> list[Chunk]:
    note.links += map(Link, link_targets(structure.prose))
    note.tags += body_tags(structure.prose)
    return cut_chunks(text, structure, note.title, first_line)


def _read_properties(note: Note, front: Frontmatter) -> None:
    note.properties = front.values
    note.problems += filter(None, [front.problem])
    aliases = front.every("aliases", "alias")
    if len(aliases) == 1 and not front.lists & {"aliases", "alias"}:  # the old form: a, b
        aliases = aliases[0].split(",")
    note.aliases = [with_labels(alias).strip()[:_LONGEST_NAME] for alias in aliases if alias.strip()]
    note.listed_tags = re.findall(r"[^\s,;，#\[\]]+", " ".join(front.every("tags", "tag")))
    note.tags += note.listed_tags
    for name, values in front.values.items():
        for value in values:
            targets = link_targets(value) if "[" in value else []
            if name in _SUCCESSION:
                note.links += [Link(target, name) for target in targets or [value]]
            else:
                note.links += map(Link, targets)
    note.date = _property_day(note, front, "date") or _property_day(note, front, "created")
    note.valid_from = _property_day(note, front, "valid_from")
    note.valid_to = _property_day(note, front, "valid_to")
    note.retracted = (front.first("retracted") or "no").lower() not in ("no", "false", "off", "0")
    note.reason = front.first("reason")


def _property_day(note: Note, front: Frontmatter, name: str) -> str | None:
    value = front.first(name)
    if value is None:
        return None
    reported = len(note.problems)
    day = _day(note, name, value[:200])
    if day is None and reported == len(note.problems):
        note.problems.append(f"{name}: {value[:60]!r} is not a date; write it as YYYY-MM-DD")
    return day


def _day(note: Note, where: str, text: str) -> str | None:
    try:
        return find_day(text) if re.search(r"\d{4}", text) else None
    except BadInput as error:
        note.problems.append(f"{where}: {error}")
        return None


def _folder_day(path: str) -> str | None:
    """Daily notes can be filed as 2031/04/09.md."""
    match = re.search(r"(?:^|/)(\d{4}/\d\d/\d\d)\.md$", path)
    try:
        return find_day(match[1]) if match else None
    except BadInput:
        return None
