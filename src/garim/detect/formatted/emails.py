"""E-mail addresses, plain or written round a filter (`골뱅이`, `[at]`, `닷컴`)."""

import re

from garim.detect.formatted.cue import Cue
from garim.detect.span import Span

LETTERS = "A-Za-z0-9À-ÖØ-öø-ɏͰ-ӿḀ-ỿ"
AT = r"(?: ?(?:@|[\[({<] ?(?:at|골뱅이) ?[\])}>]|골뱅이|앳|%40) ?| at )"
DOT = r"(?: ?(?:[\[({<] ?(?:dot|\.) ?[\])}>]|닷|쩜|점) ?| dot | \. |\.)"
KOREAN_WORDS = {
    "네이버": "naver", "지메일": "gmail", "쥐메일": "gmail", "다음": "daum", "한메일": "hanmail",
    "카카오": "kakao", "네이트": "nate", "핫메일": "hotmail", "야후": "yahoo", "아웃룩": "outlook",
    "컴": "com", "넷": "net", "씨오": "co", "케이알": "kr", "오알지": "org",
}  # fmt: skip

_NAME = f"(?:[{LETTERS}][{LETTERS}_-]{{0,62}}|{'|'.join(KOREAN_WORDS)})"
_TOP = "(?:[A-Za-z]{2,24}|컴|넷|씨오|케이알|오알지|한국)"
_PROVIDER = "naver|gmail|daum|hanmail|kakao|nate|hotmail|yahoo|outlook|네이버|지메일|한메일|네이트"
_PLAIN_DOMAIN = re.compile(
    rf"(?:[{LETTERS}_-]{{1,63}}\.){{1,8}}(?!(?:png|jpe?g|gif|svg|webp)\b)[A-Za-z]{{2,24}}+(?!{DOT}{_TOP})"
)
_DOMAIN = re.compile(
    rf"{AT}(?:(?:{_NAME}{DOT}){{1,8}}(?!png|jpg){_TOP}|(?:{_PROVIDER})(?![a-z])|[가-힣]{{1,20}}\.(?:한국|com|kr))",
    re.I,
)
# These two read backwards from the at sign.
_LOCAL = re.compile(rf"[{LETTERS}._%+'*-]{{0,127}}[{LETTERS}_]")
_SPOKEN_LOCAL = re.compile(
    rf"(?:[{LETTERS}._%+*-]{{1,64}}(?: tod | ?[\])]tod[\[(] ?| ?[닷쩜점] ?| ?바더언 ?)){{0,3}}[{LETTERS}._%+*-]{{0,63}}[{LETTERS}_]",
    re.I,
)
_KOREAN_LOCAL = re.compile(r"(?:메일|mail)[^\n\0]{0,8}?(?<![가-힣])([가-힣]{1,12})\Z", re.I)
_REACH = 300


def _plain(text: str, start: int, end: int) -> Span | None:
    if start and (domain := _PLAIN_DOMAIN.match(text, end)):
        local = _LOCAL.match(text[start - 1 : start - 129 if start > 128 else None : -1])
        if local:
            return Span(start - local.end(), domain.end(), "email")
    return _disguised(text, start, end)


def _disguised(text: str, start: int, end: int) -> Span | None:
    if start and text[start - 1] == " ":
        start -= 1
    domain = _DOMAIN.match(text, start)
    if not domain:
        return None
    if local := _SPOKEN_LOCAL.match(text[max(0, start - _REACH) : start][::-1]):
        if domain[0].startswith(" @") and domain[0][2] != " ":
            return None  # "thanks @john.doe" is a mention
        return Span(start - local.end(), domain.end(), "email")
    if korean := _KOREAN_LOCAL.search(text, max(0, start - 24), start):
        return Span(korean.start(1), domain.end(), "email")
    return None


def _in_words(text: str, start: int, end: int) -> Span | None:
    """`min at example dot com`. A plain "at" is too common to be the cue, so the dot is."""
    at = text[max(0, start - 80) : start].lower().rfind(" at ")
    span = _disguised(text, max(0, start - 80) + at, end) if at >= 0 else None
    return span if span and span.end >= end else None


CUES = (
    Cue(["@"], _plain),
    Cue(["[at]", "(at)", "{at}", "<at>", "[ at ]", "( at )", "골뱅이", "앳", "%00"], _disguised),
    Cue([" dot ", "[dot]", "(dot)", " gmail.com", " naver.com"], _in_words),
)
