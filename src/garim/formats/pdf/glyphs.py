"""Content streams, opened up glyph by glyph so that some can be replaced where they stand."""

import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from pypdf import PageObject, PdfWriter
from pypdf.generic import (
    ByteStringObject,
    ContentStream,
    DictionaryObject,
    EncodedStreamObject,
    FloatObject,
    NameObject,
    StreamObject,
)

from garim.formats.pdf import lettering
from garim.formats.pdf.reading import MARK

type Operation = tuple[Any, bytes]
"""Operands and an operator. Those written here are all operator, which pypdf copies as it is."""

_CODES = (
    ("Identity|UCS2|UTF16|^$", re.compile(rb"(?s)..?")),
    ("", re.compile(rb"(?s)[\x81-\xfe].|.")),
)
_BYTE = re.compile(rb"(?s).")
_MARKED = b"/Span<</" + MARK.encode() + b" %d>>BDC<%b>Tj EMC"
_STATE = {b"Tc": "spacing", b"Tw": "word_spacing", b"Tz": "scale"}


@dataclass(frozen=True)
class _State:
    font: NameObject | None = None
    size: float = 0
    spacing: float = 0
    word_spacing: float = 0
    scale: float = 100


class _Glyph(NamedTuple):
    number: int
    code: bytes
    state: _State


class Removal(NamedTuple):
    """A glyph `width` wide goes. If it began a value, `text` is drawn there, `room` wide."""

    width: float
    text: str = ""
    room: float = 0


class Content:
    """The operations of a page or a form. Glyphs are numbered on from `first`."""

    def __init__(
        self, owner: DictionaryObject, resources: DictionaryObject, document: PdfWriter, first: int
    ) -> None:
        self._owner = owner
        self._resources = resources
        self._document = document
        self.next_number = first
        self._operations = content_of(owner, document).operations
        self._shows = dict(self._split())

    def mark(self) -> None:
        """Store the operations with each glyph drawn apart, inside a mark with its number."""
        marked: list[Operation] = []
        for at, (operands, operator) in enumerate(self._operations):
            if at not in self._shows:
                # Replacement text would be read in place of the glyphs under it.
                plain = operator == b"BDC"
                marked.append((operands[:1], b"BMC") if plain else (operands, operator))
                continue
            marked += _line_start(operands, operator)
            for item in self._shows[at]:
                if isinstance(item, _Glyph):
                    marked.append(([], _MARKED % (item.number, item.code.hex().encode())))
                else:
                    marked.append(_show([item]))
        store(self._owner, marked, self._document)

    def remove(self, removals: Mapping[int, Removal]) -> None:
        """Store the operations without the given glyphs, the others staying where they were."""
        new: list[Operation] = []
        for at, (operands, operator) in enumerate(self._operations):
            items = self._shows.get(at, [])
            if not any(isinstance(it, _Glyph) and it.number in removals for it in items):
                new.append((operands, operator))
                continue
            new += _line_start(operands, operator)
            kept: list[_Glyph | float] = []
            for item in items:
                if not isinstance(item, _Glyph) or item.number not in removals:
                    kept.append(item)
                    continue
                removal, state = removals[item.number], item.state
                spacing = state.spacing + state.word_spacing * (item.code == b" ")
                step = -removal.width - (1000 * spacing / state.size if state.size else 0)
                if removal.text:
                    new += [_show(kept), *self._lettered(removal, state)]
                    kept, step = [], step + _drawn_width(removal, state)
                kept.append(step)
            new.append(_show(kept))
        store(self._owner, new, self._document)

    def _lettered(self, removal: Removal, state: _State) -> list[Operation]:
        squeeze = _drawn_width(removal, state) / lettering.width(removal.text)
        drawn: list[Operation] = [([FloatObject(0)], b"Tc"), ([FloatObject(0)], b"Tw")]
        drawn.append(([FloatObject(state.scale * squeeze)], b"Tz"))
        font, codes = lettering.encoded(removal.text, self._resources)
        drawn += [([font, FloatObject(state.size)], b"Tf"), ([ByteStringObject(codes)], b"Tj")]
        drawn += [([FloatObject(getattr(state, name))], it) for it, name in _STATE.items()]
        return drawn + ([([state.font, FloatObject(state.size)], b"Tf")] if state.font else [])

    def _split(self) -> Iterator[tuple[int, list[_Glyph | float]]]:
        """Yield, for each operation that shows text, its glyphs and the steps between them."""
        state, saved = _State(), []
        for at, (operands, operator) in enumerate(self._operations):
            if operator == b"q":
                saved.append(state)
            elif operator == b"Q" and saved:
                state = saved.pop()
            elif operator == b"Tf":
                state = replace(state, font=operands[0], size=float(operands[1]))
            elif operator in _STATE:
                state = replace(state, **cast(Any, {_STATE[operator]: float(operands[0])}))
            elif operator in (b"Tj", b"TJ", b"'", b'"'):
                if operator == b'"':
                    state = replace(
                        state, word_spacing=float(operands[0]), spacing=float(operands[1])
                    )
                shown = operands[0] if operator == b"TJ" else operands[-1:]
                yield at, list(self._items(shown, state))

    def _items(self, shown: list[Any], state: _State) -> Iterator[_Glyph | float]:
        font = entry(entry(self._resources, "/Font"), state.font or "")
        codes = _BYTE
        if font.get("/Subtype") == "/Type0":
            name = font["/Encoding"] if isinstance(font["/Encoding"], str) else ""
            codes = next(pattern for names, pattern in _CODES if re.search(names, name))
        for item in shown:
            if isinstance(item, int | float):
                yield float(item)
                continue
            for code in codes.findall(item.original_bytes):
                yield _Glyph(self.next_number, code, state)
                self.next_number += 1


def _drawn_width(removal: Removal, state: _State) -> float:
    """Text that replaces squeezed text takes its natural width again, as far as there is room."""
    natural = lettering.width(removal.text) * (100 / state.scale if 0 < state.scale < 100 else 1)
    return min(natural, removal.room) if removal.room > 0 else natural


def entry(owner: DictionaryObject, key: str) -> DictionaryObject:
    """Return the dictionary under `key`, or an empty one."""
    # `get` would leave references unresolved.
    value = owner[key] if key in owner else None
    return value if isinstance(value, DictionaryObject) else DictionaryObject()


def drawings(page: PageObject) -> Iterator[tuple[DictionaryObject, DictionaryObject]]:
    """Yield the page and each form that it may draw, with the resources of each."""
    seen: set[int] = set()
    waiting: list[tuple[DictionaryObject, DictionaryObject]] = [(page, entry(page, "/Resources"))]
    while waiting:
        owner, resources = waiting.pop()
        yield owner, resources
        forms = entry(resources, "/XObject")
        for form in (entry(forms, name) for name in forms):
            if form.get("/Subtype") == "/Form" and id(form) not in seen:
                seen.add(id(form))
                waiting.append((form, entry(form, "/Resources") or resources))


def content_of(owner: DictionaryObject, document: PdfWriter) -> ContentStream:
    """Return what a page or a form draws."""
    return ContentStream(
        owner if isinstance(owner, StreamObject) else owner.get("/Contents"), document
    )


def store(owner: DictionaryObject, new: list[Operation], document: PdfWriter) -> None:
    content = ContentStream(None, document)
    content.operations = new
    if isinstance(owner, StreamObject):
        set_data(owner, content.get_data())
    else:
        stream = StreamObject()
        set_data(stream, content.get_data())
        owner[NameObject("/Contents")] = document._add_object(stream.flate_encode())


def set_data(stream: StreamObject, data: bytes) -> None:
    """Replace what a stream holds, whatever filters it had."""
    stream.pop("/DecodeParms", None)
    stream.pop("/Filter", None)
    if isinstance(stream, EncodedStreamObject):
        stream[NameObject("/Filter")] = NameObject("/FlateDecode")
        data = zlib.compress(data)
    stream._data = data
    stream.decoded_self = None


def _line_start(operands: Any, operator: bytes) -> list[Operation]:
    """Return what the quote operators do before they show their text."""
    spacing: list[Operation] = [(operands[:1], b"Tw"), (operands[1:2], b"Tc")]
    return {b'"': [*spacing, ([], b"T*")], b"'": [([], b"T*")]}.get(operator, [])


def _show(items: list[_Glyph | float]) -> Operation:
    merged: list[Any] = []
    for item in items:
        part: Any = item.code if isinstance(item, _Glyph) else item
        if merged and type(merged[-1]) is type(part):
            merged[-1] += part
        else:
            merged.append(part)
    written = (f"<{it.hex()}>" if isinstance(it, bytes) else f" {it:.4f} " for it in merged)
    return [], f"[{''.join(written)}]TJ".encode()
