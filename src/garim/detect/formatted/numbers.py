"""Reading runs of digits and separators as personal numbers.

All that can be decided from a run's outline is decided once and cached. An outline holds no value.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from garim.detect.formatted.cue import OUTLINE
from garim.detect.formatted.labels import CODE, NUMBER, OTHER, label_before
from garim.detect.formatted.layouts import LAYOUTS, STRONG
from garim.detect.span import Span, new_span

_next_run = re.compile(rb"0[-0. ()/_*x\xc2\xb7]{3,}[0*x]").search
_LONGEST = 48
# Hyphens bind tighter than dots and spaces: the middle of an account number is not a phone.
_GROUP = r"(?:0+(?=x0|\*\*(?![0*]))|0[0*x]*|[*x]{3,}0*|(?<=-)[*x]{2}0*)"
_WORD = re.compile(rf"(?:\(\+?|\+)?{_GROUP}(?:(?:\)?-{_GROUP})+|(?:\.0++(?!-0))*)")
_CALENDAR = re.compile(r"0000([-./])00?\1(?:00?)|00?([-./])00?\2(?:00){1,2}")
_NOT_DIGITS = re.compile(r"\D")
_CODE_BEFORE = re.compile(r"(?<=[A-Za-z#$₩€£¥])|(?<=[A-Za-z]-)")
_AFTER = re.compile(
    r"(?P<other>%| ?(?:[만억]? ?원(?![가-힣])|원[이을은의에으입정과도만씩]|달러|KRW|USD)|[건개명회톤](?![가-힣]))"
    r"|(?P<phone> ?번?으?로 ?(?:전화|연락|문자)|[ (-]{1,2}(?i:office|fax|mobile|cell|home)\b)"
    r"|(?P<code>(?!x\d|ext)-?[A-Za-z])"
    r"|[ (]{0,2}(?:(?P<card>[가-힣]{0,3}카드)"
    r"|(?P<account>계좌|통장|[가-힣A-Z]{0,5}(?:은행|뱅크)|농협|(?:국민|신한|우리|하나|기업)[,)]|예금주|으?로 ?(?:입금|송금|이체)))"
)
_EXTENSION = re.compile(r"(?: ?(?:x|ext\.? ?)\d{1,5}|~\d{1,2})(?!\d)")
FORMS = (
    r"[(+]?\d[-\d. ()/_*x·]*",
    r"[(+]?\d[-\d. ()/_*x·]{3,}[\d*x][ (~-]{0,2}[가-힣a-z]{0,8}(?:\.? ?\d*| ?[가-힣]{0,2})",
)
_SHAPES = [(re.compile(layout.shape), layout) for layout in LAYOUTS]


class _Rule(NamedTuple):
    kind: str
    unless: frozenset[str] | None
    fits: Callable[[str], object]
    check: Callable[[str], bool] | None


_Readings = tuple[tuple[int, int, tuple[_Rule, ...]], ...]


def find_numbers(text: str, data: bytes, outline: bytes, label: str | None = None) -> list[Span]:
    """Return the personal numbers in `text`, given its UTF-8 and the outline of that.

    `label` stands in for the words near each number.
    """
    spans = []
    done = last = 0
    while run := _next_run(outline, last):
        first, last = run.span()
        # Searching for the run itself is quicker than counting the characters before it.
        written = data[first:last].decode()
        offset = text.find(written, done)
        done = offset + len(written)
        if first:
            first -= 1  # A number may open with + or (.
            offset -= 1
        shape = outline[first:last]
        taken = 0
        for start, end, rules in _readings(shape) if last - first <= _LONGEST else _split(shape):
            start += offset
            end += offset
            if start >= taken and (kind := _kind(text, start, end, rules, label)):
                taken = end
                if kind == "phone" and text[end : end + 1] in "~x e":
                    end = more.end() if (more := _EXTENSION.match(text, end)) else end
                spans.append(new_span((start, end, kind)))
    return spans


def read_labelled(text: str, label: str) -> list[Span]:
    """Return the personal numbers in a piece of text whose label, or "" for none, is known."""
    data = text.encode("utf-8", "surrogatepass")
    return find_numbers(text, data, data.translate(OUTLINE), label)


def _kind(
    text: str, start: int, end: int, rules: tuple[_Rule, ...], label: str | None
) -> str | None:
    value = text[start:end]
    for kind, unless, fits, check in rules:
        if unless is None:
            if label is None:
                label = _label(text, start, end)
            if label != kind and not (label == NUMBER and kind == "phone" and "-" in value):
                continue
        if not fits(value) or (check and not check(_NOT_DIGITS.sub("", value))):
            continue
        if not unless:
            return kind
        if label is None:
            label = _label(text, start, end)
        if label not in unless:
            return "account" if label == "account" and unless is not STRONG else kind
    return None


def _label(text: str, start: int, end: int) -> str:
    """Return what the words on either side say of the number, or "" if they say nothing."""
    before = label_before(text, start)
    match = _AFTER.match(text, end)
    after = match.lastgroup if match else None
    if after == OTHER:
        return OTHER
    if before and before is not NUMBER:
        return before
    return CODE if _CODE_BEFORE.match(text, start) else after or before or ""


def _split(run: bytes) -> _Readings:
    """Return each stretch of whole words that has a known layout, leftmost and longest first."""
    shape = run.decode(errors="replace").replace("·", ".")
    words = [word.span() for word in _WORD.finditer(shape)]
    readings = []
    for n, (start, first_end) in enumerate(words):
        if _CALENDAR.fullmatch(shape[start:first_end].lstrip("(")):
            continue
        for _, end in reversed(words[n : n + 13]):
            first = start + (shape[start] == "(" and ")" not in shape[start:end])
            if end - first <= _LONGEST and (rules := _rules(shape[first:end], start > 16)):
                readings.append((first, end, rules))
    return tuple(readings)


_readings = lru_cache(maxsize=8192)(_split)


@lru_cache(maxsize=8192)
def _rules(shape: str, far_from_words: bool) -> tuple[_Rule, ...]:
    # The bracket of "(+82) 10" lies before the run.
    whole = f"({shape}" if shape[0] == "+" and ")" in shape.partition("(")[0] else shape
    return tuple(
        _Rule(layout.kind, layout.unless, re.compile(layout.value).match, layout.check)
        for pattern, layout in _SHAPES
        if pattern.fullmatch(whole)
        and not (far_from_words and layout.unless is None and " " in shape)
    )
