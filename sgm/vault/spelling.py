"""Names on disk, where case may or may not matter."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sgm.language.words import name_key

NamesIn = Callable[[Path], list[str]]


def is_spelled_so(root: Path, path: str, names_in: NamesIn = os.listdir) -> bool:
    """A case-insensitive disk still opens a renamed file under its old name."""
    file = root
    for part in path.split("/"):
        other = part.swapcase()
        if other != part and (file / other).exists() and part not in names_in(file):
            return False
        file /= part
    return True


def folder_as_spelled(root: Path, folder: str) -> str:
    """A folder's name as it is on disk, in whatever case it was typed. An exact match wins."""
    parts: list[str] = []
    is_inside = True  # until a symbolic link, behind which nothing is looked at
    for part in folder.split("/"):
        parent, found = root.joinpath(*parts), part
        with suppress(OSError):
            if is_inside and not ((parent / part).is_dir() and is_spelled_so(parent, part)):
                alike = (name for name in os.listdir(parent) if name_key(name) == name_key(part))
                found = min((name for name in alike if (parent / name).is_dir()), default=part)
            is_inside = is_inside and not (parent / found).is_symlink()
        parts.append(found)
    return "/".join(parts)
