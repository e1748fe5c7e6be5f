"""Telling a person's words from the rest, and finding the decisions in a turn."""

import re

CONTEXT_TAG = "sgm-context"  # around what our own hooks add
_INJECTED = (
    f"{CONTEXT_TAG}|system-reminder|local-command-[a-z]+|command-message|command-contents|bash-(?:input|stdout|stderr)"
    "|task-notification|teammate-message|ide_[a-z_]+|session-start-hook|user-prompt-submit-hook|tick|goal"
)
_MACHINE_OPENINGS = (
    "<system-reminder>",
    "<task-notification>",
    "<teammate-message ",
    "<local-command-",
    "[Request interrupted by user",
    "Stop hook feedback:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
)
_HINTS = (
    "decid",
    "decision",
    "chos",
    "going with",
    "go with",
    "settled",
    "agreed",
    "opted",
    "ll use",
    "s use",
    "реш",
)
_DECIDED = (
    r"(?i)\b(?:decided|decision\W{0,3}:|decision (?:is|was)|chose|chosen|going with|go with|settled on"
    r"|agreed (?:to|on|that)|opted|(?:will|['’]ll|let['’]s) use|решили?|решение:)"
)
_UNDECIDED = (
    r"(?i)(?:\b(?:not|never|no|nobody|nothing|without|if|whether|once|until|before|should|could|might|be|не)"
)
_UNDECIDED += r"|n['’]t)\b(?: \S+){0,3} $"


def typed_text(block: str) -> str:
    """What a person typed in one block of a user record. A slash command keeps its arguments."""
    if "<" in block:
        block = _without_injected(block)
        if command := re.match(r"\s*<command-name>([^<]*)</command-name>", block):
            arguments = re.search(r"(?s)<command-args>(.*)</command-args>", block)
            block = f"/{command[1].strip().lstrip('/')} {arguments[1] if arguments else ''}"
    block = block.strip()
    return "" if block.startswith(_MACHINE_OPENINGS) else block


def _without_injected(block: str) -> str:
    kept, at, unclosed = [], 0, set()
    for opening in re.finditer(rf"<({_INJECTED})(?:\s[^<>]{{0,500}})?>", block):
        closing = f"</{opening[1]}>"
        if opening.start() < at or closing in unclosed:
            continue
        if (end := block.find(closing, opening.end())) < 0:
            unclosed.add(closing)  # or each of its openings would search to the end again
        else:
            kept.append(block[at : opening.start()])
            at = end + len(closing)
    return "".join([*kept, block[at:]])


def decisions(text: str) -> list[str]:
    """Sentences that state a decision. "We decided not to" is one; "we have not decided" is not."""
    if not any(hint in text.lower() for hint in _HINTS):
        return []
    found = []
    for sentence in re.split(r"\n|(?<=[.!?]) +", "\n".join(text.split("```")[::2])):
        cue = re.search(_DECIDED, sentence)
        if (
            cue
            and not sentence.rstrip().endswith("?")
            and not re.search(_UNDECIDED, sentence[: cue.start()][-200:])
        ):
            is_open = re.match(
                r"(?i)\W*(?:none|nothing|pending|tbd|not yet|(?:still )?(?:open|pending))\b",
                sentence[cue.end() :],
            )
            found += [] if is_open else [sentence.strip(" \t-*#>")]
    return found
