"""A readable file name that is safe on every system, and in a link."""

import re
from collections.abc import Iterator
from itertools import count

from sgm.errors import BadInput
from sgm.scope import vault_path
from sgm.vault.inline import readable

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*#^\[\]%`\u202a-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_WORDS = 8
_BYTES = 120


def check_folder(folder: str) -> str:
    for part in (path := vault_path(folder)).split("/") if folder else ():
        if re.search(r'[\x00-\x1f<>:"|?*]|[. ]$', part) or _DEVICE.match(part) or len(part.encode()) > 200:
            raise BadInput(f"{part[:80]!r} is not a folder name that every system accepts; choose another")
    return path if folder else ""


def file_names(title: str | None, text: str, mark: str) -> Iterator[str]:
    """The best name, and then numbered ones."""
    if title:
        vault_path(title)
    opening = " ".join(readable(text.strip().partition("\n")[0][:500]).split()[:_WORDS])
    name = " ".join(_UNSAFE.sub(" ", title or opening).split())
    name = name.encode()[:_BYTES].decode(errors="ignore").strip(" .,;-~") or "Note"
    if _DEVICE.match(name):
        name = f"Note {name}"
    yield f"{name}{mark}.md"
    yield from (f"{name}{mark} {number}.md" for number in count(2))
