"""Notes that have been moved to where the user's rules exclude them."""

import os
from contextlib import suppress
from pathlib import Path

from sgm.errors import Unparsable
from sgm.language.words import well_formed
from sgm.source import digest
from sgm.vault.folder import Folder
from sgm.vault.ignore import Rules, is_hidden


def excluded_copies(folder: Folder, digests: dict[str, str]) -> dict[str, str]:
    """Where these notes now lie, unchanged and under the same name, if that place is excluded."""
    rules = Rules(folder.root)
    if not rules.are_the_users:
        return {}
    wanted = {os.path.basename(path) for path in digests}
    by_digest = {held: path for path, held in digests.items()}
    found = {}
    for parent, folders, names in os.walk(folder.root):
        folders[:] = [name for name in folders if not is_hidden(name) and name != "node_modules"]
        for name in wanted.intersection(names):
            file = Path(parent, name)
            path = file.relative_to(folder.root).as_posix()
            is_excluded = path not in digests and rules.leaves_out(path)
            if is_excluded and well_formed(path) == path and file.is_file():
                with suppress(OSError, Unparsable, KeyError):
                    found[by_digest[digest(folder.read(path).data)]] = path
    return found
