"""What a heading, a key or a tag says about the text under it."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from garim.columns.suggest import kind_in_parts, suggest_kind
from garim.columns.suggest.words import KNOWN, words_of
from garim.formats.codings import LOGGED
from garim.formats.walk import AUTHOR

_PART_OF = "\0part of "
_LONGEST_HEADING = 40

_PLACEHOLDERS = (
    "합 ?계|소 ?계|총 ?계|총 ?합계?|누 ?계|평 ?균|계|전체|기타|비고|상동|익명|비공개"
    "|없음|미상|미정|모름|해당 ?없음|미입력|미기재|미확인"
    "|(?:grand |sub ?)?total|sum|average|n/?a|none|null|nan|unknown|tbd|yes|no|true|false"
)
_PROGRAMS = (
    "openpyxl|python[- ].*|xlsxwriter|apache poi|pptxgenjs|sheetjs|anonymous|unknown.*|owner"
    "|(?:microsoft (?:office )?|windows |win )?(?:user|사용자)|admin(?:istrator)?|author|만든 이"
)
_FILLED = rf"(?!(?i:{_PLACEHOLDERS})$)"
_NO_AMOUNT = r"(?!\d{1,3}(?:,\d{3})+$)"
_NO_DATE = r"(?!(?:19|20)\d\d-[01]\d-[0-3]\d(?!\d))"


def _digits(least: int) -> str:
    return rf"{_NO_AMOUNT}(?=(?:\D*+\d){{{least}}}).{{1,80}}"


_TWO_LETTERS = r"(?=.{0,8}[^\W\d_]{2})"
_PERSON = (
    rf"{_FILLED}(?=[^\W\d_]|[(㈜]|(?:\d|\*(?! )){_TWO_LETTERS})"
    r"[^\s@※]{1,40}+(?:\s{1,4}[^\s@]{1,40}+){0,4}"
)
_SHAPES = {
    "person": _PERSON,
    "address": rf"{_FILLED}(?![※*]|\w+://|\S+@\S+$)(?=\W*+\w).{{1,300}}",
    "secret": rf"{_FILLED}(?=\W*+\w).+",
    "email": r"[^\s@]{1,100}@[^\s@]{1,100}",
    "phone": rf"(?![^@]*@){_NO_DATE}{_digits(7)}",
    "birthdate": _digits(4),
    "plate": _digits(3),
    "ip": r"[\da-fA-F.:/]{7,49}",
}
_OTHER = _NO_DATE + _digits(5)
# Everything has a `name`, so under that word alone a value must be written as people's are.
_ANY_NAME = re.compile(rf"(?![\x00-\x40a-z]\S*$)(?!.*[\d_/:]){_PERSON}", re.DOTALL)
_PART = r"(?!0$)\d{1,4}"
_WORDY = frozenset({"person", "address", "secret"})


class Known(NamedTuple):
    """`fits` tells a value of `kind` from a total, a placeholder or a note in the same column."""

    kind: str
    fits: Callable[[str], object]

    @property
    def wordy(self) -> bool:
        """Whether almost any words would fit."""
        return self.kind in _WORDY


@lru_cache(maxsize=4096)
def _known_by(written: str) -> Known | None:
    field = LOGGED.decode(written).strip()
    if field == AUTHOR:
        return Known("person", re.compile(rf"(?!(?i:{_PROGRAMS})$){_PERSON}").fullmatch)
    if whole := field.partition(_PART_OF)[2] or kind_in_parts(field):
        return Known(whole, re.compile(f"{_PART}|{_SHAPES.get(whole, _OTHER)}", re.S).fullmatch)
    kind = suggest_kind(field) if field.isprintable() or "\n" in field else None
    if kind is None:
        return None
    if field.lower() == "name":
        return Known(kind, lambda text: _ANY_NAME.fullmatch(text) and not is_label(text))
    return Known(kind, re.compile(_SHAPES.get(kind, _OTHER), re.DOTALL).fullmatch)


def known_by(field: str) -> Known | None:
    return _known_by(field) if len(field) <= _LONGEST_HEADING else None


def part_of(kind: str) -> str:
    """Return the field of a cell that its neighbours show to be a part of a number."""
    return _PART_OF + kind


def is_label(text: str) -> bool:
    """Say whether `text` is a column's name through and through. 서준일 only ends as one does."""
    return not text.isascii() and all(word in KNOWN for word in words_of(text) or [""])


def is_filled(text: str) -> bool:
    """Say whether a cell holds words other than a placeholder such as 없음."""
    return bool(re.match(_FILLED + r"\w", text.strip()))
