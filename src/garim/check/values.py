"""What an expression may stand for. A `Value` is the set of all its possibilities."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from garim.check import libraries

if TYPE_CHECKING:
    from garim.check.statements import Block

_LONGEST_PATH = 240


class Ref(NamedTuple):
    """Something from elsewhere, named by the way to it: `openai.OpenAI().chat`.

    A way that starts at `?` starts at a parameter. `guarded` marks a client that goes through
    the gate, and `carried` is prompt text that it was given ahead of the call.
    """

    path: str
    guarded: bool = False
    carried: Value = frozenset()

    def then(self, step: str) -> Atom:
        path = libraries.public(self.path + step)
        if libraries.GATED.fullmatch(path):
            return GATED
        return self._replace(path=path) if len(path) < _LONGEST_PATH else self


@dataclass(frozen=True)
class Constant:
    """Written out in the source. `text` is None where it does not matter."""

    text: str | None = None


@dataclass(frozen=True)
class Gated:
    """Came from `build_prompt` or through the gate."""


@dataclass(eq=False)
class Box:
    """A collection, or text made of parts. It holds whatever is put in, under any of its names."""

    contents: set[Atom] = field(default_factory=set)

    def put(self, value: Iterable[Atom]) -> None:
        self.contents.update(
            CONSTANT if isinstance(a, Constant) and not libraries.HOST.search(a.text or "") else a
            for a in value
        )


@dataclass(eq=False)
class Function:
    """Defined in the project. Its body is read once, when first needed."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    outer: Block
    returns: Value | None = None
    adds: dict[str, Value] = field(default_factory=dict)
    """What it puts into the collection that it is passed, by the parameter's name."""


@dataclass(eq=False)
class Class:
    """Defined in the project. It stands for its instances too."""

    bases: Value
    members: dict[str, Value] = field(default_factory=dict)
    setters: dict[str, list[Function]] = field(default_factory=dict)
    """The methods not yet read that set each attribute."""


type Atom = Ref | Constant | Gated | Box | Function | Class
type Value = frozenset[Atom]

GATED = Gated()
CONSTANT = Constant()
NOTHING: Value = frozenset()
UNKNOWN: Value = frozenset({Ref("unknown")})


def one(atom: Atom) -> Value:
    return frozenset({atom})


def union(values: Iterable[Value]) -> Value:
    return NOTHING.union(*values)


def opened(value: Value) -> Value:
    """Return the value with everything that its boxes hold, at any depth."""
    seen, waiting = set(value), list(value)
    while waiting:
        if isinstance(box := waiting.pop(), Box):
            waiting += box.contents - seen
            seen |= box.contents
    return frozenset(seen)


def refs(value: Value) -> list[Ref]:
    return [atom for atom in opened(value) if isinstance(atom, Ref)]


def texts(value: Value) -> list[str]:
    return [atom.text for atom in opened(value) if isinstance(atom, Constant) and atom.text]


def is_written_out(value: Value) -> bool:
    return bool(value) and all(isinstance(atom, Constant | Box) for atom in opened(value))


def is_gated(prompt: Value) -> bool:
    """Say whether a prompt came through the gate, with nothing added but written-out text."""
    parts = {atom for atom in opened(prompt) if not isinstance(atom, Constant | Box)}
    return parts == {GATED}
