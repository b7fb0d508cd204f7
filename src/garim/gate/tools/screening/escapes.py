"""A tool's text is often a piece of JSON, HTML or a URL, whose escapes could hide a value."""

import re
from collections.abc import Callable, Mapping, Sequence

from garim.formats.codings import ENTITY, JSON_STRING, URL, XML_TEXT, Coding
from garim.formats.readable import Readable, texts_as_read
from garim.tokens.edits import Edit

# Other ASCII stays percent-encoded: a password in a URL is known by the marks round it.
_ESCAPE = re.compile(
    rf"(?<!\\)\\+(?:u[0-9A-Fa-f]{{4}}|[nrt])|{ENTITY}"
    r"|(?i:%2[0D]|%[CD][0-9A-F]%[89AB][0-9A-F]|%E[0-9A-F](?:%[89AB][0-9A-F]){2})"
)


def _read(escape: str) -> str:
    if escape[0] == "\\":
        return JSON_STRING.read("\\" + escape.lstrip("\\"))
    return (URL if escape[0] == "%" else XML_TEXT).read(escape)


_MIXED = Coding(escape=_ESCAPE, read=_read)


def through_escapes(
    edits: Callable[[Sequence[str]], Mapping[int, Sequence[Edit]]], texts: Sequence[str]
) -> dict[int, list[Edit]]:
    """Run `edits` on the texts as they read, and return edits for them as they are written."""
    readable = {
        index: Readable(text, _MIXED)
        for index, text in enumerate(texts)
        if "\\" in text or "%" in text or "&" in text
    }
    read = texts_as_read(texts, readable)
    found = {index: list(each) for index, each in edits(read).items()}
    for index in readable.keys() & found.keys():
        for at, edit in enumerate(found[index]):
            start, end = readable[index].as_written(edit.start, edit.end)
            found[index][at] = edit._replace(start=start, end=end)
    return found


def as_read(text: str) -> str:
    return _MIXED.decode(text)
