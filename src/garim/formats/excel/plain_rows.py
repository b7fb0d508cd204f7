"""The quick way through a sheet: rows in the usual form, of which few cells need be looked at."""

import re
from functools import cache

from garim.formats.excel import stretches
from garim.formats.excel.strings import SharedStrings
from garim.formats.walk import Headings, Walk

ROW_ATTRIBUTES = r'(?: [a-zA-Z][\w:]{0,19}+="[\d.:a-z]{1,9}+")*+'
ARITHMETIC = (
    rf'<{stretches.PREFIX}f(?: \w+="[\w:]{{1,15}}")*+'
    rf"(?:/>|>(?:[A-Z$:,()+*/^%. =-]|\d{{1,8}}+(?!\d))*+</{stretches.PREFIX}f>)"
)
"""A formula with no text and no long number in it."""

_EMPTY_CELL = r'<c r="[A-Z]{1,3}+\d{1,7}+"(?: s="\d{1,6}+")?+ ?/>'
_PLAIN_CELL = (
    r'<c r="[A-Z]{1,3}+\d{1,7}+"(?: s="\d{1,6}+")?+'
    r'(?: t="s"><v>\d{1,8}+</v>'
    r'| t="inlineStr"><is><t(?: xml:space="preserve")?+>[^<]++</t></is>'
    rf'|(?: t="[nb]")?+>(?:{ARITHMETIC})?+<v>-?\d{{1,8}}+(?:\.\d++)?+</v>)</c>'
)
_PLAIN_ROWS = re.compile(
    rf'(?:<row r="(\d++)"{ROW_ATTRIBUTES}>(?:{_EMPTY_CELL})*+{_PLAIN_CELL}'
    rf"(?:{_PLAIN_CELL}|{_EMPTY_CELL})*+</row>)++"
)
"""Rows, none of them empty, whose only text of their own is in plain inline strings."""
_INLINE = re.compile(r'(<c r="([A-Z]++)[^>]*+><is>)(<t[^>]*+>)([^<]++)')
_STEP = _INLINE.groups + 1


def rewrite_plain(batch: str, headings: Headings, strings: SharedStrings, walk: Walk) -> str | None:
    """Return the batch rewritten, or None if it has to be read cell by cell."""
    headed = headings.columns
    rows = _PLAIN_ROWS.fullmatch(batch) if headed is not None else None
    if headed is None or rows is None:
        return None
    # Under a heading, a cell that is neither kind of string is a number, which needs its format.
    wanted = "|".join(map(_column_name, headed))
    pattern = rf'<c r="({wanted})\d++"(?: s="\d++")?+(?: t="s"><v>(\d++)|(?! ?/| t="i))'
    shared = re.findall(pattern, batch) if headed else []
    if not all(number for _, number in shared):
        return None
    parts = _INLINE.split(batch) if "<is>" in batch else [batch]
    inline = stretches.decoded(parts[4::_STEP])
    numbers = [int(number) for _, number in shared]
    letters = parts[2::_STEP] + [name for name, _ in shared] if headed else []
    texts = inline + strings.texts(numbers) if headed else []
    columns = list(map(column_number, letters))
    fields = headings.skim(batch.count("</row>"), int(rows[1]), columns, texts)
    if fields is None:
        return None
    own = len(inline)
    strings.fields |= {numbers[at - own]: field for at, field in fields.items() if at >= own}
    changes = walk.editor.edits(inline, {at: field for at, field in fields.items() if at < own})
    parts[2::_STEP] = [""] * own
    for at, new in stretches.encoded(inline, changes).items():
        parts[_STEP * at + 3 : _STEP * at + 5] = stretches.text_tag("", new), new
    return "".join(parts)


@cache
def column_number(letters: str) -> int:
    """A is 1."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _column_name(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return _column_name(before) + chr(65 + last) if number else ""
