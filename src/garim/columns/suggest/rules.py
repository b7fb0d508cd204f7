"""Proposes a rule for each column of a table, from names, types and sampled values.

A column passes only on positive evidence. A reason never quotes a value.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from garim.columns.suggest import words as vocabulary
from garim.columns.cells import cell_text
from garim.columns.suggest.words import kind_named, words_of
from garim.detect.span import Span
from garim.policy.rules import Mode

Detect = Callable[[str], Sequence[Span]]

_NUMERIC = re.compile(r"(?<!po)int|serial|num|dec|real|float|double|money", re.I)
_TEMPORAL = re.compile(r"date|time|year|interval", re.I)
_FLAG = re.compile(r"bool|^bit|^tinyint\(1\)", re.I)
_BINARY = re.compile(r"blob|binary|bytea|image|raw|geo|point", re.I)
_DATE = re.compile(r"(?:19|20)\d\d[-./]?[01]\d(?:[-./]?[0-3]\d)?(?:[ T]?[\d:.+Z]{4,})?")
_SHORT = re.compile(r"[-+]?\d{1,5}(?:\.\d+)?|[A-Z]{1,3}|(?i:true|false|yes|no)")
_LABEL = re.compile(r"[a-z_-]{1,20}|[A-Z][A-Z\d_-]{0,11}")
_KOREAN_NAME = re.compile(
    "[김이박최정강조윤장임한오서신권황안송전홍유고문양손배백허남심노하곽성차주우구민류나진지엄채원천방공현함변염여추도소석선설마길][가-힣]{2}"
)
_WESTERN_NAME = re.compile(r"[A-Z][a-z]+(?: [A-Z]\.?)? [A-Z][a-z'-]+")
_LONGEST_SAMPLE = 2000


class Sampled(NamedTuple):
    name: str
    type: str = ""
    cells: Sequence[object] = ()


class Proposal(NamedTuple):
    mode: Mode
    reason: str
    kind: str | None = None
    sure: bool = True


class _Evidence(NamedTuple):
    """`whole` is the kind that the cells mostly are; `within`, whether any holds a formatted value.

    `names` is the share that are a name, and `unnetted` the share with a name or an address in.
    """

    texts: list[str]
    whole: str | None
    within: bool
    names: float
    unnetted: float


def propose(table: str, columns: Sequence[Sampled], detect: Detect) -> list[Proposal]:
    """Return a proposal for each column, in order."""
    kinds = {kind_named(words_of(column.name)) for column in columns}
    subject = _subject(words_of(table))
    if subject is None and kinds & {"phone", "email", "rrn", "ssn", "birthdate", "passport"}:
        subject = "people"
    return [_propose(column, subject, _evidence(column.cells, detect)) for column in columns]


def _subject(words: Sequence[str]) -> str | None:
    """Whether the words speak of `people` or of `things`. The last that says either decides."""
    for word in reversed(words):
        if word in vocabulary.PEOPLE:
            return "people"
        if word in vocabulary.THINGS:
            return "things"
    return None


def _evidence(cells: Sequence[object], detect: Detect) -> _Evidence:
    texts = [cell_text(cell).strip()[:_LONGEST_SAMPLE] for cell in cells if cell is not None]
    texts = list(filter(None, texts))
    distinct = set(texts)
    whole: Counter[str] = Counter()
    within, unnetted = False, 0
    for text in distinct:
        spans = detect(text)
        within = within or any(span.kind != "person" for span in spans)
        # A lone word is too often taken for a name: a city, a brand.
        unnetted += " " in text and any(
            span.kind == "address" or (span.kind == "person" and span.end - span.start < len(text))
            for span in spans
        )
        kinds = {span.kind for span in spans if span.end - span.start >= 0.6 * len(text)}
        if _KOREAN_NAME.fullmatch(text) or _WESTERN_NAME.fullmatch(text):
            kinds.add("person")
        whole.update(kinds)
    names = whole.pop("person", 0) / max(1, len(distinct))
    commonest = [kind for kind, count in whole.most_common(1) if count * 2 >= len(distinct)]
    return _Evidence(
        texts, commonest[0] if commonest else None, within, names, unnetted / max(1, len(distinct))
    )


def _propose(column: Sampled, subject: str | None, seen: _Evidence) -> Proposal:
    words = [w for w in words_of(column.name) if w not in vocabulary.NEUTRAL] or [""]
    last, kind = words[-1], kind_named(words)
    if _FLAG.search(column.type):
        return Proposal("pass", "a flag")
    describes = last in vocabulary.CODES | vocabulary.AMOUNTS | vocabulary.KEYS | vocabulary.TIMES
    if kind == "birthdate":
        describes = describes and (last not in vocabulary.TIMES or last in ("year", "yr"))
    elif kind in ("address", "secret") and last in ("code", "cd", "key", "코드"):
        describes = False
    elif last in vocabulary.KEYS and kind not in ("address", "phone", "email", "ip"):
        describes = kind is None
    if kind == "secret" and not describes:
        return Proposal("full", "named like a secret", kind)
    if kind and not describes:
        return Proposal("token", "by its name", kind)
    if _TEMPORAL.search(column.type):
        return Proposal("pass", "a date or a time")
    numeric = bool(_NUMERIC.search(column.type))
    if seen.whole and not (numeric and last in vocabulary.AMOUNTS | vocabulary.TIMES):
        return Proposal("full" if seen.whole == "secret" else "token", "by its values", seen.whole)
    if not vocabulary.IDENTIFYING.isdisjoint(words) and (not describes or last in vocabulary.KEYS):
        return Proposal("token", "may identify a person", sure=False)
    explained = _subject(words) or not vocabulary.DEALS.isdisjoint(words)
    if last in vocabulary.NUMBERS and subject == "people" and not explained and _long(seen):
        return Proposal("token", "a long number that may be a person's own", sure=False)
    if last in vocabulary.PLACES and subject != "things":
        return Proposal("token", "a position", "address")
    if numeric and all(_is_number(text) for text in seen.texts):
        return _number(words, seen)
    if _BINARY.search(column.type):
        return Proposal("full", "binary", sure=False)
    return _name(words, subject, seen) or _text(words, subject, seen)


def _is_number(text: str) -> bool:
    """SQLite lets a numeric column hold any text."""
    return bool(re.fullmatch(r"[-+$]?[\d.,]+(?:[eE][-+]?\d+)?|nan|inf", text))


def _long(seen: _Evidence) -> bool:
    return bool(seen.texts) and all(re.fullmatch(r"(?:\d[- ]?){10,}", text) for text in seen.texts)


def _number(words: Sequence[str], seen: _Evidence) -> Proposal:
    if words[-1] in vocabulary.KEYS | vocabulary.NUMBERS:
        return Proposal("pass", "a key")
    if _long(seen) and (vocabulary.AMOUNTS | vocabulary.TIMES).isdisjoint(words):
        return Proposal("token", "long numbers of unknown meaning", sure=False)
    return Proposal("pass", "a number")


def _name(words: Sequence[str], subject: str | None, seen: _Evidence) -> Proposal | None:
    """The proposal for a column that is named like a name."""
    last, person = words[-1], Proposal("token", "by its name", "person")
    if last in vocabulary.PERSON_NAME:
        return person
    if last in vocabulary.PEOPLE:
        keys = seen.texts and all(any(map(str.isdigit, text)) for text in seen.texts)
        return None if keys else person
    if last not in vocabulary.NAME:
        return None
    before = words[:-1]
    of = _subject(before[-1:]) or _subject(before)
    if of == "people" or (before and before[-1] in vocabulary.NAME_PARTS):
        return person
    if of is None and before and before[-1] in vocabulary.CODES:
        of = "things"
    if of is None and subject == "people":
        return person._replace(sure=not before)
    if not before and seen.names >= 0.8 and len(set(seen.texts)) > 2 and _mostly_korean(seen.texts):
        return person._replace(reason="its values look like names", sure=False)
    if of == "things" or (subject == "things" and not before):
        return _unless_values_within("the name of a thing", seen, "things")
    if subject == "things" and seen.texts and seen.names < 0.3:
        return _unless_values_within("the name of a thing", seen, "things")
    return person._replace(reason="may be a person's name", sure=seen.names >= 0.5)


def _text(words: Sequence[str], subject: str | None, seen: _Evidence) -> Proposal:
    last, texts = words[-1], seen.texts
    if last in vocabulary.PROSE and (subject != "things" or seen.within):
        return Proposal("regex", "free text")
    if last in vocabulary.CODES | vocabulary.THINGS - vocabulary.PROSE and last != "file":
        about = "things" if last in vocabulary.THINGS else subject
        return _unless_values_within("a code or a category", seen, about)
    if seen.names >= 0.5:
        return Proposal("token", "its values look like names", "person", sure=False)
    if last in vocabulary.KEYS | vocabulary.NUMBERS:
        return _unless_values_within("a key", seen, subject)
    if last in vocabulary.TIMES | vocabulary.AMOUNTS:
        return _unless_values_within("a date or an amount", seen, subject)
    if texts and all(map(_SHORT.fullmatch, texts)):
        return Proposal("pass", "short codes")
    if texts and subject != "people" and all(map(_DATE.fullmatch, texts)):
        return Proposal("pass", "dates")
    if subject == "things" and texts:
        return _unless_values_within("describes a thing", seen, subject)
    if texts and len(set(texts)) * 2 <= len(texts) and all(map(_LABEL.fullmatch, texts)):
        return Proposal("pass", "a few repeated labels")
    return Proposal("token", "not recognised", sure=False)


def _mostly_korean(texts: Sequence[str]) -> bool:
    return sum(not text.isascii() for text in texts) * 2 > len(texts)


def _unless_values_within(reason: str, seen: _Evidence, subject: str | None) -> Proposal:
    """The net under passed text finds formatted values, but neither names nor addresses."""
    if subject != "things" and seen.unnetted >= 0.2:
        return Proposal("regex", "its values mention names or addresses", sure=False)
    if seen.within:
        return Proposal("pass", f"{reason}; some cells look personal", sure=False)
    return Proposal("pass", reason)
