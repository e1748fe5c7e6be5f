"""Printing. Nothing from a note reaches the terminal unless it has passed through here."""

import json
import os
import sys
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from sgm.bundle import printable

VERDICT_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, **style: Any) -> str:
    """Any text, made safe for a terminal."""
    text = printable(text)
    return click.style(text, **style) if style and has_colour() else text


def one_line(text: str, **style: Any) -> str:
    return styled(text.replace("\n", " "), **style)


def show(text: str = "") -> None:
    click.echo(text, color=has_colour())


def show_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    if text != printable(text):
        text = "".join(each if each == printable(each) else f"\\u{ord(each):04x}" for each in text)
    click.echo(text)


def show_event(text: str, event: int | None) -> None:
    show(one_line(f"{text} (sgm undo {event} reverses this)" if event else text))


def note(text: str) -> None:
    click.echo(one_line(text), err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"warning: {warning}")


def warn_of_missing(vault: Path, folders: Iterable[str]) -> None:
    """A caller who is confined to a misspelled folder would see nothing, and never learn why."""
    warn(
        f"{vault} has no folder {each} yet; check its spelling"
        for each in folders
        if not (vault / each).is_dir()
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def local_time(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%dT%H:%M:%S")
