"""The one pass over a folded text that finds every formatted value."""

import re
from collections import defaultdict

from ahocorasick_rs import BytesAhoCorasick

from garim.detect.formatted import birthdates, codes, emails, secrets, spelled
from garim.detect.formatted.cue import Reader
from garim.detect.formatted.numbers import RUN, read_run
from garim.detect.span import Span

_OUTLINE = bytes.maketrans(
    "123456789·ABCDEFGHIJKLMNOPQRSTUVWXYZ".encode("latin-1"),
    b"000000000.abcdefghijklmnopqrstuvwxyz",
)
READERS: dict[str, list[Reader]] = defaultdict(list)
for _cue in (*emails.CUES, *birthdates.CUES, *codes.CUES, *secrets.CUES):
    for _word in _cue.words:
        READERS[_word].append(_cue.read)
_ASCII = [word for word in READERS if word.isascii()]
_ASCII_CUES = BytesAhoCorasick([word.encode() for word in _ASCII])
_KOREAN = [word for word in READERS if not word.isascii()]


def outline(text: str) -> bytes:
    """Return one byte for each character: 0 for a digit, letters in lower case, ? for the rest."""
    return text.encode("latin-1", "replace").translate(_OUTLINE)


def find_formatted(text: str) -> list[Span]:
    """Return the formatted values in folded text, in any order and perhaps overlapping."""
    shape = outline(text)
    spans: list[Span] = []
    for run in RUN.finditer(shape):
        start, end = run.span()
        while start and start > run.start() - 2 and shape[start - 1] in b"+(":
            start -= 1
        spans += read_run(text, start, shape[start:end])
    cues = [(_ASCII[n], s, e) for n, s, e in _ASCII_CUES.find_matches_as_indexes(shape, True)]
    if not text.isascii():
        cues += [(w, *m.span()) for w in _KOREAN if w in text for m in re.finditer(w, text)]
        for said in spelled.RUN.finditer(text):
            if not said[0].isascii():
                spans += spelled.read_spelled(text, *said.span())
    for word, start, end in cues:
        for read in READERS[word]:
            if span := read(text, start, end):
                spans.append(span)
    return spans
