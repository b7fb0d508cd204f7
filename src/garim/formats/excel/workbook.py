"""Finds a package's sheets and shared strings, and rewrites them."""

import posixpath
from collections.abc import Iterator
from typing import IO

from lxml import etree

from garim.formats.archive import Archive
from garim.formats.excel.numbers import NumberFormats
from garim.formats.excel.sheet import Sheet
from garim.formats.excel.stretches import whole_elements
from garim.formats.excel.strings import SharedStrings
from garim.formats.names import Names
from garim.formats.vocabularies.spreadsheet import spreadsheet
from garim.formats.walk import Walk
from garim.formats.xml import well_formed


class Workbook:
    """`parts` are those that it rewrites, in the order in which they must be."""

    def __init__(self, archive: Archive, names: Names, walk: Walk) -> None:
        self._archive = archive
        self._names = names
        self._walk = walk
        self._vocabulary = spreadsheet(names)
        present = {member.filename for member in archive.members}
        by_id, by_type = {}, {}
        for relation in self._tree("xl/_rels/workbook.xml.rels"):
            path = posixpath.normpath(posixpath.join("/xl", relation.get("Target", "")))[1:]
            kind = relation.get("Type", "").rpartition("/")[2]
            if path in present:
                by_type[kind] = path
                by_id[relation.get("Id"), kind] = path
        book = self._tree("xl/workbook.xml")
        self._sheets = {
            by_id[value, "worksheet"]: sheet.get("name", "")
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id") and (value, "worksheet") in by_id
        }
        styles = self._tree(by_type["styles"]) if "styles" in by_type else None
        self._formats = NumberFormats(book, styles)
        strings = [by_type["sharedStrings"]] if "sharedStrings" in by_type else []
        self._strings = SharedStrings(batch for part in strings for batch in self._read(part))
        self.parts = [*self._sheets, *strings]

    def rewrite(self, part: str, source: IO[bytes], target: IO[bytes]) -> None:
        walk = self._walk
        if part in self._sheets:
            walk.show(f"\n## {self._names.sheet(self._sheets[part])}\n")
            sheet = Sheet(self._strings, self._formats, self._vocabulary, walk)
            for batch in whole_elements(source, "row", walk):
                target.write(sheet.rewrite(batch).encode())
            sheet.well_formed.close()
        elif walk.transcript is None:
            self._strings.spare(it for sheet in self._sheets for it in self._read(sheet, "row"))
            batches = well_formed(whole_elements(source, "si", walk), walk)
            for batch in self._strings.rewrite(batches, self._vocabulary, walk):
                target.write(batch.encode())

    def _read(self, part: str, element: str = "si") -> Iterator[str]:
        with self._archive.open(part) as source:
            yield from whole_elements(source, element, self._walk)

    def _tree(self, part: str) -> etree._Element:
        with self._walk.inside(part), self._archive.open(part) as source:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
            return etree.fromstring(self._walk.whole(source), parser)
