"""Personal numbers: each possible reading of a run, tested against its digits and its label."""

import re

from garim.detect.formatted.cue import FAR, OUTLINE, fewest_characters
from garim.detect.formatted.labels import CODE, NUMBER, OTHER, label_after, label_at
from garim.detect.formatted.runs import LONGEST, RUN, ByLabel, cached_readings, readings
from garim.detect.span import Span, new_span

_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
_ATTACHED = re.compile(rb"(?<=[a-z#$])|(?<=[a-z]-)|(?<=\xe2\x82[\xa9\xac])")
EXTENSION = re.compile(rb"(?: ?(?:x|ext\.? ?)0{1,5}|~00?)(?!0)")

FORMS = (
    r"[(+]?\d[-\d. ()/_*x·]*",
    r"[(+]?\d[-\d. ()/_*x·]{4,}[\d*x][ (~-]{0,2}[가-힣a-z]{0,8}(?:\.? ?\d*| ?[가-힣]{0,2})",
)


def find_numbers(text: str, data: bytes, outline: bytes, label: str | None = None) -> list[Span]:
    """Return the personal numbers in `text`, given its UTF-8 and the outline of that.

    `label` stands in for the words beside each number.
    """
    spans = []
    taken = index = last = 0
    for run in RUN.finditer(outline):
        done = last
        first, last = run.span()
        # Searching for the run itself is much quicker than counting the characters before it.
        written = data[first:last].decode()
        earliest = index
        if first - done > FAR:
            earliest = fewest_characters(text, data, first, done, index)
        offset = text.find(written, earliest, index + last - done)
        index = offset + len(written)
        if first:
            first -= 1
            offset -= 1
        read = cached_readings if last - first < LONGEST else readings
        for start, end, opens, closes, sure, by_label in read(outline[first:last]):
            start += first
            end += first
            if end <= taken:
                continue
            # A sure form counts even if an earlier reading took its first groups.
            for sure_kind, fits in sure:
                if fits(data, start, end):
                    kind = sure_kind
                    break
            else:
                if start < taken or not by_label:
                    continue
                if not (kind := kind_in_context(data, outline, start, end, by_label, label)):
                    continue
            taken = end
            if kind == "phone" and text[offset + closes : offset + closes + 1] in " xXeE~":
                closes += len(more[0]) if (more := EXTENSION.match(outline, end)) else 0
            spans.append(new_span((offset + opens, offset + closes, kind)))
    return spans


def read_labelled(text: str, label: str) -> list[Span]:
    """Return the personal numbers in a piece of text whose label, or "" for none, is known."""
    data = text.encode("utf-8", "replace")
    return find_numbers(text, data, data.translate(OUTLINE), label)


def may_hold_number(outline: bytes) -> bool:
    """Say whether any text with this outline could hold a personal number."""
    for run in RUN.finditer(outline):
        first = max(0, run.start() - 1)
        for start, end, _, _, sure, by_label in readings(outline[first : run.end()]):
            if sure or by_label[_label(outline, first + start, first + end)]:
                return True
    return False


def kind_in_context(
    data: bytes, outline: bytes, start: int, end: int, by_label: ByLabel, label: str | None = None
) -> str:
    """Return the kind of the first layout that fits the number under its label, or ""."""
    for kind, fits, check in by_label[_label(outline, start, end) if label is None else label]:
        if fits(data, start, end) and (
            not check or check(data[start:end].translate(None, _NOT_DIGITS))
        ):
            return kind
    return ""


def _label(outline: bytes, start: int, end: int) -> str:
    """Weigh the label before a number against a unit or a label after it, and attached letters."""
    before = label_at(outline, start)
    if before and before is not NUMBER:
        is_quantity = outline[start:end].isdigit() and label_after(outline, end) is OTHER
        return OTHER if is_quantity else before
    after = label_after(outline, end)
    return CODE if after is not OTHER and _ATTACHED.match(outline, start) else after or before
