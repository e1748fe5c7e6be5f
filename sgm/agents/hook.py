"""`sgm-hook`. Exit code 2 would loop the agent or erase a prompt, so it exits 0 whatever happens."""

import _thread
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

USAGE = """Usage: sgm-hook stop|session-start|prompt [--vault DIR]

  Claude Code hooks. Each reads the event's JSON on stdin, and always exits 0.
  sgm init claude-code installs them, and sgm doctor shows their failures.

  stop           Record the turns of this session in the ledger.
  session-start  Say where we left off in this project.
  prompt         Add the notes that answer the prompt, when confidence is high.

Example:
  echo '{"cwd": "."}' | sgm-hook session-start
"""
DEADLINES = {"stop": 8.0, "session-start": 4.0, "prompt": 4.0}
_INPUT_DEADLINE = 2.0


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    name = arguments[0] if arguments else "sgm-hook"
    try:
        output = USAGE if {"-h", "--help"} & set(arguments) else _run(name, arguments[1:])
        if output:
            os.write(1, output.encode())
    except BaseException as error:  # noqa: BLE001
        _leave(name, f"{type(error).__name__}: {error}")
    os._exit(0)


def stop() -> None:
    main(["stop", *sys.argv[1:]])


def _run(name: str, flags: list[str]) -> str:
    if name not in DEADLINES or (flags and (flags[0] != "--vault" or len(flags) != 2)):
        raise ValueError(f"unknown arguments {[name, *flags]}; run sgm init claude-code again")
    has_input: list[bool] = []
    _thread.start_new_thread(_keep_time, (name, has_input))
    event = _read_event()
    has_input.append(True)
    if name == "stop":
        _record(event)
        return ""
    from sgm.agents import context

    if name == "prompt":
        return context.for_prompt(event, flags[1] if flags else None)
    return context.for_session_start(event)


def _read_event() -> dict[str, str]:
    """As soon as it is whole: the host may leave stdin open."""
    data = bytearray()
    while True:
        data += (piece := os.read(0, 2**20))
        if not piece or piece.rstrip().endswith(b"}"):
            try:
                event = json.loads(data.decode("utf-8", "replace").lstrip("\ufeff"))
                return {name: value for name, value in event.items() if isinstance(value, str)}
            except ValueError:
                if not piece:
                    raise ValueError("stdin did not hold the event's JSON") from None


def _record(event: dict[str, str]) -> None:
    from sgm.ledger.capture import capture
    from sgm.ledger.project import has_opted_out
    from sgm.ledger.schema import open_ledger

    if has_opted_out(cwd := event.get("cwd", "")):
        return
    transcript = Path(event["transcript_path"]).expanduser()
    is_subagent = event.get("hook_event_name") == "SubagentStop"
    reply = "" if is_subagent else event.get("last_assistant_message", "")
    with open_ledger(patience=3) as db:
        capture(db, transcript, reply, event.get("session_id", ""), cwd)


def _keep_time(name: str, has_input: list[bool]) -> None:
    time.sleep(_INPUT_DEADLINE)
    if has_input:
        time.sleep(DEADLINES[name] - _INPUT_DEADLINE)
    _leave(name, "gave up at its deadline" if has_input else "no whole JSON came on stdin")


def _leave(name: str, failure: str) -> None:
    with suppress(BaseException):
        from sgm.ledger.failures import log_failure

        log_failure(name, failure)
    os._exit(0)


if __name__ == "__main__":
    main()
