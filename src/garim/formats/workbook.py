"""The two parts of a workbook that grow with its rows, streamed: sheets and shared strings.

A cell or string in the usual form is matched whole by one pattern. Whatever else lies between
those matches is read as any other XML is.
"""

import codecs
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from typing import IO

from lxml import etree

from garim.formats import numbers
from garim.formats.archive import Archive
from garim.formats.codings import CELL_TEXT
from garim.formats.draft import Draft
from garim.formats.encoding import batches
from garim.formats.markup import Markup
from garim.formats.names import Names
from garim.formats.vocabularies.spreadsheet import spreadsheet
from garim.formats.walk import Fields, Headings, Walk
from garim.formats.xml import well_formed
from garim.tokens.edits import edited

_P = r"(?:\w+:)?"
_PLAIN_TEXT = rf'<{_P}t(?: xml:space="preserve")?>([^<]*+)</{_P}t>'
_STRING = re.compile(
    rf"(<({_P})si(?:/>|>(?:{_PLAIN_TEXT}(?:<{_P}phoneticPr(?: \w+=\"\w{{1,20}}\")*/>)?"
    rf"|(.*?))</\2si>))",
    re.DOTALL,
)
_CELL = re.compile(
    rf"(<({_P})c(?:\s+(?:r=[\"']([A-Z]{{1,3}})(\d+)|s=[\"'](\d+)|t=[\"'](\w+)|(?:cm|vm|ph)=[\"']\d{{1,6}})[\"'])*+"
    rf"\s*(?:/>|>\s*(<\2f\b[^>]*?(?:/>|>[^<]*+</\2f>))?\s*"
    rf"(?:<\2v(?: xml:space=\"preserve\")?>([^<]*+)</\2v>|<\2is>{_PLAIN_TEXT}</\2is>|(.*?))\s*</\2c>))",
    re.DOTALL,
)
_ROW_TAGS = re.compile(rf'(?:\s+|</{_P}row>|<{_P}row(?: [\w:]+="[\d.:a-z]{{1,9}}")*+ ?/?>)*+')
_ARITHMETIC = re.compile(
    rf'<{_P}f(?: \w+="[\w:]{{1,15}}")*+(?:/>|>(?:[A-Z$:,()+*/^%. =-]|\d{{1,8}}+(?!\d))*+</{_P}f>)'
)
_ROW_START = re.compile(rf"<{_P}row\b")
_VISIBLE = re.compile(rf"<({_P})rPh\b.*?</\1rPh>|<{_P}[tv](?:\s[^>]*)?>([^<]*+)", re.DOTALL)
_SHORTEST_NUMBER = 9
_BLOCK_BYTES = 1 << 18


class Workbook:
    """The sheets of a package, if it has any. They must be rewritten before the shared strings."""

    def __init__(self, archive: Archive, names: Names, walk: Walk) -> None:
        self._archive = archive
        self._names = names
        self._walk = walk
        self._vocabulary = spreadsheet(names)
        self._parts = {member.filename for member in archive.members}
        self._sheets: dict[str, str] = {}
        self._strings_part: str | None = None
        self._styles_part: str | None = None
        self._from_1904 = False
        self._string_fields: dict[int, str] = {}
        if "xl/workbook.xml" in self._parts:
            self._find_parts()

    def streams(self, part: str) -> bool:
        return part in self._sheets or part == self._strings_part

    def rewrite(self, part: str, source: IO[bytes], target: IO[bytes]) -> None:
        if part in self._sheets:
            self._walk.show(f"\n## {self._names.sheet(self._sheets[part])}\n")
            sheet = _Sheet(self, self._walk.editor.headings(), self._walk)
            texts = map(sheet.rewrite, self._batches(source, "row"))
        else:
            texts = self._rewrite_strings(self._batches(source, "si"))
        for text in texts:
            if self._walk.transcript is None:
                target.write(text.encode())

    def rewrite_markup(self, pieces: Sequence[str], fields: Sequence[str | None] = ()) -> list[str]:
        """Rewrite stretches of XML in one batch. A field names the string that its stretch holds."""
        draft = Draft("\0".join(pieces))
        start = 0
        for index, piece in enumerate(pieces):
            markup = Markup(draft, self._vocabulary, self._walk, shown=False)
            markup.tables.field = fields[index] if fields else None
            markup.read(start, start + len(piece))
            start += len(piece) + 1
        return draft.rewrite(self._walk).split("\0") if pieces else []

    @cached_property
    def strings(self) -> list[str]:
        """The shared strings as they read, by number."""
        if self._strings_part is None:
            return []
        strings: list[str] = []
        with self._archive.open(self._strings_part) as source:
            for text in self._batches(source, "si", checked=False):
                parts = _STRING.split(text)
                strings += _decoded(
                    [
                        it or _visible(other)
                        for it, other in zip(parts[3::5], parts[4::5], strict=True)
                    ]
                )
        return strings

    @cached_property
    def number_formats(self) -> dict[str, str]:
        """By style number, the formats that show a date or lay digits out."""
        if self._styles_part is None:
            return {}
        styles = self._tree(self._styles_part)
        codes = dict.fromkeys(map(str, numbers.BUILT_IN_DATES), numbers.DATE)
        for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
            code = custom.get("formatCode", "")
            if numbers.is_date(code):
                codes[custom.get("numFmtId", "")] = numbers.DATE
            elif numbers.is_digit_mask(code):
                codes[custom.get("numFmtId", "")] = code
        used = enumerate(it.get("numFmtId", "") for it in styles.iterfind("{*}cellXfs/{*}xf"))
        return {str(style): codes[number] for style, number in used if number in codes}

    def shown(self, stored: str, style: str | None) -> str:
        """Return what a number cell shows, as far as that matters here."""
        code = self.number_formats.get(style or "0")
        if code == numbers.DATE:
            return numbers.shown_date(stored, self._from_1904)
        return numbers.shown_digits(stored, code)

    def name_string(self, number: int, field: str) -> None:
        """Note that a shared string is used under a heading."""
        self._string_fields.setdefault(number, field)

    def _find_parts(self) -> None:
        paths = {}
        for relation in self._tree("xl/_rels/workbook.xml.rels"):
            path = posixpath.normpath(posixpath.join("/xl", relation.get("Target", "")))[1:]
            kind = relation.get("Type", "").rpartition("/")[2]
            if kind == "worksheet":
                paths[relation.get("Id")] = path
            elif kind == "sharedStrings" and path in self._parts:
                self._strings_part = path
            elif kind == "styles" and path in self._parts:
                self._styles_part = path
        book = self._tree("xl/workbook.xml")
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            for key, value in sheet.items():
                if key.endswith("}id") and value in paths:
                    self._sheets[paths[value]] = sheet.get("name", "")
        settings = book.iterfind("{*}workbookPr")
        self._from_1904 = any(it.get("date1904") in ("1", "true") for it in settings)

    def _tree(self, part: str) -> etree._Element:
        with self._walk.inside(part), self._archive.open(part) as source:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
            return etree.fromstring(self._walk.whole(source), parser)

    def _batches(self, source: IO[bytes], unit: str, checked: bool = True) -> Iterator[str]:
        """Yield a part's text in batches that end with a whole `unit` element."""
        last = re.compile(rf"(?s).*</{_P}{unit}>")
        blocks: Iterable[str] = codecs.iterdecode(
            iter(lambda: source.read(_BLOCK_BYTES), b""), "utf-8"
        )
        if checked:
            blocks = well_formed(blocks, self._walk)
        return batches(blocks, self._walk, lambda text: it.end() if (it := last.match(text)) else 0)

    def _rewrite_strings(self, texts: Iterable[str]) -> Iterator[str]:
        first = 0
        for text in texts:
            parts = _STRING.split(text)
            gaps, stored, prefixes, plain, other = (parts[at::5] for at in range(5))
            named = self._string_fields
            fields = {at: named[first + at] for at in range(len(stored)) if first + at in named}
            first += len(stored)
            if self._walk.transcript is not None:
                continue
            strings = _decoded([it or "" for it in plain])
            for at, edits in self._walk.editor.edits(strings, fields).items():
                new = CELL_TEXT.write(edited(strings[at], edits))
                stored[at] = (
                    f"<{prefixes[at]}si>{_text_element(prefixes[at], new)}</{prefixes[at]}si>"
                )
            rich = list(compress(count(), other))
            new_rich = self.rewrite_markup(
                [stored[at] for at in rich], [fields.get(at) for at in rich]
            )
            _put(stored, rich, new_rich)
            unusual = [at for at in compress(count(), gaps) if not gaps[at].isspace()]
            _put(gaps, unusual, self.rewrite_markup([gaps[at] for at in unusual]))
            yield _woven(gaps, stored)


class _Sheet:
    def __init__(self, workbook: Workbook, headings: Headings, walk: Walk) -> None:
        self._workbook = workbook
        self._headings = headings
        self._walk = walk
        self._row = 0

    def rewrite(self, text: str) -> str:
        """Rewrite a batch of whole rows."""
        workbook = self._workbook
        parts = _CELL.split(text)
        (
            gaps,
            stored,
            prefixes,
            letters,
            row_numbers,
            styles,
            types,
            formulas,
            values,
            inline,
            other,
        ) = (parts[at::11] for at in range(11))
        rows, columns = self._positions(gaps, letters, row_numbers)
        shared = workbook.strings
        texts = _decoded([it or value or "" for it, value in zip(inline, values, strict=True)])
        rich = [at for at in compress(count(), other) if not other[at].endswith("v/>")]
        for at in rich:
            texts[at] = CELL_TEXT.decode(_visible(other[at]))
        numeric, own, by_number = [], [], []
        for at in compress(count(), texts):
            kind = types[at]
            if kind == "s":
                by_number.append(at)
            elif other[at]:
                continue
            elif kind is None or kind == "n":
                numeric.append(at)
            else:
                own.append(at)
        string_numbers = {at: int(texts[at]) for at in by_number}
        for at, number in string_numbers.items():
            texts[at] = shared[number]
        formats = workbook.number_formats
        for at in numeric:
            if styles[at] in formats or "E" in texts[at]:
                texts[at] = workbook.shown(texts[at], styles[at])
        fields = self._headings.read(rows, columns, texts)
        if self._walk.transcript is not None:
            self._show(rows, columns, texts, fields)
            return ""

        for at in fields.keys() & string_numbers.keys():
            workbook.name_string(string_numbers[at], fields[at])
        own += [
            at
            for at in numeric
            if at in fields
            or (
                len(texts[at]) >= _SHORTEST_NUMBER
                and formats.get(styles[at]) != numbers.DATE
                and "." not in texts[at][:-5]
            )
        ]
        computed = [
            at for at in compress(count(), formulas) if not _ARITHMETIC.fullmatch(formulas[at])
        ]
        for at, new in zip(
            computed, workbook.rewrite_markup([formulas[at] for at in computed]), strict=True
        ):
            stored[at] = stored[at].replace(formulas[at], new, 1)
            formulas[at] = new
        own.sort()
        own_fields = {index: fields[at] for index, at in enumerate(own) if at in fields}
        for index, edits in self._walk.editor.edits([texts[at] for at in own], own_fields).items():
            at = own[index]
            new = CELL_TEXT.write(edited(texts[at], edits))
            stored[at] = _text_cell(
                prefixes[at], letters[at], row_numbers[at], styles[at], formulas[at], new
            )
        _put(
            stored,
            rich,
            workbook.rewrite_markup([stored[at] for at in rich], [fields.get(at) for at in rich]),
        )
        unusual = [at for at in compress(count(), gaps) if not _ROW_TAGS.fullmatch(gaps[at])]
        _put(gaps, unusual, workbook.rewrite_markup([gaps[at] for at in unusual]))
        return _woven(gaps, stored)

    def _positions(
        self, gaps: list[str], letters: list[str], row_numbers: list[str]
    ) -> tuple[list[int], list[int]]:
        if all(letters):
            numbered = {name: _column_number(name) for name in set(letters)}
            return list(map(int, row_numbers)), list(map(numbered.__getitem__, letters))
        # A cell may leave its position out, and then follows the one before it.
        rows, columns, column = [], [], 0
        for gap, name in zip(gaps, letters, strict=False):
            if started := len(_ROW_START.findall(gap)):
                self._row, column = self._row + started, 0
            column = _column_number(name) if name else column + 1
            rows.append(self._row)
            columns.append(column)
        return rows, columns

    def _show(self, rows: list[int], columns: list[int], texts: list[str], fields: Fields) -> None:
        changes = self._walk.editor.edits(texts, fields)
        lines: dict[int, list[str]] = {}
        for at in compress(count(), texts):
            line = lines.setdefault(rows[at], [])
            line += [""] * (columns[at] - 1 - len(line))
            line.append(re.sub(r"[\t\r\n]+", " ", edited(texts[at], changes.get(at, ()))))
        self._walk.show("".join("\t".join(line) + "\n" for line in lines.values()))


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _decoded(texts: list[str]) -> list[str]:
    together = "".join(texts)
    return list(map(CELL_TEXT.decode, texts)) if "&" in together or "_x" in together else texts


def _visible(markup: str | None) -> str:
    """Return the still escaped text of a rich string, without its phonetic runs."""
    return "".join(text for _, text in _VISIBLE.findall(markup or ""))


def _text_element(prefix: str, text: str) -> str:
    return f'<{prefix}t xml:space="preserve">{text}</{prefix}t>'


def _text_cell(
    prefix: str,
    column: str | None,
    row: str | None,
    style: str | None,
    formula: str | None,
    text: str,
) -> str:
    """Return a cell that holds `text` as text, whatever its type was."""
    head = (
        f"<{prefix}c"
        + (f' r="{column}{row}"' if column else "")
        + (f' s="{style}"' if style else "")
    )
    if formula:
        return f'{head} t="str">{formula}<{prefix}v>{text}</{prefix}v></{prefix}c>'
    return (
        f'{head} t="inlineStr"><{prefix}is>{_text_element(prefix, text)}</{prefix}is></{prefix}c>'
    )


def _put(items: list[str], indexes: Sequence[int], new: Sequence[str]) -> None:
    for at, item in zip(indexes, new, strict=True):
        items[at] = item


def _woven(gaps: list[str], matches: list[str]) -> str:
    parts = [""] * (len(gaps) + len(matches))
    parts[::2], parts[1::2] = gaps, matches
    return "".join(parts)
