"""Scores from the legs, brought to one scale and added."""

from sgm.recall.ranking import Ranking
from sgm.store import vectors
from sgm.store.ids import NOTE_SHIFT

WEIGHTS = {"dense": 0.5, "keyword_chunk": 0.25, "keyword_note": 0.25}
_LEAST_DENSE_SPREAD = 0.05  # so that a handful of equally near notes are not stretched from 0 to 1


def fuse(ranking: Ranking, pool: int) -> None:
    nearest: dict[int, float] = {}
    for chunk, cosine in sorted(ranking.cosines.items(), key=lambda item: -item[1]):
        if len(nearest) < pool:
            nearest.setdefault(chunk >> NOTE_SHIFT, cosine)
    legs = {}
    if nearest:
        legs["dense"] = scaled(nearest, min(*nearest.values(), max(nearest.values()) - _LEAST_DENSE_SPREAD))
    if ranking.steps.keyword and ranking.keyword.matches:
        for leg, matched in (
            ("keyword_chunk", ranking.keyword.chunks.best_by_note()),
            ("keyword_note", ranking.keyword.notes),
        ):
            top = matched.top(pool)
            legs[leg] = scaled(top, min(top.values()) if len(matched.ids) > pool else 0)
    found = {note for scores in legs.values() for note in scores}
    waiting = vectors.notes_waiting(ranking.db, found - nearest.keys()) if nearest else set()
    for leg, scores in legs.items():
        for note, score in scores.items():
            total = sum(WEIGHTS[each] for each in legs if each != "dense" or note not in waiting)
            ranking.candidate(note).parts[leg] = score * WEIGHTS[leg] / total


def scaled(scores: dict[int, float], floor: float) -> dict[int, float]:
    """The top becomes 1 and `floor` 0."""
    spread = max(scores.values()) - floor
    return {key: (score - floor) / spread if spread > 1e-9 else 1.0 for key, score in scores.items()}
