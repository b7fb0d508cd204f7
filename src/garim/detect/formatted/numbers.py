"""Reading runs of digits and separators as personal numbers.

All that can be decided from a run's outline is decided once and cached. An outline holds no value.
Offsets count bytes of UTF-8 until a span is made.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from garim.detect.formatted.cue import OUTLINE
from garim.detect.formatted.labels import CODE, NUMBER, OTHER, label_after, label_at
from garim.detect.formatted.layouts import LABELLED, LAYOUTS, STRONG, SURE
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

# A layout ready to run: its kind, `unless`, `value` compiled, and `check`.
_Rule = tuple[str, frozenset[str] | None, Callable[..., object], Callable[[bytes], bool] | None]
# Where a possible number starts and ends in its run, in bytes and in characters, and its rules.
_Reading = tuple[int, int, int, int, tuple[_Rule, ...]]


def find_numbers(text: str, data: bytes, outline: bytes, given: str | None = None) -> list[Span]:
    """Return the personal numbers in `text`, given its UTF-8 and the outline of that.

    `given` stands in for the label of each number.
    """
    spans = []
    taken = index = last = 0
    for run in _runs(outline):
        passed = last
        first, last = run.span()
        # Searching for the run itself is much quicker than counting the characters before it.
        written = data[first:last].decode()
        offset = text.find(written, index, index + last - passed)
        index = offset + len(written)
        if first:
            first -= 1  # A number may open with + or (.
            offset -= 1
        shape = outline[first:last]
        for start, end, opens, closes, rules in (_readings if last - first < _LONGEST else _read)(
            shape
        ):
            start += first
            end += first
            if start >= taken and (kind := _kind(data, outline, start, end, rules, given)):
                taken = end
                if kind == "phone" and outline[end : end + 1] in b" xe~":
                    closes += len(more[0]) if (more := _EXTENSION.match(outline, end)) else 0
                spans.append(new_span((offset + opens, offset + closes, kind)))
    return spans


def read_labelled(text: str, label: str) -> list[Span]:
    """Return the personal numbers in a piece of text whose label, or "" for none, is known."""
    data = text.encode("utf-8", "replace")
    return find_numbers(text, data, data.translate(OUTLINE), label)


def _kind(
    data: bytes, outline: bytes, start: int, end: int, rules: tuple[_Rule, ...], given: str | None
) -> str | None:
    """Return the kind of the first rule that holds. The words nearby are read only when needed."""
    label = given
    for kind, unless, fits, check in rules:
        if unless is not LABELLED:
            if not fits(data, start, end):
                continue
            if unless is SURE:
                return kind
            if check and not check(data[start:end].translate(None, _NOT_DIGITS)):
                continue
        if label is None:
            label = _label(outline, start, end)
        if unless is not LABELLED:
            if label not in unless:
                return "account" if label == "account" and unless is not STRONG else kind
        elif label == kind or (label is NUMBER and kind == "phone" and b"-" in data[start:end]):
            if fits(data, start, end):
                return kind
    return None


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
                if rules := _rules(run[first:end], n > 2):
                    opens = first - run.count(_DOT, 0, first)
                    yield first, end, opens, end - run.count(_DOT, 0, end), rules


@lru_cache(maxsize=8192)
def _readings(run: bytes) -> tuple[_Reading, ...]:
    return tuple(_read(run))


@lru_cache(maxsize=8192)
def _rules(outline: bytes, far_from_words: bool) -> tuple[_Rule, ...]:
    shape = outline.decode().replace("·", ".")
    if shape[0] == "+" and ")" in shape.partition("(")[0]:
        shape = f"({shape}"  # The bracket of "(+82) 10" lies before the run.
    return tuple(
        (layout.kind, layout.unless, re.compile(layout.value.encode()).match, layout.check)
        for pattern, layout in _SHAPES
        if not (far_from_words and layout.unless is LABELLED) and pattern.fullmatch(shape)
    )
