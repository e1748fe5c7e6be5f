"""A vault's health as JSON and, if asked for, as a page."""

import os
from datetime import date
from pathlib import Path

from sgm.errors import BadInput
from sgm.health.page import page
from sgm.health.stats import vault_stats
from sgm.results import Json
from sgm.vault.folder import NOTE_ENDINGS


def health_report(
    vault: Path, html: str | os.PathLike[str] | None, today: str | date | None, thresholds: dict[str, float]
) -> Json:
    if html and os.fspath(html).lower().endswith(NOTE_ENDINGS):
        raise BadInput(f"{html} would be a note; give the page a name that ends in .html")
    stats = vault_stats(vault, today, **thresholds)
    if html:
        Path(html).expanduser().write_text(page(stats), encoding="utf-8", errors="replace")
    return stats.to_dict()
