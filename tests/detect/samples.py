"""Texts for the detection tests: marked examples, and hostile mixtures of their pieces."""

import random
import re
import unicodedata
from pathlib import Path

MARKED = [
    line.replace("⏎", "\n")
    for line in Path(__file__).with_name("marked.txt").read_text("utf-8").splitlines()
]
"""Each value to hide stands between « and ». All else has to stay."""

PLAIN = [re.sub("[«»]", "", line) for line in MARKED]
_VALUES = [value for line in MARKED for value in re.findall("«([^»]*)»", line)]
_WORDS = [word for line in PLAIN for word in line.split(" ")]
_GLUE = [
    *" -.,:/()+*x@|\n\t\0\"'_·",
    *["", "", " ", " ", ", ", "이", "일", "생", "원", "에", " at ", " dot ", "\u200b", "－", "😀"],
    *["0", "12", "345", "\u3000", "\u0301", "\u1100", "\ud800", "\n\n"],
]
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def marked(text, spans):
    for start, end, _ in reversed(spans):
        text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
    return text


def found(text, spans):
    return [(text[start:end], kind) for start, end, kind in spans]


def mixtures(count, seed=0):
    """Yield values, labels and separators run together, cut short and respelled at random."""
    rng = random.Random(seed)
    for _ in range(count):
        yield "".join(_piece(rng) + rng.choice(_GLUE) for _ in range(rng.randint(1, 5)))


def _piece(rng):
    piece = rng.choice(rng.choice([_VALUES, _VALUES, _WORDS, PLAIN]))
    cut = rng.randint(0, len(piece))
    return rng.choice(
        [
            *[piece] * 6,
            piece[:cut],
            piece[cut:],
            piece[:cut] + rng.choice(_GLUE) + piece[cut:],
            piece.translate(_FULL_WIDTH),
            unicodedata.normalize("NFD", piece),
        ]
    )
