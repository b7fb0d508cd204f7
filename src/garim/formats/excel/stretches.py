"""Batches of a streamed part.

A cell or a string in the usual form is matched whole by one pattern. Whatever else a batch holds
is handed, stretch by stretch, to the reader of any other XML.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import IO

from garim.formats.codings import CELL_TEXT
from garim.formats.draft import Draft
from garim.formats.markup import Markup, Vocabulary
from garim.formats.text import batches, blocks
from garim.formats.walk import Fields, Walk
from garim.tokens.edits import Edit, edited

PREFIX = r"(?:\w+:)?"
PLAIN_TEXT = rf'<{PREFIX}t(?: xml:space="preserve")?>([^<]*+)</{PREFIX}t>'
_VISIBLE = re.compile(rf"<({PREFIX})rPh\b.*?</\1rPh>|<{PREFIX}[tv](?:\s[^>]*)?>([^<]*+)", re.DOTALL)


def whole_elements(source: IO[bytes], name: str, walk: Walk) -> Iterator[str]:
    """Yield a part's text in batches that end with a whole element of that name."""
    last = re.compile(rf"(?s).*</{PREFIX}{name}>")

    def cut(text: str) -> int:
        return found.end() if (found := last.match(text)) else 0

    return batches(blocks(source, "utf_8"), walk, cut)


def rewrite_stretches(
    stretches: list[str],
    indexes: Sequence[int],
    vocabulary: Vocabulary,
    walk: Walk,
    fields: Fields = frozendict(),
) -> None:
    """Rewrite the stretches at `indexes` in place. A field names the string that one holds."""
    if not indexes:
        return
    draft = Draft("\0".join(stretches[at] for at in indexes))
    start = 0
    for at in indexes:
        markup = Markup(draft, vocabulary, walk, shown=False)
        markup.tables.field = fields.get(at)
        markup.read(start, start + len(stretches[at]))
        start += len(stretches[at]) + 1
    for at, new in zip(indexes, draft.rewrite(walk).split("\0"), strict=True):
        stretches[at] = new


def decoded(texts: list[str]) -> list[str]:
    together = "".join(texts)
    return list(map(CELL_TEXT.decode, texts)) if "&" in together or "_x" in together else texts


def encoded(texts: Sequence[str], changes: Mapping[int, Sequence[Edit]]) -> dict[int, str]:
    """Return each text that changes as it is to be stored."""
    new = [
        edits[0][2] if edits[0][1] - edits[0][0] == len(texts[at]) else edited(texts[at], edits)
        for at, edits in changes.items()
    ]
    together = "".join(new)
    escaped = new if CELL_TEXT.write(together) == together else map(CELL_TEXT.write, new)
    return dict(zip(changes, escaped, strict=True))


def visible(markup: str | None) -> str:
    """Return the still escaped text of a rich string, without its phonetic runs."""
    return "".join(text for _, text in _VISIBLE.findall(markup)) if markup else ""


def text_element(prefix: str, stored: str) -> str:
    return f"{text_tag(prefix, stored)}{stored}</{prefix}t>"


def text_tag(prefix: str, stored: str) -> str:
    """Excel trims a string, unless told not to."""
    return f"<{prefix}t>" if stored == stored.strip() else f'<{prefix}t xml:space="preserve">'


def woven(gaps: list[str], matches: list[str]) -> str:
    parts = [""] * (len(gaps) + len(matches))
    parts[::2], parts[1::2] = gaps, matches
    return "".join(parts)
