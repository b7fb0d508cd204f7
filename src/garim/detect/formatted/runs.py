"""What a run of digits and separators could be, judged from its outline alone.

An outline holds no value, so each judgement is cached. Offsets count bytes of UTF-8.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache

from garim.detect.formatted.labels import BANK, LABELS, NUMBER
from garim.detect.formatted.layouts import LABELLED, LAYOUTS, LIKELY, SURE, Layout
from garim.detect.lazy import lazy

RUN = re.compile(rb"0[-0. ()/_*x\xc2\xb7]{4,}[0*x]")
LONGEST = 48
"""No number is longer, and no longer run is cached."""

type Fits = Callable[[bytes, int, int], object]
type Sure = tuple[tuple[str, Fits], ...]
"""The kind and the `value` test of each layout that needs no context."""

type ByLabel = dict[str, list[tuple[str, Fits, Callable[[bytes], bool] | None]]]
"""For each label, the other layouts that can hold beside it, with their `check`."""

type Reading = tuple[int, int, int, int, Sure, ByLabel]
"""Where a possible number starts and ends in its run, in bytes and then in characters."""

_DOT = "·".encode()
_MOST_WORDS = 13
# A group is digits, perhaps partly starred out. It stops before an extension or Markdown's bold.
_GROUP = rb"(?:0+(?=x0|\*\*(?![0*]))|0[0*x]*|[*x]{3,}0*|(?<=-)[*x]{2}0*)"
_CALENDAR = rb"(?:0000(?P<a>[-/]|\. ?)00?(?P=a)00?|00?(?P<b>[-./])00?(?P=b)0000)(?![0*x]|[-.]0)"
_START_OF_IP_RANGE = rb"(?:0{1,3}\.){3}0{1,3}(?=-0{1,3}\.)"
# Hyphens bind tighter than dots and spaces: the middle of an account number is not a phone.
_WORD = re.compile(
    rb"(?P<date>%b)|%b|(?:\(\+?|\+)?%b(?:(?:\)?-%b)+|(?:\.0++(?!-0))*)"
    % (_CALENDAR, _START_OF_IP_RANGE, _GROUP, _GROUP)
)
# In a word that cannot be an account number, hyphens may join two values, or a value and a date.
_NO_ACCOUNT = re.compile(rb"\(?00?-|\(?(?:-?0){15}")
_UNMISTAKABLE = re.compile(rb"(?<!0)(?:000-0000-0000|000000-0000000)(?!0)")
_SHORTEST_KOREAN_ACCOUNT = 10
# A word this long is a number by itself, and takes no neighbour but a dialling prefix.
_WHOLE = re.compile(rb"0{11,}|0{6}-0{7}|(?=(?:[-.]?0){9})0+(?:[-.]0+){2,}")
_DIALLING_PREFIX = re.compile(rb"\(?(?:\+0{1,3}|00|0000)\)?[ .-]{1,3}(?:\(0\) ?)?")
_LOCAL_PHONES = ("000-0000", "0000-0000")
_SHAPES = [(lazy(layout.shape), layout) for layout in LAYOUTS]


def readings(run: bytes) -> Iterator[Reading]:
    """Yield each stretch of the run that has a known layout, leftmost and longest first.

    `run` opens with the byte before its first digit, which may be + or (.
    """
    dots = [dot.start() for dot in re.finditer(_DOT, run)]
    for start, end, near_words in _stretches(run):
        sure, by_label = _layouts(run[start:end], near_words)
        if sure or by_label:
            opens, closes = start - bisect_left(dots, start), end - bisect_left(dots, end)
            yield start, end, opens, closes, sure, by_label


@lru_cache(maxsize=8192)
def cached_readings(run: bytes) -> tuple[Reading, ...]:
    return tuple(readings(run))


def _stretches(run: bytes) -> Iterator[tuple[int, int, bool]]:
    words = [(word.span(), bool(word["date"])) for word in _WORD.finditer(run)]
    for n, ((start, word_end), _) in enumerate(words):
        ends: list[int] = []
        for (later, end), is_date in words[n : n + _MOST_WORDS]:
            is_whole = _WHOLE.fullmatch(run, later, end)
            if is_date or end - start > LONGEST:
                break
            if is_whole and ends and not _DIALLING_PREFIX.fullmatch(run, start, later):
                break
            ends.append(end)
            if is_whole:
                break
        for end in reversed(ends):
            yield start + (run[start] == ord("(") and b")" not in run[start:end]), end, n < 3
        if _NO_ACCOUNT.match(run, start, word_end):
            for part in _UNMISTAKABLE.finditer(run, start, word_end):
                yield part.start(), part.end(), False


@lru_cache(maxsize=8192)
def _layouts(outline: bytes, near_words: bool) -> tuple[Sure, ByLabel]:
    shape = outline.decode().replace("·", ".")
    if shape[0] == "+" and ")" in shape.partition("(")[0]:
        shape = f"({shape}"  # The bracket of "(+82) 10" lies before the run.
    layouts = [layout for pattern, layout in _SHAPES if pattern.fullmatch(shape)]
    sure = tuple((layout.kind, _fits(layout)) for layout in layouts if layout.unless is SURE)
    others = [row for row in layouts if row.unless or (row.unless is LABELLED and near_words)]
    by_label = {
        label: [
            (_kind(layout, label), _fits(layout), layout.check)
            for layout in others
            if _holds(layout, label, shape)
        ]
        for label in (LABELS if others else ())
    }
    return sure, by_label


def _holds(layout: Layout, label: str, shape: str) -> bool:
    if layout.unless:
        return label not in layout.unless
    if label == BANK:
        return layout.kind == "account" and shape.count("0") >= _SHORTEST_KOREAN_ACCOUNT
    return layout.kind == ("phone" if label == NUMBER and shape in _LOCAL_PHONES else label)


def _kind(layout: Layout, label: str) -> str:
    """Banks number accounts in every way, so the word for one outweighs a merely likely form."""
    gives_way = layout.unless is LIKELY and layout.kind != "phone"
    return "account" if label in ("account", BANK) and gives_way else layout.kind


def _fits(layout: Layout) -> Fits:
    return re.compile(layout.value.encode()).match
