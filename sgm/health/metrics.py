"""The four measures of a vault, each with its verdict."""

from dataclasses import dataclass
from datetime import date

import networkx

from sgm.health.survey import Survey

VERDICTS = ("ok", "warn", "fail")  # in the order of their exit codes


@dataclass
class Thresholds:
    orphan_warn: float = 5
    orphan_fail: float = 15
    degree_ok_min: float = 3
    degree_ok_max: float = 8
    degree_warn_min: float = 2
    degree_warn_max: float = 10
    component_ok: float = 80
    stale_days: float = 90
    stale_warn: float = 50


@dataclass
class Metric:
    name: str
    value: float
    unit: str
    verdict: str
    detail: str


def orphans(found: Survey) -> list[str]:
    return [path for path, inbound in found.graph.in_degree if not inbound]


def stale(found: Survey, today: str, limits: Thresholds) -> list[str]:
    """Oldest first."""
    ages = {
        path: (date.fromisoformat(today) - date.fromisoformat(day)).days
        for path, day in found.concept_dates.items()
    }
    return sorted((path for path in ages if ages[path] > limits.stale_days), key=lambda path: -ages[path])


def measure(found: Survey, today: str, limits: Thresholds) -> list[Metric]:
    notes, links = len(found.graph), found.graph.number_of_edges()
    alone, old, dated = len(orphans(found)), len(stale(found, today, limits)), len(found.concept_dates)
    joined = max(map(len, networkx.weakly_connected_components(found.graph)))
    orphan_rate, degree, main = 100 * alone / notes, links / notes, 100 * joined / notes
    stale_rate = 100 * old / max(dated, 1)
    return [
        Metric(
            "orphan_rate",
            round(orphan_rate, 1),
            "%",
            _verdict(orphan_rate < limits.orphan_warn, orphan_rate <= limits.orphan_fail),
            f"{alone:,} of {notes:,} notes have no inbound link; aim for under {limits.orphan_warn:g}%",
        ),
        Metric(
            "avg_degree",
            round(degree, 2),
            "links/note",
            _verdict(
                limits.degree_ok_min <= degree <= limits.degree_ok_max,
                limits.degree_warn_min <= degree <= limits.degree_warn_max,
            ),
            f"{links:,} distinct links; aim for {limits.degree_ok_min:g} to {limits.degree_ok_max:g} a note",
        ),
        Metric(
            "main_component",
            round(main, 1),
            "%",
            _verdict(main >= limits.component_ok),
            f"{joined:,} of {notes:,} notes are joined by links; aim for {limits.component_ok:g}% or more",
        ),
        Metric(
            "stale_concepts",
            round(stale_rate, 1),
            "%",
            _verdict(not dated or stale_rate <= limits.stale_warn),
            f"{old:,} of {dated:,} dated concept notes are over {limits.stale_days:g} days old"
            if dated
            else "no concept note has a date",
        ),
    ]


def _verdict(is_ok: bool, is_tolerable: bool = True) -> str:
    return "ok" if is_ok else "warn" if is_tolerable else "fail"
