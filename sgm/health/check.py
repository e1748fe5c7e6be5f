"""One result of the doctor."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from sgm.errors import SgmError
from sgm.results import Json


@dataclass
class Check:
    name: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    cure: str | None = None


def tried(name: str, examine: Callable[[], Iterable[Check]]) -> Iterator[Check]:
    """A check that cannot even run has failed, and the others still run."""
    try:
        yield from examine()
    except (SgmError, OSError) as error:
        cause, _, cure = str(error).rpartition("; ")
        yield Check(name, "fail", cause or cure, cure if cause else "check the path and its permissions")


def some(names: Iterable[str], shown: int = 5) -> str:
    every = list(names)
    return ", ".join(every[:shown]) + (f" and {len(every) - shown:,} more" if every[shown:] else "")


def summary(checks: Iterable[Check], fixed: Iterable[str] = ()) -> Json:
    found = [asdict(check) for check in checks]
    return {"ok": all(check["status"] != "fail" for check in found), "checks": found, "fixed": list(fixed)}
