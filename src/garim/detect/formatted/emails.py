"""E-mail addresses, plain or written round a filter (`골뱅이`, `[at]`, `닷컴`)."""

import re

from garim.detect.formatted.cue import Cue
from garim.detect.formatted.secrets import url_password
from garim.detect.lazy import lazy
from garim.detect.span import Span, new_span

LETTERS = "A-Za-z0-9À-ÖØ-öø-ɏͰ-ӿḀ-ỿ"
AT = r"(?: ?(?:@|[\[({<] ?(?:at|골뱅이) ?[\])}>]|골뱅이|앳|%40) ?| at )"
DOT = r"(?: ?(?:[\[({<] ?(?:dot|\.) ?[\])}>]|닷|쩜|점) ?| dot | \. |\.)"
KOREAN_WORDS = {
    "네이버": "naver", "지메일": "gmail", "쥐메일": "gmail", "다음": "daum", "한메일": "hanmail",
    "카카오": "kakao", "네이트": "nate", "핫메일": "hotmail", "야후": "yahoo", "아웃룩": "outlook",
    "컴": "com", "넷": "net", "씨오": "co", "케이알": "kr", "오알지": "org",
}  # fmt: skip
_SAID = "|".join(KOREAN_WORDS)
_JOINER = rf"(?:{DOT}| ?언더바 ?)"
_KOREAN_LABEL = r"메일(?: ?주소)?(?:[은는]| ?:) ?"

_NAME = f"(?:[{LETTERS}][{LETTERS}_-]{{0,62}}|{_SAID})"
_TOP = "(?!(?:png|jpe?g|gif|svg|webp)(?![a-z]))(?:[A-Za-z]{2,24}+|컴|넷|씨오|케이알|오알지|한국)"
_PROVIDER = "naver|gmail|daum|hanmail|kakao|nate|hotmail|yahoo|outlook|네이버|지메일|한메일|네이트"
_PLAIN_DOMAIN = lazy(
    r"(?:[A-Za-z0-9-]{1,63}+\.){1,8}(?:com|net|kr|org|edu|io)(?![-A-Za-z0-9_]| ?[.\[({<닷쩜점d])"
)
_DOMAIN = lazy(
    rf"{AT}(?:(?:{_NAME}{DOT}){{1,8}}{_TOP}|(?:{_PROVIDER})(?![a-z])"
    r"|(?<=@)[가-힣a-z0-9-]{1,20}\.(?:한국|(?:co\.|or\.)?kr|com|net))",
    re.IGNORECASE,
)
# These two read backwards from the at sign.
_PLAIN_LOCAL = lazy(r"([A-Za-z0-9._-]++)(?<![.-])(?:[\n\0<\"]|[(:][가-힣]| (?![닷쩜점바\])]|tod ))")
_SPOKEN_LOCAL = lazy(
    rf"(?:[{LETTERS}._%+*-]{{1,64}}+(?: tod | ?[\])]tod[\[(] ?| ?[닷쩜점] ?| ?바더언 ?)){{0,3}}"
    rf"[{LETTERS}._%+'*-]{{0,127}}[{LETTERS}_]",
    re.IGNORECASE,
)
_KOREAN_LOCAL = lazy(rf"{_KOREAN_LABEL}([가-힣]{{1,12}})\Z")
_USUAL_LOCAL = 32
_REACH = 340


def _at_sign(text: str, start: int, end: int) -> list[Span]:
    """Most addresses are plain, and stand where no URL can be. The rest take the long way."""
    before = text[start - _USUAL_LOCAL : start] if start >= _USUAL_LOCAL else f"\n{text[:start]}"
    if (local := _PLAIN_LOCAL.match(before[::-1])) and (domain := _PLAIN_DOMAIN.match(text, end)):
        return [new_span((start - len(local[1]), domain.end(), "email"))]
    return url_password(text, start) or _disguised(text, start, end)


def _disguised(text: str, start: int, end: int) -> list[Span]:
    if text[start - 1 : start] == " ":
        start -= 1
    domain = _DOMAIN.match(text, start)
    if not domain:
        return []
    if domain[0].startswith(" @") and not re.search(r"(?i)\.(?:com|net|org|kr)$| @ ", domain[0]):
        return []  # "thanks @john.doe" is a mention.
    if local := _SPOKEN_LOCAL.match(text[max(0, start - _REACH) : start][::-1]):
        return [Span(start - local.end(), domain.end(), "email")]
    if korean := _KOREAN_LOCAL.search(text, max(0, start - 24), start):
        return [Span(korean.start(1), domain.end(), "email")]
    return []


def _in_words(text: str, start: int, end: int) -> list[Span]:
    """`min at example dot com`. A plain "at" is too common to be the cue, so the domain is."""
    first = max(0, start - 80)
    at = max(text.rfind(" at ", first, end), text.rfind(" AT ", first, end))
    return [span for span in _disguised(text, at, end) if span.end >= end] if at > 0 else []


CUES = (
    Cue(["@"], _at_sign),
    Cue(["[at]", "(at)", "{at}", "<at>", "[ at ]", "( at )", "%00"], _disguised),
    Cue(["골뱅이", "[골뱅이", "(골뱅이", "앳"], _disguised),
    Cue([" dot ", "[dot]", "(dot)", " at gmail.com", " at naver.com"], _in_words),
)

_LOCAL_FORM = rf"(?:[{LETTERS}_](?:[!-~{LETTERS}]|{_JOINER})*|{_KOREAN_LABEL}[가-힣]+)"
FORMS = (
    rf"{_LOCAL_FORM}{AT}(?:[{LETTERS}_-]|{DOT}|{_SAID}|한국)*",
    rf"{_LOCAL_FORM} ?@[가-힣a-z0-9-]+\.(?:한국|[a-z.]*)",
)
