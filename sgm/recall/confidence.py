"""Whether the vault holds an answer at all. Ranking scores are relative, and cannot tell."""

from sgm.recall.ranking import Candidate, Ranking
from sgm.results import Confidence


def missing_terms(ranking: Ranking) -> list[str]:
    """The question's words that no note in the view has."""
    keyword = ranking.keyword
    present = {match.term.written for match in keyword.matches} | {term.written for term in keyword.common}
    missing = (term.written for term in keyword.missing if not term.is_phrase)
    return [word for word in dict.fromkeys(missing) if word not in present]


def judge(ranking: Ranking, hits: list[Candidate]) -> Confidence:
    missing = len(missing_terms(ranking))
    if not hits or missing > len(ranking.keyword.matches):
        return "none"
    return "low" if missing else "high"
