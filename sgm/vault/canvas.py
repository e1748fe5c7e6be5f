"""The cards of a .canvas file."""

import json
import re
from typing import NamedTuple

from sgm.errors import Unparsable
from sgm.language.words import well_formed
from sgm.vault.encoding import plain_lines

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


class Canvas(NamedTuple):
    cards: list[tuple[int, str]]  # the line of the file that holds each card, and its Markdown
    files: list[str]


def read_canvas(text: str) -> Canvas:
    try:
        nodes = [node for node in json.loads(text.strip() or "{}").get("nodes", []) if isinstance(node, dict)]
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise Unparsable("the canvas is not valid JSON; open and save it in Obsidian") from None
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for string in _STRING.findall(line):
            lines.setdefault(json.loads(string), number)
    cards = [card for node in nodes if isinstance(card := node.get("text", node.get("label")), str)]
    return Canvas(
        [(lines.get(card, 1), plain_lines(well_formed(card))) for card in cards],
        [well_formed(file) for node in nodes if isinstance(file := node.get("file"), str) and file],
    )
