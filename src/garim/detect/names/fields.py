"""Names that their place gives away, whatever the model makes of the word: `성명: 이상`."""

import re

from garim.detect.lazy import lazy
from garim.detect.lexicon.rules import attaches, is_hangul, syllables_at
from garim.detect.names.columns import in_columns
from garim.detect.names.forms import NO_NAME, PERSON_KEY, Place, could_be_a_name
from garim.detect.names.grammar import NAME_LABELS, PARTICLES, words
from garim.detect.names.word_lists import (
    SURNAMES,
    borne_names,
    given_names,
    is_familiar,
    ordinary_words,
)

_NAME_BEFORE = [
    f"(?<=[{SURNAMES}]..{gap}.)(?<![가-힣]...{gap}.)" for gap in ("", " ", " 고객", "고객")
]
# One pass finds every sign, by its last character or, for a detail, its first.
_SIGN = lazy(
    r"[명함름주님씨:(=>-](?:"
    # These labels can only be followed by a name. After 담당자 or 수신, a department is as likely.
    r"(?P<label>(?<=성[명함])|(?<=성 명)|(?<=고객명|환자명|회원명|학생명|직원명|사원명|예금주)"
    r"|(?<=예금주명|계약자명|수취인명|입금자명|신청인명|대표자명|보험자명)"
    r"|(?<=이름)(?:(?<![가-힣A-Za-z]..)(?<![가-힣A-Za-z] ..)|(?<=[제내] ..)|(?<=고객 ..)))"
    r"|(?P<speaker>(?<=[가-힣]{2}:)(?:(?<![^\n]...)|(?<=\] ...))(?= ))"
    r"|(?P<key>(?<=[mMeE][:=>])|(?<=[mMeE][\"'][:=]))"
    rf"|(?P<honorific>(?<=[님씨])(?:{'|'.join(_NAME_BEFORE)}))"
    r"|(?P<number>(?<=[가-힣] \d{6}-)(?=[1-8][\d*]{6})|(?<=[가-힣] 010-))"
    # Details that only a person has, in brackets after a word.
    r"|(?P<detail>(?<=\()(?:(?:(?:주민|외국인)(?:등록)?번호|생년월일|사번|학번)[ :]{0,3}[A-Z]?\d"
    r"|\d{6}-[1-8][\d*]{6}|[남여MF][,/] ?(?:만 )?\d\d?[세)]|\d\d?세?[,/] ?[남여MF]\))))"
)
_VALUE = lazy(
    r"(?:\((?:한글|국문)\) ?:?|[*\"]{0,2} {0,2}[:=]|\]) {0,3}[*\"]{0,2} ?([가-힣]{2,4})"
    r"(?= *(?:[\r\n\t,/|(\"*]|\Z)|  | [가-힣]{2,6} ?:)"
    r"|[은는] ?([가-힣]{2,3}?)(?:입니다|이에요|예요|이고|이며|이라고|인데요)"
    r"|[이을은]? (?:어떻게 되|말씀|알려)[^\n]{0,12}\n[^\n:]{1,8}: (?:[네예아][,.]? )?"
    r"([가-힣]{2,3}?)(?:입니다|이에요|예요|이?요)(?![가-힣])"
    r"|[ :]{1,3}([가-힣] [가-힣] [가-힣])(?![가-힣])"
)
_KEYED = lazy(r" ?[\"']?(?:([가-힣]{2,4})|([A-Z][A-Za-z]{1,20}))(?![\w.(]| [가-힣]+[\"'])")
_KIN = words("남편 부인 모친 장남 장녀 차남 차녀 손자 손녀 조부 조모 장인 장모 남성 여성 노인 유아")
_WORD_BEFORE = lazy(r"(?:([가-힣]{2,7}) )?(?<![가-힣])([가-힣]{2,7}) ?\Z")
_ROLE_ENDINGS = "자인님씨은는이가의을를사원주녀생족객장분들증호보항"
_ADDRESSED = lazy(r"(?<![가-힣])([가-힣]{3}) ?(?:고객)?[님씨]\Z")
_NEXT_IN_LIST = lazy(r"(?:, ?|·| ?/ ?)([가-힣]{2,8})")


def in_fields(text: str) -> list[Place]:
    """Return the names after a label or a key, under a heading, or before a detail or a line."""
    places = in_columns(text) if "\n" in text else []
    for sign in _SIGN.finditer(text):
        if place := _beside(text, sign):
            places.append(place)
    return places


def listed_after(text: str, end: int) -> Place | None:
    """Return the familiar name that carries on a list from the name that stops at `end`."""
    item = _NEXT_IN_LIST.match(text, end)
    if not item or (word := item[1]) in ordinary_words():
        return None
    for name, rest in ((word[:3], word[3:]), (word[:2], word[2:])):
        if (not rest or rest in PARTICLES) and is_familiar(name) and name not in ordinary_words():
            return item.start(1), item.start(1) + len(name)
    return None


def _beside(text: str, sign: re.Match[str]) -> Place | None:
    at = sign.start()
    if sign.lastgroup == "speaker":
        return (at - 2, at) if text[at - 2 : at] in given_names() else None
    if sign.lastgroup == "detail":
        return _owner(text, sign)
    if sign.lastgroup == "honorific":
        return _addressed(text, sign.end())
    if sign.lastgroup == "number":
        return _before_number(text, text.rindex(" ", 0, at))
    if sign.lastgroup == "key":
        return _keyed(text, sign.end())
    value = _VALUE.match(text, sign.end())
    if value and value.lastindex and could_be_a_name(value[value.lastindex].replace(" ", "")):
        return value.span(value.lastindex)
    return None


def _addressed(text: str, end: int) -> Place | None:
    """`강말분님`. A role takes an honorific too, but is made of everyday words: 조합원님."""
    before = _ADDRESSED.search(text, max(0, end - 7), end)
    if not before or not (text[end - 1] == "님" or attaches(syllables_at(text, end))):
        return None
    name = before[1]
    parts = (name, name[:2], name[1:])
    if not NO_NAME.isdisjoint(parts) or not ordinary_words().isdisjoint(parts[:2]):
        return None
    return (
        None if name[1:] in ordinary_words() and name[1:] not in borne_names() else before.span(1)
    )


def _before_number(text: str, end: int) -> Place | None:
    """`유건호 710215-1…`. Most words that stand there are labels, so it has to be a usual name."""
    name = text[max(0, end - 3) : end]
    whole = len(name) == 3 and not is_hangul(text[max(0, end - 4) : end - 3])
    usual = whole and name[0] in SURNAMES and name[1:] in borne_names()
    return (
        (end - 3, end) if usual and name not in ordinary_words() and name not in NO_NAME else None
    )


def _keyed(text: str, end: int) -> Place | None:
    """A Latin word is taken for a name only under a key for a part of one: it may be a firm's."""
    value = _KEYED.match(text, end)
    key = value and PERSON_KEY.search(text, max(0, end - 20), end)
    if not value or not key:
        return None
    if value[1]:
        return value.span(1) if could_be_a_name(value[1]) else None
    return value.span(2) if key["part"] and value[2].title() not in NO_NAME else None


def _owner(text: str, detail: re.Match[str]) -> Place | None:
    """Return the word before a person's detail, unless it only says what that person is."""
    before = _WORD_BEFORE.search(text, max(0, detail.start() - 16), detail.start())
    if not before or (word := before[2]) in NO_NAME:
        return None
    if word in ordinary_words():
        labelled = before[1] in NAME_LABELS or before[1] == "피보"
        is_name = labelled and could_be_a_name(word) and len(word) == 2
    elif word[-2:] in given_names():
        is_name = len(word) <= 3
    else:
        is_name = word[-1] not in _ROLE_ENDINGS and ("외국인" in detail[0] or could_be_a_name(word))
    return before.span(2) if is_name and word not in _KIN else None
