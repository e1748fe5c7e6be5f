"""Where each host keeps its settings."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from sgm.errors import BadInput

HOSTS = ("claude-code", "cursor", "codex", "opencode", "claude-desktop")


class Places(NamedTuple):
    servers: Path
    instructions: Path | None = None
    settings: Path | None = None  # hooks and permissions


def places(host: str, project: Path | None) -> Places:
    """For every project, or for one."""
    if host not in HOSTS:
        raise BadInput(f"there is no host {host!r}; choose from {', '.join(HOSTS)}")
    home = Path.home()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    if host == "claude-code" and project:
        return Places(project / ".mcp.json", project / "CLAUDE.md", project / ".claude/settings.local.json")
    if host == "claude-code":
        moved = os.environ.get("CLAUDE_CONFIG_DIR")
        folder = Path(moved or home / ".claude")
        return Places(Path(moved or home) / ".claude.json", folder / "CLAUDE.md", folder / "settings.json")
    if host == "cursor":
        return Places((project or home) / ".cursor/mcp.json", project / "AGENTS.md" if project else None)
    if host == "codex":
        folder = project / ".codex" if project else Path(os.environ.get("CODEX_HOME") or home / ".codex")
        return Places(folder / "config.toml", (project or folder) / "AGENTS.md")
    if host == "opencode":
        folder = project or config / "opencode"
        commented = folder / "opencode.jsonc"
        return Places(commented if commented.exists() else folder / "opencode.json", folder / "AGENTS.md")
    if project:
        raise BadInput("claude-desktop has no settings for a project; leave out --project")
    roots = {"darwin": home / "Library/Application Support", "win32": Path(os.environ.get("APPDATA") or home)}
    return Places(roots.get(sys.platform, config) / "Claude/claude_desktop_config.json")
