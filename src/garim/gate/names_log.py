"""The log of table and column names that reach a reader. The text itself is never changed."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ahocorasick_rs import AhoCorasick, MatchKind

from garim.gate.caller import Caller
from garim.store.database import Database
from garim.store.scope import Scope
from garim.store.shown import not_shown, remember_names, shown_names

if TYPE_CHECKING:
    from garim.gate.exit import Exit

_WORD = re.compile(r"[^\W\d]\w*", re.ASCII)
_LONGEST_TYPED = 20_000

_logged: WeakKeyDictionary[Exit, set[str]] = WeakKeyDictionary()
_typed_in: WeakKeyDictionary[Scope, set[str]] = WeakKeyDictionary()
"""The digests of what was typed, where there is no conversation to store them under."""


def log_names(exit: Exit, texts: Sequence[str]) -> None:
    """Audit the names in `texts` that the conversation was shown, or that the catalogue has.

    A name that the user typed is left out, and one exit logs a name once.
    """
    caller = exit.caller
    if not caller.policy.connections:
        return
    found = _finder(caller).found("\n".join(texts)) - _logged.get(exit, set())
    if new := found and _not_typed(caller, found):
        _logged.setdefault(exit, set()).update(new)
        caller.record(exit.path, "named", names=sorted(new))


def note_typed(caller: Caller, masked_text: str) -> None:
    """Remember which words a user typed, as digests: a name may be typed before it is shown."""
    if not caller.policy.connections:
        return
    text = masked_text[:_LONGEST_TYPED]
    words = {*_WORD.findall(text), *_finder(caller).found(text)}
    digests = {_digest(caller, word) for word in words}
    if caller.conversation is None:
        _typed_in.setdefault(caller.scope, set()).update(digests)
    elif digests:
        remember_names(*_typed_place(caller), digests)


def _not_typed(caller: Caller, names: set[str]) -> set[str]:
    digests = {name: _digest(caller, name) for name in names}
    if caller.conversation is None:
        untyped = set(digests.values()) - _typed_in.get(caller.scope, set())
    else:
        untyped = not_shown(*_typed_place(caller), digests.values())
    return {name for name, digest in digests.items() if digest in untyped}


def _typed_place(caller: Caller) -> tuple[Database, str, str]:
    """Typed words only grow, so they are kept apart from the names, under an id that none has."""
    return caller.gate.store.database, caller.identity.id, f"{caller.conversation}\ttyped"


def _digest(caller: Caller, word: str) -> str:
    return caller.gate.store.digest("typed", caller.identity.id, word.lower())[:8].hex()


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


def _finder(caller: Caller) -> _Finder:
    connections = caller.policy.connections.values()
    known = [name for each in connections for name in each.catalogue]
    if caller.conversation is not None:
        known += shown_names(caller.gate.store.database, caller.identity.id, caller.conversation)
    harmless = [n for each in connections for n in (*each.public, *each.catalogue.values())]
    return _compiled(frozenset(known), frozenset(harmless))


@lru_cache(maxsize=256)
def _compiled(known: frozenset[str], harmless: frozenset[str]) -> _Finder:
    spared = {name.rpartition(".")[2].lower() for name in harmless}
    parts = {part for name in known for part in name.split(".")[-2:]}
    return _Finder(frozenset(p for p in parts if len(p) > 1 and p.lower() not in spared))
