"""All of a PDF but its page text: annotations, forms, outlines, metadata, attachments, pictures."""

import re
from collections.abc import Iterator
from typing import Any

from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    BooleanObject,
    ByteStringObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    StreamObject,
    TextStringObject,
)

from garim.formats.draft import Draft, Piece
from garim.formats.links import read_value
from garim.formats.pdf.glyphs import content_of, entry, set_data, store
from garim.formats.pdf.reading import form_text
from garim.formats.pdf.values import Replacements
from garim.formats.pictures import GREY
from garim.formats.walk import AUTHOR, INCIDENTAL, Walk
from garim.tokens.edits import Edit, edited

Container = DictionaryObject | ArrayObject

_DATES = ("/M", "/CreationDate", "/ModDate", "/LastModified")
_LOOKS = ("/DA", "/DS", "/Font", "/ColorSpace", "/OutputIntents")
_STRUCTURE = frozenset((*_DATES, *_LOOKS, "/ID", "/NM", "/CheckSum", "/Producer", "/Lang"))
_PRIVATE = ("/PieceInfo", "/Thumb", "/Perms", "/DSS", "/XFA")
"""Second copies that programs keep for themselves, and what vouches for the unchanged file."""
_PROSE = ("/Contents", "/Title", "/Subject", "/Keywords", "/V", "/Alt", "/ActualText", "/RC")
_OPAQUE = frozenset({"/3D", "/RichMedia", "/Movie", "/Sound", "/Screen"})
_WRITTEN_NAME = re.compile(r"[^ -~]|@|(?<![A-Za-z\d])\d{3}-?\d{4}")
_MORE_THAN_DRAWING = re.compile(rb"BI\s|/ActualText|/Alt|/E\b|%")


def rewrite(document: PdfWriter, walk: Walk, drawn: Replacements) -> bool:
    """Rewrite in place, and return whether any text changed. `drawn` holds the pages' values."""
    containers = list(_containers(document, walk))
    keys = {key for it in containers if isinstance(it, DictionaryObject) for key in it}
    if not walk.passes([key for key in keys if _WRITTEN_NAME.search(key)]):
        raise walk.refusal("has a personal value as the name of a choice or of a property")
    changed = False
    for owner in containers:
        if isinstance(owner, DictionaryObject):
            changed |= _rewrite_streams(owner, document, walk)
    slots = [(owner, key) for owner in containers for key, _ in _strings(owner)]
    olds = [_text(owner[key].get_object()) for owner, key in slots]
    draft = Draft("\0".join(old.replace("\0", " ") for old in olds))
    start = 0
    for (owner, key), old in zip(slots, olds, strict=True):
        read_value(draft, Piece(start, start + len(old)), walk, _field(owner, key))
        start += len(old) + 1
    for (owner, key), old, new in zip(slots, olds, draft.rewrite(walk).split("\0"), strict=False):
        new = edited(new, [Edit(*found) for found in drawn.find(new)])
        if key in ("/V", "/DV") and old.isascii():
            new = walk.editor.in_english(new)  # The field's own font has to draw it.
        if key in ("/Contents", "/V") and new.strip():
            walk.show(new + "\n")
        if new != old.replace("\0", " "):
            is_name = isinstance(owner[key].get_object(), NameObject)
            owner[key] = NameObject(new) if is_name else TextStringObject(new)
            changed = True
    if walk.transcript is None:
        for owner in containers:
            if isinstance(owner, DictionaryObject) and "/AP" in owner:
                _drop_stale_appearance(owner, document, walk, drawn)
    return changed


def _containers(document: PdfWriter, walk: Walk) -> Iterator[Container]:
    seen = set()
    pages = {page.indirect_reference for page in document.pages}
    waiting: list[Any] = [document.root_object, document._info]
    while waiting:
        item = waiting.pop()
        item = item and item.get_object()
        if not isinstance(item, Container) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, ArrayObject):
            waiting += reversed(item)
        else:
            if walk.editor.hides:
                _strip(item, walk)
                if item.get("/Type") == "/Page" and item.indirect_reference not in pages:
                    item.clear()  # A deleted page that a link still leads to.
            waiting += [value for key, value in reversed(item.items()) if key not in _STRUCTURE]
        yield item


def _strip(owner: DictionaryObject, walk: Walk) -> None:
    if owner.get("/Subtype") in _OPAQUE and "/Rect" in owner:
        raise walk.refusal("holds sound, video or a 3D model, which cannot be checked; remove it")
    if "/NeedsRendering" in owner and owner["/NeedsRendering"] == BooleanObject(True):
        raise walk.refusal("is an XFA form, which cannot be checked; print it to a plain PDF")
    for key in _PRIVATE:
        owner.pop(key, None)
    if "/ByteRange" in entry(owner, "/V"):
        del owner["/V"]  # A signature holds its signer's certificate, and no longer verifies.


def _strings(owner: Container) -> Iterator[tuple[Any, Any]]:
    for key, value in owner.items() if isinstance(owner, DictionaryObject) else enumerate(owner):
        value = value.get_object() if value is not None else None
        if key in _STRUCTURE:
            continue
        if isinstance(value, TextStringObject | ByteStringObject) or (
            isinstance(value, NameObject) and _WRITTEN_NAME.search(value)
        ):
            yield key, value


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str) else bytes(value).decode("utf-8", "replace")


def _field(owner: Container, key: Any) -> str | None:
    if not isinstance(owner, DictionaryObject):
        return None
    if key in ("/V", "/DV") and "/T" in owner:
        return str(owner["/T"])
    commented = key == "/T" and "/Rect" in owner and owner.get("/Subtype") != "/Widget"
    return AUTHOR if key == "/Author" or commented else None if key in _PROSE else INCIDENTAL


def _rewrite_streams(owner: DictionaryObject, document: PdfWriter, walk: Walk) -> bool:
    """Rewrite the picture that `owner` is, or the files and the text streams that it refers to."""
    if isinstance(owner, StreamObject) and owner.get("/Subtype") == "/Image":
        if not walk.editor.keeps_picture(False):
            _blank(owner)
    elif walk.editor.hides and (owner.get("/Type") == "/Page" or "/BBox" in owner):
        _clear_content(owner, document, walk)
    files = entry(owner, "/EF")
    name = (
        _text(owner["/UF"] if "/UF" in owner else owner["/F"])
        if files and ("/UF" in owner or "/F" in owner)
        else "attachment.bin"
    )
    streams = {id(it): (name, it) for it in (entry(files, key) for key in files)}
    for key, called in (
        ("/Metadata", "metadata.xml"),
        ("/JS", "script.js"),
        ("/RC", "note.html"),
        ("/V", "value.txt"),
        ("/RV", "value.html"),
    ):
        streams[id(key)] = called, entry(owner, key)
    changed = False
    shown, walk.transcript = walk.transcript, walk.transcript if files else None
    for called, stream in streams.values():
        if (
            isinstance(stream, StreamObject)
            and (new := walk.nested(called, stream.get_data())) != stream.get_data()
        ):
            set_data(stream, new)
            stream.pop("/Params", None)
            changed = True
    walk.transcript = shown
    return changed


def _blank(picture: StreamObject) -> None:
    stencil = "/ImageMask" in picture and picture["/ImageMask"] == BooleanObject(True)
    picture.clear()
    entries: dict[str, Any] = {"/Type": NameObject("/XObject"), "/Subtype": NameObject("/Image")}
    entries |= {"/Width": NumberObject(1), "/Height": NumberObject(1)}
    if stencil:
        entries["/ImageMask"] = BooleanObject(True)
    else:
        entries |= {"/ColorSpace": NameObject("/DeviceGray"), "/BitsPerComponent": NumberObject(8)}
    picture.update({NameObject(key): value for key, value in entries.items()})
    set_data(picture, bytes([GREY]))


def _clear_content(owner: DictionaryObject, document: PdfWriter, walk: Walk) -> None:
    """Take inline pictures, comments and replacement text that may not pass out of a drawing."""
    if not isinstance(owner, StreamObject) and "/Contents" not in owner:
        return
    content = content_of(owner, document)
    if not _MORE_THAN_DRAWING.search(content.get_data()):
        return
    kept = []
    for operands, operator in content.operations:
        if operator == b"INLINE IMAGE" and not walk.editor.keeps_picture(False):
            continue
        if operator in (b"BDC", b"DP") and isinstance(operands[1], DictionaryObject):
            # Spread over several marks, a value could not be seen here; the glyphs say the same.
            for key, value in list(_strings(operands[1])):
                if key == "/ActualText" or not walk.editor.passes([_text(value)], {}):
                    del operands[1][key]
        kept.append((operands, operator))
    store(owner, kept, document)


def _drop_stale_appearance(
    note: DictionaryObject, document: PdfWriter, walk: Walk, drawn: Replacements
) -> None:
    """An annotation carries a drawing of its text. Viewers draw a new one when it has none."""
    looks = [entry(entry(note, "/AP"), key) for key in ("/N", "/R", "/D")]
    looks += [
        entry(look, key) for look in looks if not isinstance(look, StreamObject) for key in look
    ]
    texts = [form_text(look, document) for look in looks if isinstance(look, StreamObject)]
    value = note["/V"] if "/V" in note else entry(note, "/Parent").get("/V")
    shows_text = isinstance(value, TextStringObject) or note.get("/Subtype") == "/FreeText"
    if (
        shows_text
        or any(any(drawn.find(text)) for text in texts)
        or not walk.editor.passes(texts, {})
    ):
        del note["/AP"]
        if form := entry(document.root_object, "/AcroForm"):
            form[NameObject("/NeedAppearances")] = BooleanObject(True)
