"""Reading a run of digits and separators as personal numbers."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from garim.detect.formatted.labels import NUMBER, OTHER, label_before
from garim.detect.formatted.layouts import LABELLED, SHAPES, SURE, Needs
from garim.detect.span import Span

RUN = re.compile(rb"0(?:[-. ()/_]{0,3}[0*]|[- ]?xx+|(?<=xx)x){5,}+")
"""A run, in the outline of a text (see `outline`)."""

_LONGEST = 48
# Hyphens bind tighter than dots and spaces: the middle of an account number is not a phone.
_WORD = re.compile(r"\(?\+?[0*x]+(?:\)?-[0*x]+)+|(?:\(\+?|\+)?[0*x]+(?:\.[0*x]+(?![-0*x]))*")
_NOT_DIGITS = re.compile(r"\D")
_CODE_BEFORE = re.compile(r"(?<=[A-Za-z#$₩€£¥])|(?<=[A-Za-z]-)|(?<=\d,)(?=\d{3}\.)")
_UNIT_AFTER = re.compile(
    r"(?!x\d|ext)-?[A-Za-z]|%| ?(?:원(?![가-힣])|원[이을은의에으입정과도만씩]|달러|만 ?원|KRW|USD)|[건개명회톤](?![가-힣])"
)
_KIND_AFTER = re.compile(
    r"[ (]{0,2}(?:(?P<account>계좌|통장|[가-힣A-Z]{0,5}(?:은행|뱅크)|농협|국민|신한|우리\)|하나\)|예금주|으?로 ?(?:입금|송금|이체))"
    r"|(?P<card>[가-힣]{0,3}카드)|(?P<phone>번?으?로 ?(?:전화|연락|문자)|-?(?:[Oo]ffice|[Ff]ax|[Mm]obile)\b))"
)
_EXTENSION = re.compile(r"(?: ?(?:x|ext\.? ?)\d{1,5}|~\d{1,2})(?!\d)")
_IDENTITY = frozenset(["rrn", "foreigner_id"])


class _Rule(NamedTuple):
    kind: str
    needs: Needs
    fits: Callable[[str], object]
    check: Callable[[str], bool] | None


class _Reading(NamedTuple):
    start: int
    end: int
    rules: tuple[_Rule, ...]


def read_run(text: str, offset: int, run: bytes, label: str | None = None) -> list[Span]:
    """Return the personal numbers in the run whose outline is `run`, at `offset` in `text`.

    `label` stands in for the words before the run.
    """
    spans = []
    taken = 0
    for start, end, rules in _readings(run) if len(run) <= _LONGEST else _split(run):
        if start >= taken and (kind := _kind(text, offset + start, offset + end, rules, label)):
            taken = end
            end += offset
            if kind == "phone" and (extension := _EXTENSION.match(text, end)):
                end = extension.end()
            spans.append(Span(offset + start, end, kind))
    return spans


def _kind(
    text: str, start: int, end: int, rules: tuple[_Rule, ...], label: str | None
) -> str | None:
    value = text[start:end]
    looked = label is not None
    for kind, needs, fits, check in rules:
        if not fits(value) or (check and not check(_NOT_DIGITS.sub("", value))):
            continue
        if needs is SURE:
            return kind
        if not looked:
            looked = True
            label = _label(text, start, end)
        if label == kind or (label in _IDENTITY and kind in _IDENTITY and needs is not LABELLED):
            return kind
        if needs is not LABELLED and label != OTHER:
            return (
                label
                if label == "account" and kind in ("rrn", "card") and value.isdigit()
                else kind
            )
        if label == NUMBER and kind == "phone" and "-" in value:
            return kind
    return None


def _label(text: str, start: int, end: int) -> str | None:
    label = label_before(text, start)
    if label is None and _CODE_BEFORE.match(text, start):
        return OTHER
    if _UNIT_AFTER.match(text, end):
        return OTHER
    if label in (None, NUMBER) and (after := _KIND_AFTER.match(text, end)):
        return after.lastgroup
    return label


def _split(run: bytes) -> tuple[_Reading, ...]:
    """Return every stretch of whole words that has a known layout, leftmost and longest first."""
    shape = run.decode()
    words = [word.span() for word in _WORD.finditer(shape)]
    readings = []
    for n, (start, _) in enumerate(words):
        for _, end in reversed(words[n : n + 16]):
            first = start + (shape[start] == "(" and ")" not in shape[start:end])
            if end - first <= _LONGEST and (rules := _rules(shape[first:end])):
                readings.append(_Reading(first, end, rules))
    return tuple(readings)


_readings = lru_cache(maxsize=4096)(_split)


@lru_cache(maxsize=4096)
def _rules(shape: str) -> tuple[_Rule, ...]:
    return tuple(
        _Rule(row.kind, row.needs, re.compile(row.value).match, row.check)
        for pattern, row in SHAPES
        if pattern.fullmatch(shape)
    )
