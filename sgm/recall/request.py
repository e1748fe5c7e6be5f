"""A question with its options, checked."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date

from sgm.dates import parse_day, today
from sgm.errors import BadInput
from sgm.language.words import well_formed
from sgm.recall.ranking import Steps
from sgm.scope import Scope, folder_list

LONGEST_QUESTION = 10_000
MOST_HITS = 1000
MOST_FILTERS = 100

Texts = str | Iterable[str] | None


@dataclass
class Request:
    question: str
    scope: Scope = field(default_factory=Scope)
    limit: int = 8
    budget: int = 6000
    steps: Steps = field(default_factory=Steps)
    explain: bool = False
    day: str = field(default_factory=today)  # on which each note's status is judged
    is_past: bool = False

    def __post_init__(self) -> None:
        if len(self.question) > LONGEST_QUESTION:
            raise BadInput(f"the question is longer than {LONGEST_QUESTION:,} characters; shorten it")
        self.question = well_formed(self.question).strip()
        if not self.question and not (self.scope.has_filters or self.is_past):
            raise BadInput(
                "the question is empty; ask something, or give a filter such as --tag to list notes"
            )
        if self.limit < 1 or self.budget < 0 or self.steps.pool < 1:
            raise BadInput("the limit and the pool must be 1 or more, and the budget 0 or more")


def make_scope(
    bounds: tuple[str, ...],
    folder: Texts,
    tag: Texts,
    where: Mapping[str, object] | Texts,
    since: str | date | None,
    until: str | date | None,
    valid_on: str | None,
) -> Scope:
    scope = Scope(
        bounds,
        folders=folder_list(folder),
        tags=tuple(each.lstrip("#").rstrip("/") for each in _texts(tag)),
        where=tuple(
            map(
                _condition,
                [f"{k}={v}" for k, v in where.items()] if isinstance(where, Mapping) else _texts(where),
            )
        ),
        since=_day(since, "01-01", "01"),
        until=_day(until, "12-31", "31"),
        valid_on=valid_on,
    )
    if len(scope.folders) + len(scope.tags) + len(scope.where) > MOST_FILTERS:
        raise BadInput(f"more than {MOST_FILTERS} filters; give fewer")
    if scope.since and scope.until and scope.since > scope.until:
        raise BadInput(f"since ({scope.since}) is after until ({scope.until}); swap them")
    return scope


def _texts(given: Texts) -> list[str]:
    return [well_formed(text) for text in ([given] if isinstance(given, str) else given or ()) if text]


def _condition(text: str) -> tuple[str, str]:
    name, equals, value = well_formed(text).partition("=")
    if not equals or not name.strip():
        raise BadInput(f"{text[:100]!r} is not a condition; write it as KEY=VALUE, such as status=draft")
    return name, value


def _day(value: str | date | None, of_year: str, of_month: str) -> str | None:
    """A bare year or month stands for its first or its last day."""
    if not value:
        return None
    if re.fullmatch(r"\d{4}(-(0[1-9]|1[0-2]))?", text := str(value)):
        return f"{text}-{of_year if len(text) == 4 else of_month}"
    return parse_day(value)
