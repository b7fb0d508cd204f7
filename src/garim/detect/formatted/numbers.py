"""Reading runs of digits and separators as personal numbers.

All that can be decided from a run's outline is decided once and cached. An outline holds no value.
Offsets count bytes of UTF-8 until a span is made.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import lru_cache

from garim.detect.formatted.cue import OUTLINE
from garim.detect.formatted.labels import CODE, LABELS, NUMBER, OTHER, label_after, label_at
from garim.detect.formatted.layouts import LABELLED, LAYOUTS, LIKELY, SURE, Layout
from garim.detect.span import Span, new_span

_runs = re.compile(rb"0[-0. ()/_*x\xc2\xb7]{4,}[0*x]").finditer
_DOT = "·".encode()
_LONGEST = 48
_MOST_WORDS = 13
# A group is digits, perhaps partly starred out. It stops before an extension or Markdown's bold.
_GROUP = rb"(?:0+(?=x0|\*\*(?![0*]))|0[0*x]*|[*x]{3,}0*|(?<=-)[*x]{2}0*)"
_CALENDAR = rb"(?:0000(?P<a>[-/]|\. ?)00?(?P=a)00?|00?(?P<b>[-./])00?(?P=b)0000)(?![0*x]|[-.]0)"
# Hyphens bind tighter than dots and spaces: the middle of an account number is not a phone.
_WORD = re.compile(
    rb"(?P<date>%b)|(?:\(\+?|\+)?%b(?:(?:\)?-%b)+|(?:\.0++(?!-0))*)" % (_CALENDAR, _GROUP, _GROUP)
)
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
_ATTACHED = re.compile(rb"(?<=[a-z#$])|(?<=[a-z]-)|(?<=\xe2\x82[\xa9\xac])")
_EXTENSION = re.compile(rb"(?: ?(?:x|ext\.? ?)0{1,5}|~00?)(?!0)")
_SHAPES = [(re.compile(layout.shape), layout) for layout in LAYOUTS]

FORMS = (
    r"[(+]?\d[-\d. ()/_*x·]*",
    r"[(+]?\d[-\d. ()/_*x·]{4,}[\d*x][ (~-]{0,2}[가-힣a-z]{0,8}(?:\.? ?\d*| ?[가-힣]{0,2})",
)

_Test = Callable[[bytes, int, int], object]
# Where a possible number starts and ends in its run, in bytes and then in characters, the layouts
# that need no context, and the rest.
_Reading = tuple[int, int, int, int, tuple[tuple[str, _Test], ...], "_InContext | None"]


def find_numbers(text: str, data: bytes, outline: bytes, given: str | None = None) -> list[Span]:
    """Return the personal numbers in `text`, given its UTF-8 and the outline of that.

    `given` stands in for the label of each number.
    """
    spans = []
    taken = index = last = 0
    for run in _runs(outline):
        limit = index - last
        first, last = run.span()
        # Searching for the run itself is much quicker than counting the characters before it.
        written = data[first:last].decode()
        offset = text.find(written, index, limit + last)
        index = offset + len(written)
        if first:
            first -= 1  # A number may open with + or (.
            offset -= 1
        read = _readings if last - first < _LONGEST else _read
        for start, end, opens, closes, sure, rules in read(outline[first:last]):
            start += first
            if start < taken:
                continue
            end += first
            for kind, fits in sure:
                if fits(data, start, end):
                    break
            else:
                if not rules or not (kind := _kind(data, outline, start, end, rules, given)):
                    continue
            taken = end
            if kind == "phone" and (extension := _EXTENSION.match(outline, end)):
                closes += len(extension[0])
            spans.append(new_span((offset + opens, offset + closes, kind)))
    return spans


def may_hold_number(outline: bytes) -> bool:
    """Say whether any text with this outline could hold a personal number."""
    for run in _runs(outline):
        first = max(0, run.start() - 1)
        for start, end, _, _, sure, rules in _read(outline[first : run.end()]):
            if sure or (rules and rules[_label(outline, first + start, first + end)]):
                return True
    return False


def read_labelled(text: str, label: str) -> list[Span]:
    """Return the personal numbers in a piece of text whose label, or "" for none, is known."""
    data = text.encode("utf-8", "replace")
    return find_numbers(text, data, data.translate(OUTLINE), label)


def _kind(
    data: bytes, outline: bytes, start: int, end: int, rules: "_InContext", label: str | None
) -> str:
    """Return the kind of the first layout that fits the number under its label, or ""."""
    for kind, fits, check in rules[_label(outline, start, end) if label is None else label]:
        if fits(data, start, end) and (
            not check or check(data[start:end].translate(None, _NOT_DIGITS))
        ):
            return kind
    return ""


class _InContext(dict[str, list[tuple[str, _Test, Callable[[bytes], bool] | None]]]):
    """For each label, those of one shape's layouts that can hold beside it."""

    def __init__(self, layouts: list[Layout], hyphenated: bool) -> None:
        for label in LABELS:
            self[label] = [
                (_named(layout, label), _test(layout), layout.check)
                for layout in layouts
                if (label not in layout.unless if layout.unless else label == layout.kind)
                or (label is NUMBER and layout.kind == "phone" and hyphenated)
            ]


def _named(layout: Layout, label: str) -> str:
    """Banks number accounts in every way, so the word for one outweighs a merely likely form."""
    return "account" if label == "account" and layout.unless is LIKELY else layout.kind


def _test(layout: Layout) -> _Test:
    return re.compile(layout.value.encode()).match


def _label(outline: bytes, start: int, end: int) -> str:
    """Weigh the label before a number against a unit or a label after it, and attached letters."""
    before = label_at(outline, start)
    if before and before is not NUMBER:
        is_quantity = outline[start:end].isdigit() and label_after(outline, end) is OTHER
        return OTHER if is_quantity else before
    after = label_after(outline, end)
    return CODE if after is not OTHER and _ATTACHED.match(outline, start) else after or before


def _read(run: bytes) -> Iterator[_Reading]:
    """Yield each stretch of whole words that has a known layout, leftmost and longest first."""
    words = list(_WORD.finditer(run))
    dots = [dot.start() for dot in re.finditer(_DOT, run)]
    for n, word in enumerate(words):
        if not word["date"]:
            start = word.start()
            ends = []
            for later in words[n : n + _MOST_WORDS]:
                if later["date"] or later.end() - start > _LONGEST:
                    break
                ends.append(later.end())
            for end in reversed(ends):
                first = start + (run[start] == ord("(") and b")" not in run[start:end])
                sure, rules = _rules(run[first:end], n > 2)
                if sure or rules:
                    opens, closes = first - bisect(dots, first - 1), end - bisect(dots, end - 1)
                    yield first, end, opens, closes, sure, rules


@lru_cache(maxsize=8192)
def _readings(run: bytes) -> tuple[_Reading, ...]:
    return tuple(_read(run))


@lru_cache(maxsize=8192)
def _rules(
    outline: bytes, far_from_words: bool
) -> tuple[tuple[tuple[str, _Test], ...], _InContext | None]:
    shape = outline.decode().replace("·", ".")
    if shape[0] == "+" and ")" in shape.partition("(")[0]:
        shape = f"({shape}"  # The bracket of "(+82) 10" lies before the run.
    layouts = [layout for pattern, layout in _SHAPES if pattern.fullmatch(shape)]
    sure = tuple((layout.kind, _test(layout)) for layout in layouts if layout.unless is SURE)
    others = [
        layout
        for layout in layouts
        if layout.unless or (layout.unless is LABELLED and not far_from_words)
    ]
    return sure, _InContext(others, "-" in shape) if others else None
