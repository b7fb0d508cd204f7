"""Numbers with digits spelled in Hangul, as people type them and as call transcripts hold them."""

import re
from collections.abc import Iterable
from itertools import product

from garim.detect.formatted.labels import label_before
from garim.detect.formatted.numbers import read_labelled
from garim.detect.span import Span

DIGITS = {
    "공": "0", "영": "0", "빵": "0", "일": "1", "이": "2", "삼": "3", "사": "4", "오": "5",
    "육": "6", "륙": "6", "칠": "7", "팔": "8", "구": "9", "하나": "1", "둘": "2", "셋": "3",
    "넷": "4", "다섯": "5", "여섯": "6", "일곱": "7", "여덟": "8", "아홉": "9",
}  # fmt: skip
_SPELLED = "|".join(sorted(DIGITS, key=len, reverse=True))
SYMBOL = f"(?:{_SPELLED}|[0-9])"
_GAP = r"(?: ?(?:[-.,]|다시|에) ?| )"
_SYMBOL = re.compile(SYMBOL)
RUN = re.compile(f"{SYMBOL}(?:{_GAP}?{SYMBOL}){{8,}}+")
"""Nine digits or more, each spelled or not."""

_ALPHABET = "".join(DIGITS) + "0123456789 -.,다시에"
_REST_OF_RUN = re.compile(f"[{_ALPHABET}]*")
# A spelled digit inside the number, other than the 일 of a date or a particle after a number.
_IS_SPELLED = re.compile(
    rf"(?<![0-9])(?:{_SPELLED})|(?<=[0-9])(?![일이](?![0-9]|{_SPELLED}))(?:{_SPELLED})|다시|[0-9]{{3}}에 ?[0-9]{{3,4}}에"
)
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
    *(f"000{joiner}000" for joiner in ("에", "에 ", "다시", " 다시 ", "다시 ")),
)
"""A spelled number holds one of these, as written in an outline, and prose seldom does."""


def find_spelled(text: str, hints: Iterable[int]) -> list[Span]:
    """Return the personal numbers in the runs that lie round the positions in `hints`, in order."""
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
                spans += read_run(text, *run.span())
    return spans


def read_run(text: str, start: int, end: int) -> list[Span]:
    """Return the personal numbers in a match of `RUN`.

    A word may end, and a particle begin, with a digit's syllable (`번호이 공일공...육칠팔구이고`), so
    parts of the run are read too.
    """
    if not _IS_SPELLED.search(text, start, end):
        return []
    symbols = list(_SYMBOL.finditer(text, start, end))
    digits = "".join(DIGITS.get(symbol[0], symbol[0]) for symbol in symbols)
    spans: list[Span] = []
    for n, symbol in enumerate(symbols[:-8]):
        opens = n < 2 or symbol.start() > symbols[n - 1].end() or digits.startswith("010", n)
        if opens and not (spans and symbol.start() < spans[-1].end):
            spans += _number_from(text, symbols[n : n + _LONGEST], digits[n : n + _LONGEST], n < 3)
    return spans


def _number_from(
    text: str, symbols: list[re.Match[str]], digits: str, near_words: bool
) -> list[Span]:
    start = symbols[0].start()
    if text[start - 1 : start].isdigit() or not (near_words or digits.startswith("010")):
        return []
    label = label_before(text, start) or ""
    readings = []
    for count in range(len(symbols), 8, -1):
        end = symbols[count - 1].end()
        after = text[end : end + 1]
        cut_short = after.isdigit() or (after in DIGITS and after not in "이일")
        if (cut_short and not (count == 11 and digits.startswith("010"))) or not _IS_SPELLED.search(
            text, start, end
        ):
            continue
        number = digits[:count]
        if found := read_labelled(number, label):
            ends_in_particle = (
                text[end - 1] == "이" and "가" <= after <= "힣" and after not in "이로입으은를가"
            )
            certain = count == 11 and digits.startswith("010")
            readings.append((certain, not ends_in_particle, Span(start, end, found[0].kind)))
    return [max(readings)[2]] if readings else []


FORMS = (rf"{SYMBOL}(?:{_GAP}?{SYMBOL}){{8,}}{_GAP}?{SYMBOL}",)
