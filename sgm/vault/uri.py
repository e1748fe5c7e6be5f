"""Addresses that open a note in Obsidian."""

from pathlib import Path
from urllib.parse import quote


def obsidian_uri(vault: Path, path: str) -> str:
    """By absolute path, which also works for a folder inside a vault, and for two vaults of one name."""
    return "obsidian://open?path=" + quote(str(vault / path), safe="", errors="surrogateescape")
