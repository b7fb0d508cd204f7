"""Numbers with digits spelled in Hangul, as people type them and as call transcripts hold them."""

import re

from garim.detect.formatted.labels import label_before
from garim.detect.formatted.numbers import read_run
from garim.detect.span import Span

DIGITS = {
    "공": "0", "영": "0", "빵": "0", "일": "1", "이": "2", "삼": "3", "사": "4", "오": "5",
    "육": "6", "륙": "6", "칠": "7", "팔": "8", "구": "9", "하나": "1", "둘": "2", "셋": "3",
    "넷": "4", "다섯": "5", "여섯": "6", "일곱": "7", "여덟": "8", "아홉": "9",
}  # fmt: skip
_WORD = "|".join(sorted(DIGITS, key=len, reverse=True))
SYMBOL = re.compile(f"{_WORD}|[0-9]")
_GAP = r"(?: ?(?:[-.,]|다시|에|의) ?| )"
RUN = re.compile(f"(?:{SYMBOL.pattern})(?:{_GAP}?(?:{SYMBOL.pattern})){{6,}}+")
_SPELLED = re.compile(f"{_WORD}|에|다시")
_OUTLINE = bytes.maketrans(b"123456789", b"000000000")
_LONGEST = 40


def read_spelled(text: str, start: int, end: int) -> list[Span]:
    """Return the personal number in a match of `RUN`.

    Words and particles may begin or end with a digit's syllable (`...육칠팔구이고`), so the run is
    also read without them.
    """
    symbols = list(SYMBOL.finditer(text, start, end))
    spans = []
    first = 0
    while first <= len(symbols) - 7:
        found = _longest_number(text, symbols[first : first + _LONGEST])
        if found:
            spans.append(found)
            first += sum(symbol.end() <= found.end for symbol in symbols[first : first + _LONGEST])
        else:
            first += 1
    return spans


def _longest_number(text: str, symbols: list[re.Match[str]]) -> Span | None:
    start = symbols[0].start()
    if text[start - 1 : start].isdigit():
        return None
    label = label_before(text, start) or ""
    for count in range(min(len(symbols), 16), 6, -1):
        end = symbols[count - 1].end()
        rest = text[end : end + 2]
        if rest[:1].isdigit() or (rest[:1] in DIGITS and rest[:1] not in "이일"):
            continue
        if (
            text[end - 1] == "이"
            and rest[:1] in ("고", "며", "에", "라", "요", "다", "구", "야", "었", "니")
            and count > 11
            and label == "phone"
        ):
            continue
        if len(_SPELLED.findall(text, start + 1, end - 1)) == 0 or not _plausible(text[start:end]):
            continue
        digits = "".join(DIGITS.get(symbol[0], symbol[0]) for symbol in symbols[:count])
        found = read_run(digits, 0, digits.encode().translate(_OUTLINE), label)
        if found:
            return Span(start, end, found[0].kind)
    return None


def _plausible(value: str) -> bool:
    """`15일 2024` is a date beside a number, not one number."""
    return not re.search(r"\d일[ ,]|\d[이의] ", value)
