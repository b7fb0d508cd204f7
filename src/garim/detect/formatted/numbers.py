"""Reading runs of digits and separators as personal numbers.

All that can be decided from a run's outline is decided once and cached. An outline holds no value.
Offsets here count bytes of UTF-8, and become characters only for the numbers that are found.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from garim.detect.formatted.cue import OUTLINE
from garim.detect.formatted.labels import CODE, NUMBER, OTHER, label_after, label_at
from garim.detect.formatted.layouts import LABELLED, LAYOUTS, STRONG, SURE
from garim.detect.span import Span, new_span

_runs = re.compile(rb"0[-0. ()/_*x\xc2\xb7]{3,}[0*x]").finditer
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
    r"[(+]?\d[-\d. ()/_*x·]{3,}[\d*x][ (~-]{0,2}[가-힣a-z]{0,8}(?:\.? ?\d*| ?[가-힣]{0,2})",
)

# A layout ready to run: its kind, `unless`, `value` compiled, and `check`.
_Rule = tuple[str, frozenset[str] | None, Callable[..., object], Callable[[bytes], bool] | None]
# Where a possible number starts and ends in its run, its length in characters, and its rules.
_Reading = tuple[int, int, int, tuple[_Rule, ...]]


def find_numbers(data: bytes, outline: bytes, given: str | None = None) -> list[Span]:
    """Return the personal numbers in UTF-8 text. `given` stands in for the label of each."""
    spans = []
    taken = index = 0
    for run in _runs(outline):
        first, last = run.span()
        if first:
            first -= 1  # A number may open with + or (.
        shape = outline[first:last]
        for start, end, length, rules in (
            _readings(shape) if last - first < _LONGEST else _read(shape)
        ):
            start += first
            end += first
            if start < taken or not (kind := _kind(data, outline, start, end, rules, given)):
                continue
            if kind == "phone" and (extension := _EXTENSION.match(outline, end)):
                length += extension.end() - end
                end = extension.end()
            index += len(data[taken:start].decode("utf-8", "surrogatepass")) + length
            taken = end
            spans.append(new_span((index - length, index, kind)))
    return spans


def read_labelled(text: str, label: str) -> list[Span]:
    """Return the personal numbers in a piece of text whose label, or "" for none, is known."""
    data = text.encode("utf-8", "surrogatepass")
    return find_numbers(data, data.translate(OUTLINE), label)


def _kind(
    data: bytes, outline: bytes, start: int, end: int, rules: tuple[_Rule, ...], label: str | None
) -> str | None:
    """Return the kind of the first rule that holds. The words nearby are read only when needed."""
    looked_after = label is not None
    for kind, unless, fits, check in rules:
        if unless is not LABELLED:
            if not fits(data, start, end):
                continue
            if unless is SURE:
                return kind
            if check and not check(data[start:end].translate(None, _NOT_DIGITS)):
                continue
        if label is None:
            label = label_at(outline, start)
        if unless is STRONG:
            if label is not OTHER:
                return kind
            continue
        if not looked_after:
            looked_after = True
            label = _whole_label(label, outline, start, end)
        if unless is not LABELLED:
            if label not in unless:
                return "account" if label == "account" and kind != "phone" else kind
        elif (
            label == kind or (label is NUMBER and kind == "phone" and b"-" in data[start:end])
        ) and fits(data, start, end):
            return kind
    return None


def _whole_label(before: str, outline: bytes, start: int, end: int) -> str:
    """Weigh the label before a number against a unit or a label after it, and attached letters."""
    after = label_after(outline, end)
    if after is OTHER:
        return OTHER
    if before and before is not NUMBER:
        return before
    return CODE if _ATTACHED.match(outline, start) else after or before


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
                    yield first, end, len(run[first:end].decode()), rules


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
