"""What a bare heading says that its column holds."""

import re
from functools import lru_cache

from garim.columns.suggest import words as vocabulary
from garim.columns.suggest.words import kind_named, words_of

_ASIDE = re.compile(r"[(\[（].*?[)\]）]")
_SPACED_OUT = re.compile(r"(?:[가-힣]\s+)+[가-힣]")
_PERSONAL = frozenset().union(*vocabulary.KINDS.values())
_DETAILS = vocabulary.NUMBERS | {"line", "home", "work", "detail", "상세", "자택", "직장"}
_DAY = frozenset({"date", "dt", "de", "day", "ymd", "일", "일자"})
_ATTRIBUTES = vocabulary.CODES.union(
    vocabulary.AMOUNTS, vocabulary.TIMES, vocabulary.THINGS, vocabulary.PROSE
)
_PART = re.compile(
    r"(\D{1,30}?)[\s_(\[-]*(?:0?[1-4]|(?:앞|중간|가운데|뒤|뒷|끝) ?(?:[34]?자리|번호)?|국번"
    r"|(?i:first|mid|middle|last|prefix|suffix) ?4?)[)\]]?"
)


def suggest_kind(heading: str) -> str | None:
    """Return the kind for a heading such as `고객명`, `HP_NO` or `E-mail`, or None for no sign.

    Unlike `rules.propose`, it has nothing else to go by, and does not mask when unsure.
    """
    heading = _ASIDE.sub(" ", heading).strip()
    if _SPACED_OUT.fullmatch(heading):
        heading = "".join(heading.split())
    words = [word for word in words_of(heading) if word not in vocabulary.NEUTRAL]
    if not words:
        return None
    last, kind = words[-1], kind_named(words)
    if kind:
        ends_it = last in _PERSONAL or last in _DETAILS or tuple(words[-2:]) in vocabulary.PAIRS
        dated = kind == "birthdate" and last in _DAY
        return kind if ends_it or dated or (kind == "address" and last in ("code", "cd")) else None
    if last in vocabulary.PERSON_NAME or (last in vocabulary.PEOPLE and not last.isascii()):
        return "person"
    if last not in vocabulary.NAME:
        return None
    if len(words) == 1:
        return None if last in ("명", "명칭") and heading not in ("영문명", "한글명") else "person"
    return "person" if words[-2] in vocabulary.PEOPLE | vocabulary.NAME_PARTS else None


def is_heading_word(text: str) -> bool:
    """Return whether `text` ends as the names of columns do: `부서`, `가입일자`, `연락처`."""
    return not _ATTRIBUTES.isdisjoint(words_of(text)[-1:]) or suggest_kind(text) is not None


@lru_cache(maxsize=4096)
def kind_in_parts(heading: str) -> str | None:
    """Return the kind of number that a heading such as `전화2` or `HP_NO3` may hold a part of."""
    part = _PART.fullmatch(heading.strip())
    kind = suggest_kind(part[1]) if part else None
    if part is None or kind is None:
        return None
    words = words_of(part[1])
    if kind == "phone":
        return None if words == ["cell"] else kind
    if kind in ("rrn", "foreigner_id"):
        return kind
    # `카드1` and `계좌2` head amounts as often as not.
    return kind if kind in ("card", "account", "ssn") and words[-1] in vocabulary.NUMBERS else None
