"""API keys, tokens, private keys and passwords."""

import re
from collections.abc import Callable

from garim.detect.formatted.cue import OUTLINE, Cue
from garim.detect.lazy import lazy
from garim.detect.span import Span

# The prefixes of a key, as they stand in an outline, and the whole key.
_KEYS = {
    "sk-": r"sk-(?=[\w-]{0,80}[\dA-Z])[\w-]{16,}",
    "sk_ rk_": r"[sr]k_(?:live_|test_|prod_)?[A-Za-z0-9]{16,}",
    "test_sk_ live_sk_ test_gsk_ live_gsk_": r"(?:test|live)_g?sk_\w{16,}",
    "whsec_": r"whsec_[A-Za-z0-9+/]{16,}=*",
    "akia asia": r"A[KS]IA[A-Z0-9]{16}\b",
    "aiza": r"AIza[\w-]{30,}",
    "ya00.": r"ya29(?:\.\w)?\.[\w-]{20,}",
    "gocspx-": r"GOCSPX-[\w-]{20,}",
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"(?:gh[pousr]|github_pat)_\w{20,}",
    "glpat-": r"glpat-[\w-]{16,}",
    "xox xapp-": r"(?:xox[abeoprs]|xapp)-[\w-]{10,}",
    "hooks.slack.com": r"hooks\.slack\.com/services/[\w/]{20,}",
    "hf_ npm_ gsk_ shpat_ dop_v0_ ntn_": r"(?:hf|npm|gsk|shpat|dop_v1|ntn)_[A-Za-z0-9]{30,}",
    "pypi- xai- pplx-": r"(?:pypi|xai|pplx)-(?=[a-z-]{0,20}[\dA-Z])[\w-]{40,}",
    "sg.": r"SG\.[\w-]{16,64}\.[\w-]{16,}",
    "eyj": r"eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]+){0,3}",
}
_KEY = {prefix.encode(): key for prefixes, key in _KEYS.items() for prefix in prefixes.split()}
_INSIDE_A_WORD = lazy(r"(?<=[\w-])(?<!\\[nt])", re.ASCII)

_PEM_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_LINE_BREAK = r"(?:[ \t\r\n]|\\[rn])"
_PEM_HEADER = (
    rf"{_LINE_BREAK}+(?:Proc-Type|DEK-Info|Version|Comment): [ -,.-\[\]-~]*(?:-[!-,.-\[\]-~]+)*"
)
_PEM_BODY = r"[A-Za-z0-9+/=.>\"'\\ \t\r\n]"
# A key that was cut short ends where its base64 lines do.
_PRIVATE_KEY = lazy(
    rf"-----BEGIN {_PEM_LABEL}(?:{_PEM_HEADER})*+(?:{_PEM_BODY}*+-----END {_PEM_LABEL}"
    rf"|(?:{_LINE_BREAK}*+[A-Za-z0-9+/=]{{16,}}+)++(?:{_LINE_BREAK}++[A-Za-z0-9+/]*+=++)?)"
)

# A password may hold any sign, even / and @; a port followed by a path is not one.
_URL_PASSWORD = lazy(
    r"[\w.%+@-]{0,128}:(?!\d{1,5}(?:[/?#,]|$))((?:(?!://)[!#-&(-;=?-~]){1,256})@[\w\[]", re.ASCII
)

_PASSWORD_NAMES = (
    "password", "passwd", "passphrase", "passcode", "pwd", "_pass", "pw",
    "비밀번호", "비밀 번호", "비번", "패스워드", "암호",
)  # fmt: skip
_CREDENTIAL_NAMES = (
    "secret",
    "token",
    "key",
    "인증키",
    "비밀키",
    "토큰",
    "시크릿",
    "api 키",
    "api키",
)
_NAME_END = r"(?:[_-]?(?:key|token|hash))?(?:\\?[\"'*]{1,2})? {0,8}"
_SIGN = r"[:=]>?|is:? |[은는가를]:?"
_QUOTE = r"\\?[\"'`]"
_BARE = r"[!#-&(-+\--:<-\[\]-_a-~]"
_QUOTED = r"[ !#-&(-\[\]-_a-~]"
_ASSIGNED = lazy(
    rf"{_NAME_END}(?P<sign>{_SIGN}|(?<= )) {{0,8}}(?:{_QUOTE}(?P<quoted>"
    rf"(?! ){_QUOTED}{{3,256}}){_QUOTE}"
    rf"|(?P<bare>(?:(?!&\w{{1,32}}=){_BARE}){{4,1024}}+))",
    re.IGNORECASE | re.ASCII,
)
_BEARER = lazy(r" {1,4}((?=[\w.~+/-]{0,64}[\d=])[\w.~+/-]{15,}[\w~+/-]=*)", re.ASCII)
_CARD_CODE = lazy(r"2?(?: ?번호| ?코드)?[은는]?[ :=\"]{1,4}(\d{3,4})(?![-\d])")
_PLACEHOLDER = lazy(
    r"[*x.#-]+$|\$[{(]|\$[a-z_]+$|[<{\[(]|%[s(]|/\w+/|https?:|\d{4}[-.]\d\d[-.]\d\d|your[_-]"
    r"|(?:none|null|true|false|string|required|optional|undefined|redacted|password)\W*$"
    r"|[a-z_][\w.]*[(\[](?:.*[)\]])?$|(?:os|self|env|process|config|settings|request)\.",
    re.IGNORECASE,
)
_API = lazy(
    r"(?:api|access|account|service|private|secret|auth|app|license)[ _-]?\Z", re.IGNORECASE
)
_PLAIN_WORDS = lazy(r"[A-Za-z]+(?:[-/.][A-Za-z]+)*[!?:]?|\d+-\d+|\d+-[a-z]+")


def url_password(text: str, at: int) -> list[Span]:
    """Return the password, if the at sign at `at` is part of `scheme://user:password@host`."""
    scheme = text.rfind("://", at - 390 if at > 390 else 0, at)
    match = _URL_PASSWORD.match(text, scheme + 3) if scheme >= 0 else None
    if not match or not match.start(1) <= at <= match.end(1):
        return []
    return [] if match[1].startswith(("${", "{", "***")) else [Span(*match.span(1), "secret")]


def _key(text: str, start: int, end: int) -> list[Span]:
    if _INSIDE_A_WORD.match(text, start):
        return []
    key = re.compile(_KEY[text[start:end].encode().translate(OUTLINE)], re.ASCII).match(text, start)
    return [Span(start, key.end(), "secret")] if key else []


def _private_key(text: str, start: int, end: int) -> list[Span]:
    key = _PRIVATE_KEY.match(text, start)
    return [Span(start, key.end(), "secret")] if key else []


def _bearer(text: str, start: int, end: int) -> list[Span]:
    match = _BEARER.match(text, end)
    return [Span(*match.span(1), "secret")] if match else []


def _card_code(text: str, start: int, end: int) -> list[Span]:
    match = _CARD_CODE.match(text, end)
    return [Span(*match.span(1), "secret")] if match else []


def _assigned(text: str, end: int, is_secret: Callable[[str, bool], bool]) -> list[Span]:
    """Return the value after a name. `is_secret` is told whether `=` or quotes mark it as one."""
    match = _ASSIGNED.match(text, end)
    if not match:
        return []
    group = "quoted" if match["quoted"] else "bare"
    value = match["quoted"] or match["bare"].rstrip(".)]}")
    marked = match["sign"] == "=" or bool(match["quoted"] and match["sign"])
    marked = marked or (match["sign"] == ":" and not value.istitle())
    if len(value) < 3 or _PLACEHOLDER.match(match[group]) or not is_secret(value, marked):
        return []
    return [Span(match.start(group), match.start(group) + len(value), "secret")]


def _password(text: str, start: int, end: int) -> list[Span]:
    return _assigned(text, end, lambda value, marked: marked or not _PLAIN_WORDS.fullmatch(value))


def _credential(text: str, start: int, end: int) -> list[Span]:
    everyday = text[start:end].lower() == "key" and not _API.search(text, max(0, start - 12), start)
    return _assigned(
        text,
        end,
        lambda value, marked: _looks_generated(value, 8 if marked and not everyday else 20),
    )


def _looks_generated(value: str, shortest: int) -> bool:
    """`token` and `key` are everyday words, so the value has to speak too."""
    mixed = any(map(str.isdigit, value)) or sum(map(str.isupper, value)) * 4 > len(value) > 24
    return len(value) >= shortest and mixed and " " not in value and any(map(str.isalpha, value))


CUES = (
    Cue([prefix.decode() for prefix in _KEY], _key),
    Cue(["-----begin "], _private_key),
    Cue(_PASSWORD_NAMES, _password),
    Cue(_CREDENTIAL_NAMES, _credential),
    Cue(["bearer", ": basic"], _bearer),
    Cue(["cvc", "cvv"], _card_code),
)

FORMS = (
    rf"-----BEGIN {_PEM_LABEL}(?:{_PEM_HEADER})*{_PEM_BODY}*-----END {_PEM_LABEL}",
    rf"(?:{'|'.join(_PASSWORD_NAMES + _CREDENTIAL_NAMES)}){_NAME_END}(?:{_SIGN})? {{0,8}}"
    rf"(?:{_QUOTE}{_QUOTED}*\\?|[!-~]*)",
    r"(?:bearer|basic) {1,4}[!-~]*",
    r"cv[cv]2?(?: ?번호| ?코드)?[은는]?[ :=\"]{1,4}\d{3,4}",
    r"://[!-~]*",
)
