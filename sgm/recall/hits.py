"""A ranked candidate as the caller sees it."""

from sgm.recall.ranking import Candidate, Ranking
from sgm.recall.request import Request
from sgm.results import Hit, Json, Passage, Via


def make_hit(ranking: Ranking, candidate: Candidate, found: list[Passage], request: Request) -> Hit:
    row = ranking.rows[candidate.note]
    hit = Hit(row.path, row.title, round(candidate.score, 4), row.date, passages=found)
    if candidate.via and candidate.is_indirect:
        ranking.load([candidate.via[0]])
        hit.via = Via(ranking.rows[candidate.via[0]].path, candidate.via[1])
    validity = ranking.view.validity
    hit.status, start, hit.valid_to, successor = validity.standing(row, request.day)
    hit.superseded_by = successor.path if successor else validity.unknown.get(row.id)
    is_plain = hit.status == "current" and not hit.valid_to
    hit.valid_from, hit.reason = (row.valid_from, None) if is_plain else (start, row.reason)
    if request.explain:
        hit.explain = _explanation(ranking, candidate)
    return hit


def _explanation(ranking: Ranking, candidate: Candidate) -> Json:
    """The parts are the very numbers that were added up to rank this hit."""
    route: list[Json] = []
    seen, step = {candidate.note}, candidate
    while step.via and step.via[0] not in seen and (step.is_indirect or not route):
        source, kind = step.via
        ranking.load([source])
        route.insert(0, {"from": ranking.rows[source].path, "kind": kind})
        seen.add(source)
        step = ranking.candidates.get(source) or Candidate(source)
    parts = {name: round(value, 4) for name, value in candidate.parts.items()}
    return {"parts": parts, "route": route, "time": candidate.time_rule}
