#!/bin/sh
# The plugin's way to sgm, which is installed apart from it. A hook exits 0 even where it is not.
PATH="$PATH:$HOME/.local/bin"

if [ "$1" = mcp ]; then
    exec sgm-mcp
elif [ "$1" = prompt ] && [ "$SGM_PROMPT_HOOK" != 1 ]; then
    exit 0
elif command -v sgm-hook >/dev/null 2>&1; then
    sgm-hook "$1"
elif [ "$1" = session-start ]; then
    data="${CLAUDE_PLUGIN_DATA:-$HOME/.claude/plugins/data/sgm}"
    if [ ! -e "$data/told" ] && mkdir -p "$data" 2>/dev/null && touch "$data/told" 2>/dev/null; then
        echo '{"systemMessage": "The sgm plugin needs the sgm program. In a clone of its repository run: pipx install . && sgm index YOUR_VAULT"}'
    fi
fi
exit 0
