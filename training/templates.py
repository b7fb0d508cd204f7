"""Expands the templates in `grammar/` into text with its names marked.

A `[slot]` line starts a list of templates, one a line; under `[slot words]` each word is one.
In a template, `{slot}` draws from a slot, `<a|b>` chooses, `{###}` is digits, and a particle such
as `{은}` takes the form that the syllable before it calls for. Lines that start with `;` are notes.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from random import Random
from typing import NamedTuple

OPEN, CLOSE = "\x02", "\x03"

_SYMBOLS = {"_": " ", "nl": "\n", "tab": "\t", "bar": "|", "none": ""}
_SYMBOLS |= {"lt": "<", "gt": ">", "lb": "{", "rb": "}"}
# The form after a vowel, by the form after a consonant. Any other form drops its first syllable.
_AFTER_VOWEL = {"은": "는", "이": "가", "을": "를", "과": "와", "아": "야", "이에요": "예요"}
_PIECES = re.compile(r"\{[^{}]*\}|[<|>]|[^{<|>]+")

type Node = str | list[list[Node]]


class Example(NamedTuple):
    """`names` are the (start, end) of each name; words in `unsure` teach nothing either way."""

    text: str
    names: list[tuple[int, int]]
    unsure: tuple[tuple[int, int], ...] = ()


def mark(name: str) -> str:
    """Return `name` marked as a name."""
    return f"{OPEN}{name}{CLOSE}"


def unmark(marked: str) -> Example:
    """Return marked text as an example."""
    text, names = "", []
    for number, piece in enumerate(re.split(f"[{OPEN}{CLOSE}]", marked)):
        if number % 2:
            names.append((len(text), len(text) + len(piece)))
        text += piece
    return Example(text, names)


def particle(before: str, form: str) -> str:
    """Return the particle `form` as it is spelled after the text `before`."""
    form = "과" if form == "와" else form
    last = before.rstrip(f"{CLOSE})\"'")[-1:]
    if "가" <= last <= "힣":
        final = (ord(last) - 0xAC00) % 28
        consonant = final != 0 and not (form == "으로" and final == 8)
    else:
        consonant = last in "013678gklmnpt"
    return form if consonant else _AFTER_VOWEL.get(form, form[1:])


def _parse(template: str) -> list[Node]:
    choices: list[list[list[Node]]] = [[[]]]
    for piece in _PIECES.findall(template):
        if piece == "<":
            choices.append([[]])
        elif piece == "|":
            choices[-1].append([])
        else:
            node = choices.pop() if piece == ">" else piece
            choices[-1][-1].append(node)
    [[nodes]] = choices
    return nodes


class Templates:
    """The grammar files, plus `sources`: slots that code fills."""

    def __init__(self, random: Random, sources: Mapping[str, Callable[[], str]]) -> None:
        self._random, self._sources = random, sources
        self.slots: dict[str, list[list[Node]]] = {}
        for path in sorted((Path(__file__).parent / "grammar").glob("*.txt")):
            for line in path.read_text("utf-8").splitlines():
                if header := re.fullmatch(r"\[(\w+)( words)?\]", line):
                    slot, by_word = self.slots.setdefault(header[1], []), header[2]
                elif line and not line.startswith(";"):
                    slot.extend(map(_parse, line.split() if by_word else [line]))

    def draw(self, slot: str) -> str:
        """Return marked text drawn from `slot`."""
        return self._expand([self.slots[slot]], "")

    def _expand(self, nodes: list[Node], text: str) -> str:
        for node in nodes:
            if isinstance(node, list):
                text = self._expand(self._random.choice(node), text)
            elif node[0] != "{":
                text += node
            elif (slot := node[1:-1]) in self.slots:
                text = self._expand(self._random.choice(self.slots[slot]), text)
            elif slot in self._sources:
                text += self._sources[slot]()
            elif slot[0] == "#":
                text += "".join(self._random.choices("0123456789", k=len(slot)))
            else:
                text += _SYMBOLS[slot] if slot.isascii() else particle(text, slot)
        return text
