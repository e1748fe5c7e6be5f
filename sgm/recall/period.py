"""A date in the question favours the notes of that time."""

import re
from contextlib import suppress
from datetime import date, timedelta

from sgm.dates import MONTHS, find_day
from sgm.errors import BadInput
from sgm.recall.ranking import Ranking

BONUS = 0.4
_WRITTEN_UP_WITHIN = timedelta(7)  # people write about a day on that day, or soon after
_MONTH = re.compile(r"\b([^\W\d_]{3,10})\.?,? (?:of |de )?([12]\d{3})\b|\b([12]\d{3})[-年](\d\d?)(?!\d)")


def favour_period(ranking: Ranking) -> None:
    if period := _period(ranking.question):
        first, last = period
        ranking.load(list(ranking.candidates))
        for note, candidate in ranking.candidates.items():
            if day := ranking.rows[note].date:
                late = date.fromisoformat(day) - last
                if date.fromisoformat(day) >= first and late <= _WRITTEN_UP_WITHIN:
                    candidate.parts["date"] = BONUS if late.days <= 0 else BONUS * 0.75


def _period(question: str) -> tuple[date, date] | None:
    """A day, or a month."""
    if not re.search(r"\d{4}", question):
        return None
    with suppress(BadInput, ValueError):
        if day := find_day(question):
            return date.fromisoformat(day), date.fromisoformat(day)
        for name, year, numeric_year, number in _MONTH.findall(question.lower()):
            if month := MONTHS.get(name) or int(number or 0):
                first = date(int(year or numeric_year), month, 1)
                return first, (first + timedelta(31)).replace(day=1) - timedelta(1)
    return None
