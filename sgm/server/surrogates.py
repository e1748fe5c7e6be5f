"""The MCP library drops a request with a lone surrogate in it, and leaves the client waiting."""

import re

# An escaped backslash, a surrogate pair, or (captured) half of a pair.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.I)


def without_lone_surrogates(message: bytes) -> bytes:
    text = message.decode("utf-8", "replace")
    return _ESCAPE.sub(lambda match: "\ufffd" if match[1] else match[0], text).encode()
