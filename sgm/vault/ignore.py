"""What is left out of a vault, and why."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sgm.errors import Unparsable, VaultUnavailable
from sgm.language.words import name_key
from sgm.vault.encoding import decode, plain_lines

CONFLICT = "sync-conflict copy; merge it into the original and delete it"
HIDDEN = "hidden"
RULE_FILES = (".sgmignore", ".obsidian/app.json", ".obsidian/templates.json")
_NEVER = {".git", ".obsidian", ".trash", ".stversions"}
_CONFLICT_NAME = re.compile(r"\.sync-conflict-\d{8}-\d{6}|\([^()]*conflicted copy[^()]*\)", re.I)


def is_hidden(path: str) -> bool:
    dotted = [name for name in path.split("/") if name.startswith(".")]
    return bool(dotted) and (os.environ.get("BRAIN_INDEX_HIDDEN") != "1" or not _NEVER.isdisjoint(dotted))


class Rules:
    def __init__(self, root: Path) -> None:
        self._ignored = _sgmignore(root)
        self._templates = name_key(str(_obsidian(root, "templates").get("folder") or "")).strip("/")
        filters = _obsidian(root, "app").get("userIgnoreFilters")
        self._excluded = [_filter(entry) for entry in filters if entry] if isinstance(filters, list) else []
        self.are_the_users = bool(self._excluded or self._ignored)  # whether the user has any rules

    def reason(self, path: str, name: str, is_folder: bool) -> str | None:
        """Why this entry is left out, given that its parent is not."""
        if name[0] == "." and is_hidden(name):
            return HIDDEN
        if is_folder:
            if name == "node_modules":
                return "node_modules"
            if self._templates and name_key(path) == self._templates:
                return "Obsidian's templates folder"
            path += "/"
        elif "onflict" in name and _CONFLICT_NAME.search(name):
            return CONFLICT
        if self._excluded and any(pattern.search(name_key(path)) for pattern in self._excluded):
            return "in Obsidian's excluded files"
        return "in .sgmignore" if self._ignored and self._ignored(path) else None

    def is_plain(self, name: str) -> bool:
        """Whether a file of this name is certain to be taken, wherever it lies."""
        return not self.are_the_users and name[0] != "." and "onflict" not in name and name.isprintable()

    def leaves_out(self, path: str) -> str | None:
        """Why a file is left out, for its own sake or a folder's."""
        parts = path.split("/")
        for depth, name in enumerate(parts, 1):
            if reason := self.reason("/".join(parts[:depth]), name, depth < len(parts)):
                return reason
        return None


def _read(path: Path) -> str:
    try:
        return plain_lines(decode(path.read_bytes()).text)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, Unparsable) as error:  # going on would index what the user meant to keep out
        raise VaultUnavailable(f"{path} cannot be read ({error}); repair or delete it") from error


def _sgmignore(root: Path) -> Callable[[str], bool] | None:
    lines = _read(root / ".sgmignore").split("\n")
    if not any(lines):
        return None
    from unicodedata import normalize

    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(normalize("NFC", line) for line in lines)
    except (ValueError, re.error) as error:
        raise VaultUnavailable(f"{root / '.sgmignore'} has a bad pattern ({error}); correct it") from error
    return lambda path: spec.match_file(normalize("NFC", path))


def _obsidian(root: Path, name: str) -> dict[str, Any]:
    try:
        settings = json.loads(_read(root / ".obsidian" / f"{name}.json"))
    except ValueError:
        return {}  # as Obsidian does
    return settings if isinstance(settings, dict) else {}


def _filter(entry: object) -> re.Pattern[str]:
    """Obsidian's excluded files are path prefixes, or /regular expressions/."""
    text = str(entry)
    if len(text) > 2 and text[0] == text[-1] == "/":
        try:
            return re.compile(text[1:-1], re.I)
        except re.error:
            text = text[1:]
    return re.compile("^" + re.escape(name_key(text)))
