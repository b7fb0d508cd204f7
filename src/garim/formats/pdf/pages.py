"""The text drawn on pages: what to replace, replacing it, and showing that it is gone."""

from collections.abc import Sequence

from pypdf import PdfWriter

from garim.formats.pdf import lettering, reading
from garim.formats.pdf.glyphs import Content, Removal, drawings
from garim.formats.pdf.reading import Character
from garim.formats.pdf.values import Replacements
from garim.formats.pdf.wrapping import unwrapped
from garim.formats.walk import Walk
from garim.tokens.edits import Edit, edited

_ROUNDS = 4
"""Text printed over itself for boldness is read once, so each copy takes a round."""
_SPACE = 250
_NARROWEST = 0.7
"""A replacement that would be squeezed further spreads into any empty space after it."""
_ADVICE = "mask the document that it was made from, or ask for its text with --text"


def read(data: bytes, document: PdfWriter, walk: Walk) -> Replacements:
    """Return what is to be replaced on the pages."""
    texts, unreadable = reading.first_reading(data)
    if unreadable and walk.editor.hides:
        raise walk.refusal(
            f"has text on page {unreadable} in a font that does not say which letters it draws"
        )
    scanned = not "".join(texts).strip() and any(page.images for page in document.pages)
    if scanned and not walk.editor.keeps_picture(False):
        raise walk.refusal("is a scan, with no text to check; run OCR on it first")
    replacements = Replacements()
    texts = unwrapped(texts, walk)
    changes = walk.editor.edits(texts, {})
    for number, text in enumerate(texts):
        walk.show(edited(text, changes.get(number, ())) + "\n\n")
        for start, end, new in changes.get(number, ()):
            replacements.add(text[start:end], new)
    if walk.editor.hides and walk.transcript is None:
        # The readers differ on spaces and order, so the second may see a value that is new.
        rest = [_without(replacements, text) for text in reading.second_reading(data)]
        rest = [text for text in rest if not walk.editor.passes([text], {})]
        for number, edits in walk.editor.edits(rest, {}).items():
            for start, end, new in edits:
                replacements.add(rest[number][start:end], new)
    return replacements


def rewritten(document: PdfWriter, replacements: Replacements, walk: Walk) -> bytes:
    """Return the document with the replacements made, if both readers agree that they are."""
    inserted = replacements.inserted()

    def remaining(texts: list[str]) -> list[int]:
        return [
            at for at, text in enumerate(texts) if any(replacements.find(_without(inserted, text)))
        ]

    for round in range(_ROUNDS + 1):
        data = reading.saved(document)
        texts = reading.first_reading(data)[0]
        if round == _ROUNDS or not (numbers := remaining(texts)):
            break
        _replace(document, numbers, replacements, lettered=not round)
    if walk.editor.hides:
        second = reading.second_reading(data)
        forms = [_without(inserted, text) for text in reading.stored_forms(data)]
        rests = [*(_without(inserted, text) for text in second), *forms]
        unclean = remaining(texts) + remaining(second)
        if unclean or remaining(forms) or not walk.editor.passes(rests, {}):
            page = f" on page {min(unclean) + 1}" if unclean else ""
            raise walk.refusal(f"has a value{page} that could not be taken out; {_ADVICE}")
    walk.editor.leaves(
        [text[start:end] for text in texts for start, end, _ in replacements.find(text)]
    )
    return data


def _without(values: Replacements, text: str) -> str:
    return edited(text, [Edit(start, end, " … ") for start, end, _ in values.find(text)])


def _replace(
    document: PdfWriter, numbers: Sequence[int], replacements: Replacements, lettered: bool
) -> None:
    contents: dict[int, Content] = {}
    first = 0
    for number in numbers:
        for owner, resources in drawings(document.pages[number]):
            if id(owner) not in contents:
                contents[id(owner)] = content = Content(owner, resources, document, first)
                content.mark()
                first = content.next_number
    removals: dict[int, Removal] = {}
    for page in reading.characters(reading.saved(document), numbers):
        # As read, text printed over other text is shuffled into it. As drawn, it is not.
        drawn = sorted(dict.fromkeys(it for it in page if it.glyph is not None), key=_glyph)
        for order in (drawn, page):
            text = "".join(character.text for character in order)
            for start, end, new in replacements.find(text):
                if order is page or not lettered:
                    removals |= _removals(order[start:end], new if lettered else "")
    for content in contents.values():
        content.remove(removals)


def _glyph(character: Character) -> int:
    return character.glyph or 0


def _removals(value: Sequence[Character], new: str) -> dict[int, Removal]:
    removals: dict[int, Removal] = {}
    room, first_line = 0.0, True
    for character in value:
        first_line = first_line and character.text not in "\r\n"
        room += (character.width if character.glyph is not None else _SPACE) * first_line
        if character.glyph is not None:
            before = removals.get(character.glyph, Removal(0))  # A ligature is several characters.
            removals[character.glyph] = Removal(before.width + character.width)
    if first_line and room < _NARROWEST * lettering.width(new):
        room += max(value[-1].slack - _SPACE, 0)
    for glyph in list(removals)[:1]:
        removals[glyph] = Removal(removals[glyph].width, new, room)
    return removals
