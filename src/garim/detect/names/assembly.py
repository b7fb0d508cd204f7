"""Joins the model's verdicts on single words into names, and finds those names again."""

import re
from collections.abc import Iterable

from garim.detect.lexicon_index import Finder, comparable
from garim.detect.lexicon_rules import is_hangul, rule_for
from garim.detect.names.grammar import title_of
from garim.detect.names.network import Part
from garim.detect.span import Span, new_span

POSSIBLE = -3.0
"""The log-odds that let a word join a name beside it: half a name left in the open is a leak."""

# What a name's best part must reach. Odd shapes are more often a product or a turn of speech.
_USUAL_SHAPE, _ODD_SHAPE = 0.5, 1.5

_JOINTS = frozenset((" ", "  ", "   ", "-", "'", "’", ".", ". ", ", ", "·", "", *"*○●□"))
_WORD_AFTER_SURNAME = re.compile(r"[ ○*O]{0,3}(?:\(?[0-9]+\)? ?)?(\w+)")
# Table1 and itemArray, but not MinSu or McKay.
_IDENTIFIER = re.compile(r"[A-Za-z]+[0-9]|[a-z]+[A-Z][A-Za-z]*\W?")
_TOKEN_NUMBER = re.compile(r"\w{0,20}-[0-9]{1,12}\\?\]")
_FEW_NAMES = 16


def _accepted(text: str, start: int, end: int, score: float) -> bool:
    size = end - start
    if text[start] < "\u1f00" and _IDENTIFIER.fullmatch(text, start, end + 1):
        return False
    if text[start - 1 : start] == "[" and _TOKEN_NUMBER.match(text, end):
        return False
    if size > 1:
        usual = size <= 3 or not is_hangul(text[start])
        return score > (_USUAL_SHAPE if usual else _ODD_SHAPE)
    # Nearly every surname is also a word, so alone it needs a title: 김 씨, 이 회장, 박모.
    following = _WORD_AFTER_SURNAME.match(text, end)
    titled = following and (following[1][0] == "모" or title_of(following[1]))
    return score > _USUAL_SHAPE and bool(titled) and is_hangul(text[start])


def assemble(text: str, parts: Iterable[Part]) -> list[Span]:
    """Return the names that `parts` make up, in order."""
    joined: list[tuple[int, int, float]] = []
    for start, end, score, joins in parts:
        if joins and joined and text[joined[-1][1] : start] in _JOINTS:
            start, _, best = joined.pop()
            score = max(score, best)
        joined.append((start, end, score))
    return [
        new_span((start, end, "person"))
        for start, end, score in joined
        if _accepted(text, start, end, score)
    ]


def with_repeats(text: str, found: list[Span]) -> list[Span]:
    """Add the other places where the names in `found`, or a Latin name's words, stand."""
    uses: dict[str, int] = {}
    for start, end, _ in found:
        name = text[start:end]
        uses[name] = uses.get(name, 0) + 1
        if " " in name and not is_hangul(name[0]):
            for word in name.split():
                if len(word) > 2 and word.istitle() and word.isalpha():
                    uses[word] = uses.get(word, 0) + 1
    many = len(uses) > _FEW_NAMES
    names = [name for name in uses if many or text.count(name) > uses[name]]
    rules = {key: rule for key in map(comparable, names) if (rule := rule_for("person", key))}
    if not rules:
        return found
    stands = list(rules.values())
    places = {start: end for start, end, _ in found}
    for number, start, end in Finder(list(rules), range(len(rules))).find(text):
        if end > places.get(start, 0) and stands[number](text, start, end):
            places[start] = end
    spans: list[Span] = []
    for start, end in sorted(places.items()):
        if spans and start < spans[-1].end:
            start, end = spans[-1].start, max(end, spans.pop().end)
        spans.append(new_span((start, end, "person")))
    return spans
