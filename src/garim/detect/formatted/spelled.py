"""Numbers with digits spelled in Hangul, as people type them and as call transcripts hold them."""

import re
from bisect import bisect_left
from itertools import product

from garim.detect.formatted.labels import label_before
from garim.detect.formatted.numbers import read_labelled
from garim.detect.lazy import lazy
from garim.detect.span import Span

DIGITS = {
    "공": "0", "영": "0", "빵": "0", "일": "1", "이": "2", "삼": "3", "사": "4", "오": "5",
    "육": "6", "륙": "6", "칠": "7", "팔": "8", "구": "9", "하나": "1", "둘": "2", "셋": "3",
    "넷": "4", "다섯": "5", "여섯": "6", "일곱": "7", "여덟": "8", "아홉": "9",
}  # fmt: skip
_SPELLED = "|".join(sorted(DIGITS, key=len, reverse=True))
SYMBOL = f"(?:{_SPELLED}|[0-9])"
GAP = r"(?: ?(?:[-.,]|다시|에) ?| )"
_SYMBOL = lazy(SYMBOL)
RUN = lazy(f"{SYMBOL}(?:{GAP}?{SYMBOL}){{8,}}+")
"""Nine digits or more, each spelled or not."""

_ALPHABET = "".join(DIGITS) + "0123456789 -.,다시에"
_REST_OF_RUN = lazy(f"[{_ALPHABET}]*")
_MOBILE_DIGITS = 11
_LONGEST = 16

_COMMON = ("이", "일", "사", "구", "오", "영", "공", "하나")
HINTS = (
    *(
        gap.join(symbols)
        for gap in ("", " ")
        for symbols in (*product(DIGITS, repeat=2), *product(_COMMON, repeat=3))
        if len(symbols) == 3 or not set(symbols) <= set(_COMMON)
    ),
    *(f"{zero}{gap}일{gap}{zero}" for zero in "공영" for gap in ("-", ", ", ".")),
    *(f"{digit}0" for digit in DIGITS),
    *(f"0{digit}" for digit in DIGITS if digit not in ("이", "일")),
    *(f"{group}{digit}" for group in ("0-000", "0 000", "0에 000", "0000000") for digit in "이일"),
    *(f"0{gap}{first}{second}" for gap in ("", " ", "-") for first in "이일" for second in "이일"),
    *(f"0일{zero}" for zero in "공영"),
    *(f"000{joiner}000" for joiner in ("에", "에 ", "다시", " 다시 ", "다시 ")),
)
"""A spelled number holds one of these, as written in an outline, and prose seldom does."""


def find_spelled(text: str, hints: list[int]) -> list[Span]:
    """Return the personal numbers in each run that holds one of `hints`, positions in order."""
    spans = []
    done = 0
    for hint in hints:
        if hint >= done:
            start = hint
            while start > done and text[start - 1] in _ALPHABET:
                start -= 1
            rest = _REST_OF_RUN.match(text, hint)
            done = rest.end() if rest else hint
            for run in RUN.finditer(text, start, done):
                if bisect_left(hints, run.start()) < bisect_left(hints, run.end()):
                    spans += read_run(text, *run.span())
    return spans


def read_run(text: str, start: int, end: int) -> list[Span]:
    """Return the personal numbers in a match of `RUN`.

    A word may end, and a particle begin, with a digit's syllable (`회사 공일공...육칠팔구이고`), so
    parts of the run are read too.
    """
    symbols = list(_SYMBOL.finditer(text, start, end))
    digits = "".join(DIGITS.get(symbol[0], symbol[0]) for symbol in symbols)
    spans: list[Span] = []
    for n, symbol in enumerate(symbols[:-8]):
        at = symbol.start()
        if (spans and at < spans[-1].end) or text[at - 1 : at].isdigit():
            continue
        if _is_mobile(digits[n : n + _LONGEST]):
            spans += _mobile(text, at, symbols[n + _MOBILE_DIGITS - 1].end())
        elif n < 3 and not (symbol[0] == "이" and _is_mobile(digits[n + 1 : n + _LONGEST])):
            spans += _number(text, symbols[n : n + _LONGEST], digits[n : n + _LONGEST])
    return spans


def _is_mobile(digits: str) -> bool:
    return digits.startswith("010") and len(digits) >= _MOBILE_DIGITS


def _mobile(text: str, start: int, end: int) -> list[Span]:
    whole = not text[end : end + 1].isdigit() and not text[start:end].isascii()
    return [Span(start, end, "phone")] if whole else []


def _number(text: str, symbols: list[re.Match[str]], digits: str) -> list[Span]:
    """Return the longest number that starts at the first symbol, leaving a particle if it can."""
    start = symbols[0].start()
    label = label_before(text, start)
    readings = []
    for count in range(9, len(symbols) + 1):
        last = symbols[count - 1]
        after = text[last.end() : last.end() + 1]
        cut_short = after.isdigit() or (after in DIGITS and after not in "이일")
        if cut_short or text[symbols[1].start() : symbols[count - 2].end()].isascii():
            continue
        if found := read_labelled(digits[:count], label):
            is_particle = last[0] == "이" and after != "" and after in "고며에라다구야었니"
            readings.append((not is_particle, Span(start, last.end(), found[0].kind)))
    return [max(readings)[1]] if readings else []


FORMS = (rf"{SYMBOL}(?:{GAP}?{SYMBOL}){{8,}}{GAP}?{SYMBOL}",)
