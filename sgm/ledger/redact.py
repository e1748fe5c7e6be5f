"""Taking secrets out of text, before it is written anywhere."""

import re

REDACTED = "[redacted]"
_VALUE = r"""(?P<secret>"[^"\n]{1,500}"|'[^'\n]{1,500}'|`[^`\n]{1,500}`|[^\s"'`]{1,2000})"""
_NAMES = r"pass(?:word|wd|phrase|wort)?|pwd|secret|token|credentials?|"
_NAMES += r"(?:api|access|secret|private|account)[-_ ]?key|_key"
_ASSIGNMENT = (
    rf"(?i)(?:(?<![a-z])|(?<=[a-z])(?-i:(?=[A-Z_]))|(?<=pg))(?:{_NAMES}|пароль)"
    r"(?:_(?:key|base|prod|dev|test|\d)|(?-i:(?:_[A-Z0-9]{1,12}){1,2}))?"  # SECRET_KEY_BASE, PASSWORD_STAGING
    r"""\\?["'*`]{0,2}\]?(?:: ?(?:str|string)(?= ?=))?"""  # closing quotes, and a type
    r"[ \t]{0,20}(?:=>|:=|[:=](?![=:]))\**(?:[ \t]{0,20}|\n[ \t]{1,20}(?=\S+(?<!:)(?:\n|$)))\\?"
)
_COMMAND_THEN_SECRET = (
    r"(?i)(?:redis-cli\b[^\n|;]{0,200}? -a|identified by|configure set \w{0,30}(?:key|token)) +"
)

# Each rule has words of which the text must hold one. Compiling every pattern would double a hook's time.
_RULES = (
    (
        "private key",
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z0-9 ]{1,60}-----|\Z)",
    ),
    ("://", r"://[^\s/:@]{0,200}:(?!\d+(?:[/?#]|\s|$))(?P<secret>[^\s]{1,300})@(?=[\w\[])"),
    ("://", r"://(?P<secret>[\w-]{20,300})@"),
    ("sk-|sk_|rk_|whsec_", r"\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,})"),
    (
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-",
        r"\b(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,})",
    ),
    ("akia|asia|aiza|ya29.", r"\b(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,})"),
    ("xox|xapp-", r"\b(?:xox[a-z]|xapp)-[\w-]{10,}"),
    (
        "hf_|npm_|pypi-|gsk_|sgm_|xai-|dop_v1_|sg.",
        r"\b(?:(?:hf|npm|gsk|dop_v1)_[A-Za-z0-9]{24,}|(?:pypi-|xai-|sgm_)[\w-]{40,}|SG\.[\w-]{16,}\.[\w-]{16,})",
    ),
    ("hooks.slack|webhooks/", r"(?:hooks\.slack\.com/services/|/api/webhooks/)(?P<secret>[\w/-]{16,})"),
    (":aa", r"(?<!\d)\d{8,10}:AA[\w-]{30,}"),
    ("eyj", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
    ("bearer ", r"(?i)\bbearer +(?P<secret>(?=[a-z]*[^a-z\s])[\w.~+/=-]{12,}|[\w.~+/=-]{20,})"),
    (
        "authorization|cookie:",
        r"""(?i)(?:authorization["']?: *["']?(?:basic |token |bearer )?|cookie: *)(?P<secret>[^\s"']{8,})""",
    ),
    (
        "curl|sshpass|mysql|login",
        r"(?:\b(?:sshpass|mysql\w*|docker login)\b[^\n|;]{0,200}? -p ?|(?: -u|--user) +['\"]?[^\s:]{1,100}:)"
        + _VALUE,
    ),
    ("age-secret-key", r"AGE-SECRET-KEY-1\w+"),
    ("cookie:", r"""(?i)cookie: *(?P<secret>[^\s=]{1,100}=[^\n"']+)"""),
    ("key=|sig=|signature=", r"(?i)[?&](?:key|sig|[\w-]{0,20}signature)=(?P<secret>[^\s&\"']{8,})"),
    ("redis-cli|identified by|configure set", _COMMAND_THEN_SECRET + _VALUE),
    ('"auth"|key-data', r'(?:"auth"|key-data): *' + _VALUE),
    ("</", rf"(?i)<[\w-]{{0,30}}?(?:{_NAMES})>(?P<secret>[^<\n]{{1,500}})</"),
    ("value:", rf"(?i)name: *[\"']?[\w-]{{0,40}}?(?:{_NAMES})[\"']?\s{{1,40}}value: *{_VALUE}"),
    # A password on a line of its own may have spaces in it.
    ("password:|passphrase:", r"(?im)^[ \t-]{0,20}pass(?:word|phrase): +(?P<secret>\w[^\n=]{0,200})$"),
    ("pass|pwd|secret|token|key|credential|пароль", _ASSIGNMENT + _VALUE),
    ("--", rf"(?i)--[\w-]{{0,30}}?(?:{_NAMES}) +(?!-){_VALUE}"),
    # In prose, only a word that looks like no word is taken.
    (
        "pass|secret|token|key",
        rf"""(?i)\b(?:{_NAMES})(?:(?: [^\s]{{1,30}}){{0,4}}? (?:is|was|to):?)? """
        rf"""(?=["'`]|[^\s]{{0,100}}[0-9!@#$%^&*][^\s]|[^\s]{{5,100}}[0-9])(?=[^\s]{{6}}){_VALUE}""",
    ),
    (
        "password|passphrase",
        r"(?i)\bpass(?:word|phrase) is "
        r"(?!(?:not|too|in|now|still|the|an?|wrong|correct|empty|missing|\w+ed|\w*valid)\b)" + _VALUE,
    ),
)
_HINTS = {hint for hints, _ in _RULES for hint in hints.split("|")}
_HARMLESS = re.compile(
    r"(?i)[\"']?(?:true|false|null|none|str|string|\d{1,3}|\$\{?\w+\}?|\[redacted\])[\"']?[,;.)]?"
)


def redact(text: str) -> str:
    lowered = text.lower()
    if present := {hint for hint in _HINTS if hint in lowered}:
        for hints, pattern in _RULES:
            if not present.isdisjoint(hints.split("|")):
                text = re.sub(pattern, _replacement, text)
    return text


def _replacement(match: re.Match[str]) -> str:
    if "secret" not in match.re.groupindex:
        return REDACTED
    if _HARMLESS.fullmatch(match["secret"]):
        return match[0]
    start, end = match.span("secret")
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


def safe(text: str, longest: int) -> str:
    """Fit to store: redacted before it is cut, so that no half of a secret is left."""
    text = text[: longest + 10_000].encode("utf-8", "replace").decode().replace("\0", " ")
    text = redact(text).strip()
    return text if len(text) <= longest else text[:longest] + "…"
