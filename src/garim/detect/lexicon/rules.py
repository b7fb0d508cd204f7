"""Whether a known value, met in folded text, stands there as itself.

A rule looks at most `LEFT` characters before the value and `RIGHT` after it.
"""

import re
from collections.abc import Callable

from garim.detect.lazy import lazy
from garim.detect.names.grammar import (
    COMMON_TITLES,
    NAME_LABELS,
    PARTICLES,
    PERSONAL_PARTICLES,
    TITLES,
    title_of,
    words,
)
from garim.detect.names.word_lists import ordinary_words

type Rule = Callable[[str, int, int], bool]

LEFT = 10
RIGHT = 10
LABEL_SEPARATORS = " :=\"'*"

_PLACEHOLDERS = words(
    """없음 있음 미상 모름 미정 기타 해당없음 미입력 미기재 미확인 비공개 익명 무명 고객 고객님
    본인 이름 성명 테스트 null none nil nan n/a unknown true false yes test name person"""
)
# One part of such a number is an amount or a year anywhere else.
_SPLIT_OVER_CELLS = words("phone card account ssn")
_OBJECTS = words(
    """the a an it this that these those all any each every as my your our his her their its
    i you he she we they me us them him there be not"""
)
_ROLE_ENDINGS = frozenset(role[-2:] for role in NAME_LABELS | TITLES)
FIELD_EDGES = frozenset(("", *"\n\r\t|\"',;/[]<>"))
_HANGUL_RUN = lazy("[가-힣]*")
_AFTER = lazy(
    "(?P<rest>[가-힣]+)"
    "| (?P<next_word>[가-힣]+)"
    r"|(?P<detail> ?\((?:[0-9]{2}[0-9세]|[남여인][,/)]|서명)|,? 01[0-9])"
    rf"|(?P<field_end> *(?:[{re.escape(''.join(sorted(FIELD_EDGES)))}]|\Z))|"
)
_NEXT_LATIN_WORD = lazy(" ([A-Za-z]*)")
_ROUND_NUMBER = lazy(r"(?:19|20)[0-9]{2}|[0-9]{1,2}0{2,4}")


def is_hangul(char: str) -> bool:
    return "가" <= char <= "힣"


def _is_latin(char: str) -> bool:
    return (char < "\u1100" and char.isalpha()) or "\u1e00" <= char <= "\u1eff"


def syllables_at(text: str, start: int) -> str:
    """Return the Korean syllables from `start` on, as far as a rule may look."""
    return _HANGUL_RUN.match(text, start, start + RIGHT)[0]  # type: ignore[index]


def _last_run(text: str) -> str:
    return syllables_at(text[::-1], 0)[::-1]


def attaches(rest: str) -> bool:
    """Say whether `rest` is nothing, a particle or a title."""
    return not rest or rest in PARTICLES or _addresses(rest)


def _addresses(rest: str) -> bool:
    """Say whether `rest`, glued to a word, makes that word a person."""
    return rest in PERSONAL_PARTICLES or rest[:1] in ("님", "씨") or bool(title_of(rest))


def _follows_role(text: str, start: int) -> bool:
    """Say whether a label or a title is glued on before `start`, as in 담당자이준."""
    if text[start - 2 : start] not in _ROLE_ENDINGS:
        return False
    role = _last_run(text[max(start - LEFT, 0) : start])
    return role in NAME_LABELS or role in TITLES


def introduced(text: str, start: int, end: int) -> bool:
    """Say whether a whole word stands where only a name would, by the words or the layout."""
    rest, next_word, detail, field_end = _AFTER.match(text, end, end + RIGHT).groups()  # type: ignore[union-attr]
    if rest and rest not in PARTICLES:
        return _calls_a_person(rest)
    if rest in PERSONAL_PARTICLES or detail or (next_word and _calls_a_person(next_word)):
        return True
    ends_field = field_end is not None
    before = text[start - LEFT : start] if start > LEFT else text[:start]
    lead = before.rstrip(LABEL_SEPARATORS)
    if lead[-2:] in _ROLE_ENDINGS and _last_run(lead) in NAME_LABELS:
        return ends_field or bool(rest) or ":" in before[len(lead) :]
    if (
        lead[-3:-1] in _ROLE_ENDINGS
        and lead[-1] in "은는이가"
        and _last_run(lead[:-1]) in NAME_LABELS
    ):
        return ends_field or (rest or "").startswith(
            ("입니", "이에", "예요", "이고", "이며", "인데", "이요")
        )
    return ends_field and before.rstrip(" ")[-1:] in FIELD_EDGES


def _calls_a_person(word: str) -> bool:
    if word[0] == "님":
        return True
    title = title_of(word)
    return bool(title) and (title not in COMMON_TITLES or "님" in word)


def reads_as_words(text: str, start: int, end: int) -> bool:
    """Say whether a name glued to more syllables is better read as everyday words: 정산 + 서류."""
    ordinary, name = ordinary_words(), text[start:end]
    if not ordinary.isdisjoint((name, text[start : end + 1], text[max(start - 1, 0) : end])):
        return True
    if name[:-1] in ordinary and (
        name[-1] in "하해했한할함합되된될됩"
        or text[end - 1 : end + 1] in ordinary
        or text[end - 1 : end + 2] in ordinary
    ):
        return True
    reaching_back = (text[max(start - size, 0) : start + 1] for size in (1, 2, 3))
    return name[1:] in ordinary and not ordinary.isdisjoint(reaching_back)


def long_korean_name(text: str, start: int, end: int) -> bool:
    """Three syllables or more: a name, even without spaces, unless it is part of other words."""
    starts_word = not (start and "가" <= text[start - 1] <= "힣")
    if starts_word and not "가" <= text[end : end + 1] <= "힣":
        return True
    rest = syllables_at(text, end)
    if starts_word and rest in PARTICLES:
        return True
    return _addresses(rest) or not reads_as_words(text, start, end)


def short_korean_name(text: str, start: int, end: int) -> bool:
    """Two syllables: a whole word, and one that is introduced as a name if it is everyday too."""
    rest = syllables_at(text, end)
    if not attaches(rest):
        return False
    if start and is_hangul(text[start - 1]) and not _follows_role(text, start):
        return rest[:1] in ("님", "씨") and text[start:end] not in ordinary_words()
    everyday = text[start:end] in ordinary_words() or text[start:end] + rest in ordinary_words()
    return not everyday or introduced(text, start, end)


def crowded_korean_name(text: str, start: int, end: int) -> bool:
    """Among very many names, some syllables in the middle of a word will match one by chance."""
    if start and "가" <= text[start - 1] <= "힣":
        rest = syllables_at(text, end)
        return rest == "입니다" or _addresses(rest) or _follows_role(text, start)
    return (
        not "가" <= (after := text[end : end + 1]) <= "힣"
        or after == "님"
        or long_korean_name(text, start, end)
    )


def introduced_korean_name(text: str, start: int, end: int) -> bool:
    """Among very many names, most everyday words are one, so a match is no evidence."""
    if start and "가" <= text[start - 1] <= "힣" and not _follows_role(text, start):
        return False
    return introduced(text, start, end)


def spaced_korean_name(text: str, start: int, end: int) -> bool:
    """`김 민수` or `김 민 수`, but not `이 정도`."""
    if (start and is_hangul(text[start - 1])) or not attaches(syllables_at(text, end)):
        return False
    return text[start + 2 : end] not in ordinary_words() or introduced(text, start, end)


def latin_name(text: str, start: int, end: int) -> bool:
    """Several Latin words: a name on word boundaries, in any case."""
    return not (_is_latin(text[end : end + 1]) or (start and _is_latin(text[start - 1])))


def latin_word_name(text: str, start: int, end: int) -> bool:
    """One Latin word. An everyday one needs its capital, and `Mark the invoice` is an order."""
    word = text[start:end]
    if not latin_name(text, start, end):
        return False
    if len(word) > 2 and word.lower() not in ordinary_words():
        return True
    if not word[0].isupper():
        return False
    following = _NEXT_LATIN_WORD.match(text, end, end + RIGHT)
    opens_sentence = not text[max(start - 3, 0) : start].rstrip(" ")[-1:].isalpha()
    return not (opens_sentence and following and following[1].lower() in _OBJECTS)


def whole_value(text: str, start: int, end: int) -> bool:
    """Any other value: not part of a longer number or word."""
    first, last = text[start], text[end - 1]
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    for inner, outer in ((first, before[-1:]), (last, after[:1])):
        if inner.isdigit() and outer.isdigit():
            return False
        # A long value is itself even with a letter beside it, as in ID110452987654.
        joined = all(char.isdigit() or _is_latin(char) for char in (inner, outer))
        if joined and (end - start < 7 or (inner.isalpha() and outer.isalpha())):
            return False
    if end - start >= 7:
        return True
    if first.isdigit() and before[:1].isdigit() and before[1:] in (".", ",", "-"):
        return False
    if last.isdigit() and after[1:].isdigit() and after[0] in ".,-":
        return False
    if before[-1:] == "-" and after[:1] == "]":  # the number of a token
        return False
    if is_hangul(first) and is_hangul(before[-1:]):
        return False
    return not is_hangul(last) or attaches(syllables_at(text, end))


def rule_for(kind: str, key: str, crowded: bool = False) -> Rule | None:
    """Return the rule for a folded, lower-case value, or None if it would identify nobody.

    `crowded` says that it is one of so many values that chance matches are common.
    """
    if len(key) < 2 or key in _PLACEHOLDERS:
        return None
    if kind == "person":
        if "가" <= key[0] <= "힣" and "가" <= key[-1] <= "힣":
            if key[1] == " ":
                return spaced_korean_name
            if crowded and (key in ordinary_words() or key in NAME_LABELS):
                return introduced_korean_name
            if crowded and len(key) > 2:
                return crowded_korean_name
            return short_korean_name if len(key) == 2 else long_korean_name
        if _is_latin(key[0]):
            return latin_word_name if key.isalpha() else latin_name
    if len(key) > 6 and key[-4:].isalnum():
        return whole_value
    if len(key) <= 4 and kind in _SPLIT_OVER_CELLS and key.isdecimal():
        return None
    letters = sum(map(str.isalnum, key))
    if letters < (4 if key.isascii() else 2) or _ROUND_NUMBER.fullmatch(key):
        return None
    return whole_value


def undecided(rule: Rule, after: str) -> bool:
    """Say whether more text could change the verdict on a value that `after` follows so far."""
    if len(after) > RIGHT:
        return False
    # The last character may yet be composed with a jamo or an accent, but stays in its script.
    open_word = after[len(syllables_at(after, 0)) :]
    if not open_word or "\u1100" <= open_word[0] <= "\u11ff":
        return rule is not latin_name or not after
    if rule is whole_value:
        return after in (".", ",", "-")
    if rule is latin_word_name:
        return after[0] == " " and (after == " " or after[1:].isalpha())
    if rule in (short_korean_name, introduced_korean_name, spaced_korean_name):
        return after[0] in " (," and all(char.isalnum() or char in " (," for char in after)
    return False
