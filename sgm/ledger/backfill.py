"""Reading the transcripts of past sessions."""

import os
from collections.abc import Iterable
from pathlib import Path

from sgm.errors import BadInput
from sgm.ledger.capture import capture
from sgm.ledger.schema import open_ledger
from sgm.results import Json


def import_transcripts(paths: Iterable[str | os.PathLike[str]]) -> Json:
    usual = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
    places = [Path(path).expanduser() for path in paths] or [usual]
    if missing := [place for place in places if not place.exists()]:
        raise BadInput(f"there is nothing at {missing[0]}; give a transcript, or a folder of them")
    files = [file for place in places for file in (place.rglob("*.jsonl") if place.is_dir() else [place])]
    report: Json = {"transcripts": 0, "added": 0, "skipped": []}
    with open_ledger() as db:
        for file in sorted(files, key=_oldest_first):  # so that a turn is credited to its first session
            if file.suffix != ".jsonl":
                report["skipped"].append({"path": str(file), "reason": "is no .jsonl transcript"})
                continue
            try:
                report["added"] += capture(db, file, again=True)
                report["transcripts"] += 1
            except OSError as error:
                report["skipped"].append({"path": str(file), "reason": f"cannot be read: {error.strerror}"})
    return report


def _oldest_first(file: Path) -> tuple[float, Path]:
    return file.stat().st_mtime if file.exists() else 0, file
