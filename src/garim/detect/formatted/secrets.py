"""API keys, tokens, private keys and passwords."""

import re

from garim.detect.formatted.cue import Cue
from garim.detect.span import Span

# A key's prefix, as it stands in an outline, and the whole key.
_KEYS = {
    "sk-": r"sk-(?=[\w-]{0,80}[\dA-Z])[\w-]{16,}",
    "sk_ rk_": r"[sr]k_(?:live_|test_|prod_)?[A-Za-z0-9]{16,}",
    "whsec_": r"whsec_[\w+/=]{16,}",
    "akia asia": r"A[KS]IA[A-Z0-9]{16}\b",
    "aiza": r"AIza[\w-]{30,}",
    "ya00.": r"ya29\.[\w.-]{20,}[\w-]",
    "gocspx-": r"GOCSPX-[\w-]{20,}",
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"(?:gh[pousr]|github_pat)_\w{20,}",
    "glpat-": r"glpat-[\w-]{16,}",
    "xox xapp-": r"(?:xox[abeoprs]|xapp)-[\w-]{10,}",
    "hooks.slack.com": r"hooks\.slack\.com/services/[\w/]{20,}",
    "hf_ npm_ gsk_ shpat_ dop_v0_": r"(?:hf|npm|gsk|shpat|dop_v1)_[A-Za-z0-9]{30,}",
    "pypi- xai- pplx-": r"(?:pypi|xai|pplx)-(?=[a-z-]{0,20}[\dA-Z])[\w-]{40,}",
    "sg.": r"SG\.[\w-]{16,64}\.[\w-]{16,}",
    "eyj": r"eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]+){0,3}",
}
_KEY = {
    prefix: rf"(?<![\w-])(?:{pattern})"
    for prefixes, pattern in _KEYS.items()
    for prefix in prefixes.split()
}
_PEM_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_LINE_BREAK = r"(?:\s|\\[rn])"
# A key that was cut short ends where its base64 lines do.
PRIVATE_KEY = re.compile(
    rf"-----BEGIN {_PEM_LABEL}(?:{_LINE_BREAK}++(?:Proc-Type|DEK-Info|Version|Comment): [ -\[\]-~]*+)*+"
    rf"(?:(?:{_LINE_BREAK}|[A-Za-z0-9+/=.>\"'\\])*+-----END {_PEM_LABEL}"
    rf"|(?:{_LINE_BREAK}*+[A-Za-z0-9+/=]{{16,}}+)++(?:{_LINE_BREAK}++[A-Za-z0-9+/]*+=++)?)",
    re.A,
)
_URL_PASSWORD = re.compile(r"[^\s/:@\0]{0,128}:([^\s/\0\"'<>]{1,256})@[\w\[]", re.A)
_VALUE = r"[!#-&(-+\--:<-\[\]-_a-~]"
_ASSIGNED = re.compile(
    r"(?:[_-]?(?:key|token|hash))?(?:\\?[\"'*]{1,2})? {0,8}(?P<sign>[:=]>?|(?<= )is:?|[은는가]|(?<= )) {0,8}"
    rf"(?:\\?[\"'`](?P<quoted>[!#-&(-\[\]-_a-~][ !#-&(-\[\]-_a-~]{{2,255}})\\?[\"'`]|(?P<bare>(?:(?!&\w+=){_VALUE}){{4,}}+))",
    re.I | re.A,
)
_BEARER = re.compile(r" {1,4}((?=[\w.~+/-]{0,64}[\d=])[\w.~+/-]{16,}+=*)", re.A)
_PLACEHOLDER = re.compile(
    r"[*xX.#-]+$|[$%<{\[(]|(?:none|null|true|false|string|required|optional|undefined|redacted)$|your[_-]"
    r"|[a-z_][\w.]*[(\[].*[)\](]$|(?:os|self|env|process|config|settings|request)\.|https?:|\d{4}[-.]\d\d[-.]\d\d",
    re.I,
)
_SHAPE = str.maketrans("123456789", "000000000")


def _key(text: str, start: int, end: int) -> Span | None:
    key = re.compile(_KEY[text[start:end].lower().translate(_SHAPE)], re.A).match(text, start)
    return Span(start, key.end(), "secret") if key else None


def _private_key(text: str, start: int, end: int) -> Span | None:
    key = PRIVATE_KEY.match(text, start)
    return Span(start, key.end(), "secret") if key else None


def _url_password(text: str, start: int, end: int) -> Span | None:
    match = _URL_PASSWORD.match(text, end)
    return (
        Span(*match.span(1), "secret")
        if match and not match[1].startswith(("${", "{", "***"))
        else None
    )


def _assigned(text: str, end: int) -> tuple[Span, str, bool] | None:
    """Return the value after a name, and whether `=` or quotes mark it as a value."""
    match = _ASSIGNED.match(text, end)
    if not match:
        return None
    group = "quoted" if match["quoted"] else "bare"
    value = match[group] if match["quoted"] else match[group].rstrip(".)]}")
    if len(value) < 4 or _PLACEHOLDER.match(match[group]):
        return None
    marked = match["sign"] == "=" or (group == "quoted" and match["sign"] != "")
    return (
        Span(match.start(group), match.start(group) + len(value), "secret"),
        value,
        marked or match["sign"] == ":" and not value.istitle(),
    )


def _password(text: str, start: int, end: int) -> Span | None:
    found = _assigned(text, end)
    if not found:
        return None
    span, value, marked = found
    return (
        span
        if marked or not value.replace("-", "").replace("/", "").rstrip("!?:").isalpha()
        else None
    )


def _credential(text: str, start: int, end: int) -> Span | None:
    """ "Token" and "secret" are everyday words, so the value has to look generated."""
    found = _assigned(text, end)
    if not found:
        return None
    span, value, marked = found
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return span if " " not in value and mixed and len(value) >= (8 if marked else 16) else None


def _bearer(text: str, start: int, end: int) -> Span | None:
    match = _BEARER.match(text, end)
    return Span(*match.span(1), "secret") if match else None


CUES = (
    Cue(_KEY, _key),
    Cue(["-----begin "], _private_key),
    Cue(["://"], _url_password),
    Cue(
        [
            "password",
            "passwd",
            "passphrase",
            "passcode",
            "pwd",
            "_pass",
            " pw",
            "/pw",
            "_pw",
            "비밀번호",
            "비번",
            "패스워드",
            "암호",
        ],
        _password,
    ),
    Cue(
        [
            "secret",
            "token",
            "_key",
            "-key",
            " key",
            "apikey",
            "accesskey",
            "accountkey",
            "servicekey",
            "인증키",
            "토큰",
            "시크릿",
        ],
        _credential,
    ),
    Cue(["bearer", ": basic"], _bearer),
)
