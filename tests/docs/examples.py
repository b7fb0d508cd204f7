"""Finding every example on every page. A block or a command of an unknown sort is an error."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SHELLS = ("sh", "console", "")
LANGUAGES = (*SHELLS, "python", "yaml", "json", "text")
"""`text` is for output and diagrams."""
OTHER_PROGRAMS = ("pip", "uv", "apt-get", "pytest", "python", "export", "docker")
"""They install things or take minutes, so they are not run."""
PLACEHOLDER = re.compile(r"\b[A-Z]{2,}\b|^[A-Z]$")


class Example(NamedTuple):
    """`language` is `inline` for code within a sentence or a table."""

    place: str
    language: str
    text: str


class Command(NamedTuple):
    words: list[str]
    stdin: str

    @property
    def is_template(self):
        return any(map(PLACEHOLDER.search, self.words))


def examples(page):
    line = 0
    for token in MarkdownIt().enable("table").parse(page.read_text("utf-8")):
        line = token.map[0] + 1 if token.map else line
        place = f"{page.name}:{line}"
        if token.type in ("fence", "code_block"):
            assert token.info in LANGUAGES, f"{place}: nothing tests a {token.info} block"
            yield Example(place, token.info, token.content)
        for child in token.children or ():
            if child.type == "code_inline":
                yield Example(place, "inline", child.content)


def commands(example):
    """Yield each command line, with what `echo` pipes into it."""
    lines = example.text.replace("\\\n", " ").splitlines()
    if example.language not in SHELLS:
        mentions = example.language in ("inline", "text")
        lines = [line for line in lines if mentions and re.match(r"(uv run )?garim \w", line)]
    elif any(line.startswith("$ ") for line in lines):
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    for line in lines:
        line = re.sub(r"\[(-[^]]*|[A-Z]+)\]", r"\1", line)  # What is optional is given.
        words, stdin = shlex.split(line, comments=True), ""
        if words[:1] == ["echo"]:
            _, stdin, _, *words = words
        while words and re.match(r"\w+=", words[0]):
            words.pop(0)
        if words := words[2:] if words[:2] == ["uv", "run"] else words:
            known = words[0] in ("garim", *OTHER_PROGRAMS)
            assert known, f"{example.place}: nothing tests {words[0]}; mark output as text"
            yield Command(words, stdin)
