"""Personalized PageRank over the seeds' neighbourhood. It never sees the whole graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

RESTART = 0.5


class Edge(NamedTuple):
    target: int
    share: float  # of what its source passes on
    kind: str


class Arrival(NamedTuple):
    mass: float  # all that came along edges
    source: int  # the note that sent the most
    kind: str


@dataclass
class Walk:
    mass: dict[int, float]
    arrivals: dict[int, Arrival]


def walk(seeds: dict[int, float], edges_of: Callable[[int], list[Edge]], rounds: int, frontier: int) -> Walk:
    """Each round spreads mass from the `frontier` heaviest notes, and from those that spread before."""
    place = {note: at for at, note in enumerate(seeds)}
    start = np.array(list(seeds.values())) / sum(seeds.values())
    mass = start
    sources: list[int] = []
    targets: list[int] = []
    edges: list[Edge] = []
    opened: set[int] = set()
    for _ in range(rounds):
        notes = list(place)
        for at in np.argsort(-mass, kind="stable")[:frontier].tolist():
            if at not in opened:
                opened.add(at)
                found = edges_of(notes[at])
                edges += found
                sources += [at] * len(found)
                targets += [place.setdefault(edge.target, len(place)) for edge in found]
        flow = (1 - RESTART) * mass[sources] * np.array([edge.share for edge in edges])
        arrived = np.bincount(np.array(targets, int), flow, len(place))
        mass = arrived + RESTART * np.concatenate((start, np.zeros(len(place) - len(start))))
    notes = list(place)
    strongest = {targets[at]: at for at in np.argsort(flow, kind="stable").tolist()}
    came = arrived.tolist()
    return Walk(
        dict(zip(notes, mass.tolist(), strict=True)),
        {notes[to]: Arrival(came[to], notes[sources[at]], edges[at].kind) for to, at in strongest.items()},
    )
