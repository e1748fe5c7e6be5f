"""The part of a chunk that matches best, for when the whole does not fit."""

import re

from sgm.language.stems import terms
from sgm.results import Passage
from sgm.store.notes import ChunkRow

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.M)


def narrowed(row: ChunkRow, weights: dict[str, float], language: str, room: int) -> Passage:
    """Whole sentences where they fit, and whole words where they do not."""
    pieces = [
        piece
        for sentence in _SENTENCE.finditer(row.text)
        for piece in _fitting(row.text, *sentence.span(), room)
    ]
    held = [weights.keys() & terms(row.text[start:end], language) for start, end in pieces]
    best = (-1.0, False, 0, 0)
    for first, (start, _) in enumerate(pieces):
        last = max(at for at in range(first, len(pieces)) if pieces[at][1] - start <= room)
        weight = sum(weights[term] for term in sorted(set().union(*held[first : last + 1])))
        if (weight, bool(held[first])) > best[:2]:  # an answer more often follows the match than leads to it
            best = (weight, bool(held[first]), start, pieces[last][1])
    start, end = best[2:]
    lines = [min(row.first_line + row.text.count("\n", 0, at), row.last_line) for at in (start, end)]
    return Passage(row.heading, lines, row.text[start:end])


def _fitting(text: str, start: int, end: int, room: int) -> list[tuple[int, int]]:
    if end - start <= room:
        return [(start, end)]
    return [word.span() for word in re.compile(rf"\S{{1,{min(room, 40)}}}").finditer(text, start, end)]
