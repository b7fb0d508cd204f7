"""The log of table and column names that reach a reader. The text itself is never changed."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ahocorasick_rs import AhoCorasick, MatchKind

from garim.gate.caller import Caller
from garim.store.shown import remember_names, shown_names

if TYPE_CHECKING:
    from garim.gate.exit import Exit

_TYPED = "typed:"
"""Marks the keyed digest of a typed word among a conversation's names."""
_WORD = re.compile(r"[^\W\d]\w*", re.ASCII)
_LONGEST_TYPED = 20_000

_noted: WeakKeyDictionary[object, set[str]] = WeakKeyDictionary()
"""For an exit, what it has logged. For a scope with no conversation, what was typed."""


def log_names(exit: "Exit", texts: Sequence[str]) -> None:
    """Audit the names in `texts` that the conversation was shown, or that the catalogue has.

    A name that the user typed is left out, and one exit logs a name once.
    """
    caller = exit.caller
    if not caller.policy.connections:
        return
    remembered = _remembered(caller)
    found = _finder(caller, remembered).found("\n".join(texts))
    if new := {n for n in found - _noted.get(exit, set()) if _typed(caller, n) not in remembered}:
        _noted.setdefault(exit, set()).update(new)
        caller.record(exit.path, "named", names=sorted(new))


def note_typed(caller: Caller, masked_text: str) -> None:
    """Remember which words a user typed, as digests: a name may be typed before it is shown."""
    if not caller.policy.connections:
        return
    text, remembered = masked_text[:_LONGEST_TYPED], _remembered(caller)
    words = {*_WORD.findall(text), *_finder(caller, remembered).found(text)}
    if new := {_typed(caller, word) for word in words} - remembered:
        if caller.conversation is None:
            _noted.setdefault(caller.scope, set()).update(new)
        else:
            remember_names(caller.gate.store.database, caller.identity.id, caller.conversation, new)


class _Finder:
    """A name with an underscore is found in any case. One like `Rank` only as it is spelled."""

    def __init__(self, names: frozenset[str]) -> None:
        self._names = sorted(names)
        lowered = [name.lower() for name in self._names]
        self._automaton = AhoCorasick(lowered, matchkind=MatchKind.Standard)

    def found(self, text: str) -> set[str]:
        if not self._names:
            return set()
        # U+0130 is the one letter whose lower case is longer, which would shift the offsets.
        text = text.replace("\\_", "_").replace("\u0130", "I")
        found, reach = set(), 0
        matches = self._automaton.find_matches_as_indexes(text.lower(), overlapping=True)
        for number, start, end in sorted(matches, key=lambda match: (match[1], -match[2])):
            name = self._names[number]
            if end > reach and _stands_alone(name, text, start, end):
                found.add(name)
                reach = end
        return found


def _stands_alone(name: str, text: str, start: int, end: int) -> bool:
    """A particle may follow, and a file name may go on after an underscore."""
    beside = [c for c in (text[max(start - 1, 0) : start], text[end : end + 1]) if c.isascii()]
    if any(c.isalnum() for c in beside):
        return False
    return "_" in name or ("_" not in beside and text[start:end] == name)


def _finder(caller: Caller, remembered: set[str]) -> _Finder:
    connections = caller.policy.connections.values()
    known = [name for name in remembered if not name.startswith(_TYPED)]
    known += [name for each in connections for name in each.catalogue]
    harmless = [n for each in connections for n in (*each.public, *each.catalogue.values())]
    return _compiled(frozenset(known), frozenset(harmless))


@lru_cache(maxsize=256)
def _compiled(known: frozenset[str], harmless: frozenset[str]) -> _Finder:
    spared = {name.rpartition(".")[2].lower() for name in harmless}
    parts = {part for name in known for part in name.split(".")[-2:]}
    return _Finder(frozenset(p for p in parts if len(p) > 1 and p.lower() not in spared))


def _remembered(caller: Caller) -> set[str]:
    if caller.conversation is None:
        return _noted.get(caller.scope, set())
    return shown_names(caller.gate.store.database, caller.identity.id, caller.conversation)


def _typed(caller: Caller, word: str) -> str:
    return _TYPED + caller.gate.store.digest("typed", caller.identity.id, word.lower())[:8].hex()
