"""The two quick passes that find where a formatted value may be: digit runs, and cues.

Both read the text's outline, and hand each place to the code that knows that kind of value.
"""

from collections.abc import Sequence

from garim.detect.fold import ODD_OPENINGS, fold
from garim.detect.formatted import birthdates, codes, dictated, emails, secrets, spelled, tables
from garim.detect.formatted.cue import FAR, OUTLINE, fewest_characters
from garim.detect.formatted.matcher import Matcher
from garim.detect.formatted.numbers import find_numbers, may_hold_number
from garim.detect.joined import BARRIER
from garim.detect.span import Span

CUES = [*module.CUES for module in (emails, birthdates, codes, secrets, tables, dictated)]

_WORDS = [
    *((word, None) for word in (*tables.OTHER_HEADINGS, *spelled.HINTS)),
    *((word, cue.read) for cue in CUES for word in cue.words),
]
_LONG, _HEAD = 16_384, 2048
_DIGIT = ord("0")
_SAMPLE = 1000
_ODD = len(ODD_OPENINGS)
_FIRST_HINT = _ODD + len(tables.OTHER_HEADINGS)
_READERS = [(0, None)] * _ODD + [(len(word), read) for word, read in _WORDS]
_CUE_FINDER = Matcher([*ODD_OPENINGS, *(word.encode() for word, _ in _WORDS)])


def find_formatted(text: str, folded: bool = False) -> list[Span]:
    """Return the formatted values in `text`, in any order and perhaps overlapping.

    Text that is not `folded` already is folded only if the pass for cues shows that it needs it,
    or if it is long and its beginning does.
    """
    if len(text) > _LONG and not folded and fold(head := text[:_HEAD]).text != head:
        return _after_folding(text)
    data = text.encode("utf-8", "replace")
    outline = data.translate(OUTLINE)
    spans: list[Span] = []
    hints, headings = [], []
    byte = end = 0
    for n, first, last in _CUE_FINDER.find(outline, True):
        if n < _ODD:
            if folded:
                continue
            return _after_folding(text)
        length, read = _READERS[n]
        if last > byte:
            # Cues come in order of their ends, so this is the next place where these letters stand.
            earliest = end - length + 1 if end >= length else 0
            if last - byte > FAR:
                earliest = fewest_characters(text, data, last, byte, end) - length
            end = text.find(data[first:last].decode(), earliest, end + last - byte) + length
            byte = last
        if read:
            spans += read(text, end - length, end)
        elif n < _FIRST_HINT:
            headings.append(end - length)
        else:
            hints.append(end - 1)
    if _DIGIT in outline:
        spans += find_numbers(text, data, outline)
    if headings:
        spans = tables.without_other_numbers(text, headings, spans)
    return spans + spelled.find_spelled(text, hints) if hints else spans


def suspects(texts: Sequence[str]) -> Sequence[int]:
    """Return the indexes of the texts that may hold a formatted value.

    A column of dates or codes has few outlines, and each is ruled out once for all its cells.
    """
    everything = range(len(texts))
    if len(texts) < 16 or len(set(_outlines(texts[:_SAMPLE]))) * 4 > min(len(texts), _SAMPLE):
        return everything
    outlines = _outlines(texts)
    if len(outlines) != len(texts):
        return everything  # A text holds a barrier of its own.
    live = {
        shape for shape in set(outlines) if _CUE_FINDER.find(shape, False) or may_hold_number(shape)
    }
    return [n for n, shape in enumerate(outlines) if shape in live] if live else []


def _outlines(texts: Sequence[str]) -> list[bytes]:
    return BARRIER.join(texts).encode("utf-8", "replace").translate(OUTLINE).split(BARRIER.encode())


def _after_folding(text: str) -> list[Span]:
    plain = fold(text)
    return plain.unfold(find_formatted(plain.text, folded=True))
