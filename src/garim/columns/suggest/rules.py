"""Proposes a rule for each column of a table, from names, types and sampled values.

A column passes only on positive evidence. A reason never quotes a value.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from garim.columns.matching import folded
from garim.columns.suggest import words as vocabulary
from garim.columns.suggest.evidence import DATE, LABEL, LONG_NUMBER, NUMBER, SHORT_CODE, Evidence
from garim.columns.suggest.words import AMOUNTS, CODES, KEYS, NUMBERS, TIMES, kind_named, words_of
from garim.policy.rules import Mode

type Subject = Literal["people", "things"] | None

_NUMERIC = re.compile(
    r"\b(?:tiny|small|medium|big|binary_)?"
    r"(?:int(?:eger)?|serial|num(?:eric|ber)?|dec(?:imal)?|real|float|double|money)\d?\b",
    re.I,
)
_TEMPORAL = re.compile(r"(?:small)?(?:date|time|year|interval)", re.I)
_FLAG = re.compile(r"bool|bit|tinyint\(1\)", re.I)
_BINARY = re.compile(r"blob|binary|bytea|image|raw|geo|point", re.I)
_OF_PEOPLE = {"phone", "email", "rrn", "ssn", "birthdate", "passport"}
_MEASURES = AMOUNTS | TIMES
_EXPLAINED = _MEASURES | vocabulary.DEALS
_DATED = vocabulary.EVENTS | vocabulary.DEALS


class Sampled(NamedTuple):
    name: str
    type: str = ""
    cells: Sequence[object] = ()


class Proposal(NamedTuple):
    mode: Mode
    reason: str
    kind: str | None = None
    sure: bool = True


_KEY = Proposal("pass", "a key")
_SERIAL = Proposal("pass", "a serial number")
_OWN_NUMBER = Proposal("token", "a number that may be a person's own", sure=False)
_UNRECOGNISED = Proposal("token", "not recognised", sure=False)
_NAMES = Proposal("token", "its values look like names", "person", sure=False)


def propose(table: str, columns: Sequence[Sampled]) -> list[Proposal]:
    """Return a proposal for each column, in order."""
    named = [[w for w in words_of(c.name) if w not in vocabulary.NEUTRAL] or [""] for c in columns]
    seen = [Evidence(column.cells) for column in columns]
    subject = _subject(words_of(table))
    if subject is None and (
        any(kind_named(words) in _OF_PEOPLE for words in named)
        or any(evidence.whole in _OF_PEOPLE for evidence in seen)
    ):
        subject = "people"
    return [
        _propose(words, column.type, subject, evidence)
        for column, words, evidence in zip(columns, named, seen, strict=True)
    ]


def reconciled(names: Sequence[str], proposals: Sequence[Proposal]) -> list[Proposal]:
    """Treat a key alike in every table: masked in one and passed in another, it is neither
    hidden nor can the two be joined."""
    namesakes: dict[str, set[Proposal]] = defaultdict(set)
    for name, proposal in zip(names, proposals, strict=True):
        if not vocabulary.says_nothing(name):
            namesakes[folded(name)].add(proposal)

    def settled(name: str, proposal: Proposal) -> Proposal:
        others = namesakes.get(folded(name), ())
        if proposal in (_OWN_NUMBER, _UNRECOGNISED) and _SERIAL in others:
            return Proposal("pass", "a key of another table")
        masked = [each for each in others if each.mode == "token" and each != _UNRECOGNISED]
        if proposal == _KEY and masked and _SERIAL not in others:
            kind = max(each.kind or "" for each in masked) or None
            return Proposal("token", "masked in another table", kind, sure=False)
        return proposal

    return list(map(settled, names, proposals, strict=True))


def _subject(words: Sequence[str]) -> Subject:
    """Whom the words speak of. The last that says decides."""
    for word in reversed(words):
        if word in vocabulary.PEOPLE:
            return "people"
        if word in vocabulary.THINGS:
            return "things"
    return None


def _propose(words: Sequence[str], type: str, subject: Subject, seen: Evidence) -> Proposal:
    if _FLAG.match(type):
        return Proposal("pass", "a flag")
    if kind := _kind_held(words):
        if kind == "secret":
            return Proposal("full", "named like a secret", kind)
        return Proposal("token", "by its name", kind)
    dated = subject == "things" or not _DATED.isdisjoint(words)
    if not dated and words[-1] not in AMOUNTS | KEYS and seen.births:
        return Proposal("token", "its values look like birth dates", "birthdate", sure=False)
    if _TEMPORAL.match(type):
        return Proposal("pass", "a date or a time")
    # SQLite lets a numeric column hold any text.
    numeric = bool(_NUMERIC.search(type)) and (seen.all(NUMBER) or not seen.texts)
    if not (numeric and words[-1] in _MEASURES) and seen.whole:
        return Proposal("full" if seen.whole == "secret" else "token", "by its values", seen.whole)
    if identifier := _identifier(words, subject, seen, numeric):
        return identifier
    if numeric:
        return _number(words, seen)
    if _BINARY.search(type):
        return Proposal("full", "binary", sure=False)
    return _name(words, subject, seen) or _text(words, subject, seen)


def _kind_held(words: Sequence[str]) -> str | None:
    """The kind that the name mentions, unless it only describes one, as `EMAIL_YN` does."""
    last, kind = words[-1], kind_named(words)
    if kind == "birthdate":
        describes = last in ("year", "yr") or (_describes(last) and last not in TIMES)
    elif kind in ("address", "secret") and last in ("code", "cd", "key", "코드"):
        describes = False
    else:
        describes = _describes(last) and (
            last not in KEYS or kind in ("address", "phone", "email", "ip")
        )
    return None if describes else kind


def _describes(word: str) -> bool:
    return word in CODES or word in KEYS or word in _MEASURES


def _identifier(
    words: Sequence[str], subject: Subject, seen: Evidence, numeric: bool
) -> Proposal | None:
    """The proposal for what has no kind's shape, and may point to one person all the same."""
    last = words[-1]
    if not vocabulary.IDENTIFYING.isdisjoint(words) and (last in KEYS or not _describes(last)):
        return Proposal("token", "may identify a person", sure=False)
    if subject == "things":
        return None
    if last in vocabulary.PLACES:
        return Proposal("token", "a position", "address")
    of = words[:-1] if last in CODES else words
    if last in KEYS or _subject(of) or not _EXPLAINED.isdisjoint(words):
        return None
    if numeric and seen.phones and not seen.serial:
        return Proposal("token", "its values look like phone numbers", "phone", sure=False)
    if last in NUMBERS and seen.all(LONG_NUMBER):
        return _OWN_NUMBER
    unexplained = not (numeric or last in NUMBERS or last in CODES)
    return _OWN_NUMBER if (subject == "people" or unexplained) and seen.scattered else None


def _key(last: str, seen: Evidence) -> Proposal | None:
    named = last in KEYS or last in NUMBERS
    if (named or vocabulary.is_legacy_key(last)) and seen.serial:
        return _SERIAL
    return _KEY if named else None


def _number(words: Sequence[str], seen: Evidence) -> Proposal:
    if key := _key(words[-1], seen):
        return key
    if seen.all(LONG_NUMBER) and _MEASURES.isdisjoint(words):
        return Proposal("token", "long numbers of unknown meaning", sure=False)
    return Proposal("pass", "a number")


def _name(words: Sequence[str], subject: Subject, seen: Evidence) -> Proposal | None:
    """The proposal for a column that is named like a name."""
    (*before, last), person = words, Proposal("token", "by its name", "person")
    if last in vocabulary.PERSON_NAME:
        return person
    if last in vocabulary.PEOPLE:
        keys = seen.texts and all(any(map(str.isdigit, text)) for text in seen.distinct)
        return None if keys else person
    if last not in vocabulary.NAME:
        return None
    of = _subject(before)
    if of == "people" or (before and before[-1] in vocabulary.NAME_PARTS):
        return person
    if of is None and ((before and before[-1] in CODES) or seen.name_things):
        of = "things"
    if of is None and subject == "people":
        return person._replace(sure=not before)
    if not before and seen.names >= 0.8 and len(seen.distinct) > 2 and seen.korean:
        return _NAMES
    if of == "things" or (
        subject == "things" and (not before or (seen.texts and seen.names < 0.3))
    ):
        about = _about(words, subject)
        return _unless_values_within(Proposal("pass", "the name of a thing"), seen, about)
    return person._replace(reason="may be a person's name", sure=seen.names >= 0.5)


def _text(words: Sequence[str], subject: Subject, seen: Evidence) -> Proposal:
    last = words[-1]
    if last in vocabulary.PROSE and (subject != "things" or seen.within):
        # Standing alone, a name has no context for the detectors to go by.
        return _NAMES if seen.korean and seen.names >= 0.5 else Proposal("regex", "free text")
    if (last in CODES or last in vocabulary.THINGS) and last not in ("file", *vocabulary.PROSE):
        about = _about(words, subject) if last in vocabulary.THINGS else subject
        return _unless_values_within(Proposal("pass", "a code or a category"), seen, about)
    if seen.names >= 0.5:
        return _NAMES
    if key := _key(last, seen):
        return _unless_values_within(key, seen, subject)
    if last in _MEASURES:
        return _unless_values_within(Proposal("pass", "a date or an amount"), seen, subject)
    if seen.all(SHORT_CODE):
        return Proposal("pass", "short codes")
    if seen.all(DATE) and (subject != "people" or last.endswith(("dt", "ymd"))):
        return Proposal("pass", "dates")
    if (subject == "things" and seen.texts) or (seen.name_things and subject != "people"):
        return _unless_values_within(Proposal("pass", "describes a thing"), seen, "things")
    if seen.repeat and seen.all(LABEL):
        return Proposal("pass", "a few repeated labels")
    return _UNRECOGNISED


def _about(thing: Sequence[str], subject: Subject) -> Subject:
    """Whom the name of a thing may speak of. A track may be called Mary Jane; a file is hers."""
    return "things" if vocabulary.TITLES.isdisjoint(thing) else subject


def _unless_values_within(passed: Proposal, seen: Evidence, subject: Subject) -> Proposal:
    if subject != "things" and seen.mention_people:
        return Proposal("regex", "its values mention names or addresses", sure=False)
    if seen.within:
        return Proposal("pass", f"{passed.reason}; some cells look personal", sure=False)
    return passed
