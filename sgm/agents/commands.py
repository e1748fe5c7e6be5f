"""The commands that a host is told to run, and how to know them again."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

_MODULES = {"sgm": "sgm", "sgm-hook": "sgm.agents.hook"}
_PLACES = ("SGM_HOME", "SGM_CACHE", "BRAIN_INDEX_DIR", "TURNSTATE_DB", "HF_HOME")


def program(name: str) -> list[str]:
    """This very installation, by absolute path: a host's PATH is not the terminal's."""
    script = shutil.which(name, path=sysconfig.get_path("scripts"))
    return [Path(script).as_posix()] if script else [Path(sys.executable).as_posix(), "-m", _MODULES[name]]


def environment() -> dict[str, str]:
    """Where the user has moved sgm's state, the host must be told."""
    return {
        name: str(Path(os.environ[name]).expanduser().absolute()) for name in _PLACES if os.environ.get(name)
    }


def hook_command(*arguments: str) -> str:
    assignments = [f"{name}={shlex.quote(value)}" for name, value in environment().items()]
    return " ".join([*assignments, shlex.join([*program("sgm-hook"), *arguments])])


def parse_hook(handler: object) -> tuple[dict[str, str], list[str]] | None:
    """The environment and the words of a handler that runs one of our hooks and nothing else."""
    if not isinstance(handler, dict):
        return None
    try:
        words = (
            [handler["command"], *handler["args"]] if "args" in handler else shlex.split(handler["command"])
        )
        variables = {}
        while words and (assignment := re.fullmatch(r"([A-Z_]+)=(.*)", words[0], re.S)):
            variables[assignment[1]], words = assignment[2], words[1:]
        is_module = words[1:3] == ["-m", _MODULES["sgm-hook"]]
        is_ours = Path(words[0]).stem in ("sgm-hook", "sgm-turnstate-hook") or is_module
    except (KeyError, IndexError, TypeError, ValueError, AttributeError):
        return None
    return (variables, words) if is_ours and not {"&&", "||", ";", "|"} & set(words) else None
