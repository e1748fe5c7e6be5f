"""The time rule, which runs last: a closed note ranks below the note that replaced it."""

from sgm.recall.ranking import Candidate, Ranking

_STEP = 1e-3
_ROUNDING = 1e-9  # a note that was just lifted must not count as too low again


def lift_successors(ranking: Ranking, limit: int, day: str) -> list[Candidate]:
    """The end of each chain is brought in. The notes between move up only if they were hits anyway."""
    order = ranking.ordered(limit)
    if not ranking.view.validity.rows:
        return order
    listed = {each.note for each in order}
    for closed in order:
        chain = [
            row
            for row in ranking.view.validity.chain(ranking.rows[closed.note], day)
            if ranking.view.allows(row.id)
        ]
        below = closed
        for row in (row for row in chain if row.id in listed or row is chain[-1]):
            successor = ranking.candidate(row.id)
            if successor.score < below.score + _STEP - _ROUNDING:
                if row.id not in listed or successor.is_indirect:
                    successor.via, successor.is_indirect = (closed.note, "successor"), True
                successor.parts["time"] = (
                    successor.parts.get("time", 0) + below.score + _STEP - successor.score
                )
                successor.time_rule = f"lifted above {ranking.rows[closed.note].path}, which it replaces"
            below = successor
    return ranking.ordered(limit)
