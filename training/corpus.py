"""The training text: annotated public sentences, copies with other names, and generated text."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from garim.detect.fold import fold
from garim.detect.names.grammar import title_of
from training.fillers import fillers
from training.people import People
from training.sources import Sources
from training.templates import Example, Templates, mark, particle, unmark

HELD_OUT = 10
"""Rows whose number is a multiple of this are never trained on."""

_NEXT_WORD = re.compile("[ 0-9]*([가-힣]+)")
_PARTICLE = re.compile("(?:(은|는)|(이|가)|(을|를)|(과|와))(?![가-힣])")


def annotated(path: Path) -> Iterator[Example]:
    """Yield the training rows of an annotated set."""
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        row = json.loads(line)
        text = fold(row["text"]).text
        if number % HELD_OUT and len(text) == len(row["text"]):
            people = sorted((s["start"], s["end"]) for s in row["spans"] if s["kind"] == "person")
            # The news writes "A씨" so as not to name someone. That is no name to hide.
            yield Example(text, [(a, b) for a, b in people if not re.fullmatch("[A-Z]", text[a:b])])


def renamed(example: Example, rename: Callable[[str], str]) -> Example:
    """Return `example` with other names, and the particles that go with them."""
    marked, done = "", 0
    for start, end in example.names:
        marked += example.text[done:start] + mark(rename(example.text[start:end]))
        done = end
        if following := _PARTICLE.match(example.text, end):
            marked += particle(marked, "은이을와"[(following.lastindex or 1) - 1])
            done = following.end()
    return unmark(marked + example.text[done:])


def without_guesswork(example: Example, surnames: list[str], famous: set[str]) -> Example:
    """Set aside lone nicknames and film characters, which only a film-goer could tell from things.

    A model that is taught them takes every unfamiliar loanword for a name.
    """
    text = example.text

    def guesswork(start: int, end: int) -> bool:
        name, following = text[start:end], _NEXT_WORD.match(text, end)
        korean = len(name) == 3 and name[0] in surnames
        introduced = following and (title_of(following[1]) or following[1][0] == "모")
        return not (korean or introduced or name in famous or " " in name or len(name) > 4)

    return example._replace(unsure=tuple(name for name in example.names if guesswork(*name)))


def in_lower_case(example: Example, everyday: set[str]) -> Example:
    """Return `example` as typed in a hurry. Without its capital, `song` is not a name."""
    text = example.text.lower()
    unsure = tuple((start, end) for start, end in example.names if text[start:end] in everyday)
    return Example(text, example.names, unsure)


def build_corpus(data: Path, sources: Sources, random: Random, size: int) -> list[Example]:
    """Return the examples to train on. `size` is the number of generated Korean passages."""
    people = People(random, sources)
    templates = Templates(random, fillers(random, sources, people))

    def another(name: str) -> str:
        if name.isascii():
            return people.english() if " " in name else random.choice((people.first, people.last))()
        if len(name) == 1:
            return people.surname()[0] if name in sources.surnames else name
        if len(name) == 3 and name[0] in sources.surnames:
            return people.korean()
        return people.foreign() if len(name) > 2 else name

    klue = list(annotated(data / "text" / "klue.jsonl"))
    web = list(annotated(data / "text" / "en_uner.jsonl"))
    korean = klue * 2 + [renamed(row, another) for row in klue * 2 if row.names]
    words = {word for kind in ("noun", "place", "form", "adverb") for word in sources.korean[kind]}
    famous = {name for name in sources.korean["person"] if len(name) > 2} - words
    korean = [without_guesswork(row, sources.surnames, famous) for row in korean]
    korean += [unmark(templates.draw("korean")) for _ in range(size)]
    korean += [unmark(templates.draw("everyday")) for _ in range(size)]
    english = web * 3 + [renamed(row, another) for row in web * 6 if row.names]
    english += [unmark(templates.draw("english")) for _ in range(size // 3)]
    everyday = {w for w in sources.english_words if sources.english_frequency.get(w, 0) > 1e-5}
    hurried = [in_lower_case(row, everyday) for row in english[::12] if "İ" not in row.text]
    examples = korean + english + hurried
    random.shuffle(examples)
    return examples
