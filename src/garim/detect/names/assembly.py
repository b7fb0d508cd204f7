"""Joins the model's verdicts on single words into names, and finds those names again."""

from collections import Counter
from collections.abc import Iterable

from garim.detect.lazy import lazy
from garim.detect.lexicon.index import comparable, finder_of
from garim.detect.lexicon.rules import is_hangul, rule_for
from garim.detect.names.fields import in_fields, listed_after
from garim.detect.names.network import Part
from garim.detect.names.unspaced import in_long_words
from garim.detect.names.verdict import (
    NEAR,
    SURE,
    WEAK,
    is_doubtful_name,
    is_korean_name,
    is_latin_name,
)
from garim.detect.names.word_lists import borne_names, given_names
from garim.detect.span import Span, new_span

type Name = tuple[int, int, bool]
"""Start, end, and whether it is doubtful: an unfamiliar name with modest odds and no support."""

type Places = dict[int, int]
"""The end of each name, by its start."""

_JOINTS = frozenset((" ", "  ", "   ", "-", "'", "’", ".", ". ", ", ", "·", "", *"*○●□"))
_TOKEN_NUMBER = lazy(r"\w{0,20}-[0-9]{1,12}\\?\]")
_LONGEST_WORD, _LONGEST_NAME = 40, 80
_FEW_NAMES = 16


def assemble(text: str, parts: Iterable[Part]) -> list[Name]:
    """Return the names that `parts` make up, in order."""
    joined: list[tuple[int, int, float]] = []
    for start, end, odds, joins in parts:
        if end - start > _LONGEST_WORD:
            continue
        # Half a name left in the open is a leak, so weak odds are enough to join one.
        joins = joins and bool(joined) and min(odds, joined[-1][2]) > WEAK
        if (
            joins
            and end - joined[-1][0] <= _LONGEST_NAME
            and text[joined[-1][1] : start] in _JOINTS
        ):
            start, _, best = joined.pop()
            odds = max(odds, best)
        joined.append((start, end, odds))
    names = []
    for number, (start, end, odds) in enumerate(joined):
        if text[start - 1 : start] == "[" and _TOKEN_NUMBER.match(text, end):
            continue
        if text[start] < "\u1f00":
            if is_latin_name(text, start, end, odds):
                names.append((start, end, False))
            continue
        if end - start == 3 and text[end - 1] in "이아" and _is_pet_name(text[start:end]):
            end -= 1
        distance = _distance(joined, number) if odds <= SURE and len(joined) > 1 else NEAR
        if is_korean_name(text, start, end, odds, distance):
            names.append((start, end, False))
        elif is_doubtful_name(text, start, end, odds):
            names.append((start, end, True))
    return names


def _is_pet_name(name: str) -> bool:
    """`도윤이` and `지은아` are 도윤 and 지은, and should get their tokens."""
    return name[:2] in given_names() and name[1:] not in borne_names()


def _distance(joined: list[tuple[int, int, float]], number: int) -> int:
    """Return how far the nearest sure name is, or `NEAR` if none is nearer."""
    start, end, _ = joined[number]
    distance = NEAR
    for first, last, odds in joined[max(number - 2, 0) : number + 3]:
        if odds > SURE:
            distance = min(distance, max(start, first) - min(end, last))
    return distance


def completed(text: str, found: list[Name]) -> list[Span]:
    """Return `found` with the names that fields and lists give away, and the repeats of all."""
    placed = in_fields(text)
    if not text.isascii() and (unspaced := in_long_words(text)):
        # The model often cuts a long word one syllable off.
        starts = {start + shift for start, _ in unspaced for shift in (-2, -1, 1, 2)}
        found = [name for name in found if name[0] not in starts or name[1] - name[0] != 3]
        placed += unspaced
    if not found and not placed:
        return []
    sure, doubted = dict(placed), {}
    for start, end, doubtful in found:
        if doubtful:
            doubted[start] = end
        else:
            sure[start] = max(end, sure.get(start, 0))
    for end in [*sure.values()]:
        while (listed := listed_after(text, end)) and listed[0] not in sure:
            start, end = listed
            sure[start] = end
    places = doubted | sure
    if repeats := _repeats(text, places):
        mistakes = _outvoted(text, doubted, sure, repeats)
        places = {a: b for a, b in (places | repeats).items() if text[a:b] not in mistakes}
    spans: list[Span] = []
    for start, end in sorted(places.items()):
        if spans and start < spans[-1].end:
            start, end = spans[-1].start, max(end, spans.pop().end)
        spans.append(new_span((start, end, "person")))
    return spans


def _outvoted(text: str, doubted: Places, sure: Places, repeats: Places) -> set[str]:
    """Return the doubtful names that the model passed over at most of their places: 권태기."""
    votes = Counter(text[start:end] for start, end in doubted.items())
    if not votes:
        return set()
    against = Counter(text[start:end] for start, end in repeats.items())
    losers = {name for name, count in votes.items() if against[name] >= 2 * count}
    return losers - {text[start:end] for start, end in sure.items()}


def _repeats(text: str, places: Places) -> Places:
    """Return the other places where the names at `places`, or a Latin name's words, stand."""
    uses: dict[str, int] = {}
    for start, end in places.items():
        name = text[start:end]
        uses[name] = uses.get(name, 0) + 1
        if " " in name and not is_hangul(name[0]):
            for word in name.split():
                if len(word) > 2 and word.istitle() and word.isalpha():
                    uses[word] = uses.get(word, 0) + 1
    many = len(uses) > _FEW_NAMES
    names = [name for name in uses if len(name) > 1 and (many or text.count(name) > uses[name])]
    if not names:
        return {}
    rules = {key: rule for key in map(comparable, names) if (rule := rule_for("person", key))}
    stands = list(rules.values())
    found = finder_of(list(rules), range(len(rules))).find(text, finished=True)
    # At each start the longest match comes last, so it is the one that stays.
    return {
        start: end
        for number, start, end in found
        if end > places.get(start, 0) and stands[number](text, start, end)
    }
