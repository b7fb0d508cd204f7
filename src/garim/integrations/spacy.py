"""A spaCy pipeline as a detector: the worked example of `garim.detect.span.Detector`."""

import re
from collections.abc import Iterator, Mapping

lazy import spacy
lazy from spacy.language import Language

from garim.detect.fold import fold
from garim.detect.names.grammar import PARTICLES, title_of
from garim.detect.span import Span
from garim.errors import DetectorError

PEOPLE = frozendict(PERSON="person", PER="person", PS="person")
"""The labels that spaCy's English, European and Korean pipelines give to people."""

_PIECE, _OVERLAP = 20_000, 200
_HANGUL = re.compile("[가-힣]+")
# An entity may run over blanked-out Korean, which must stay outside the span.
_PHRASE = re.compile(r"\S+(?:\s\S+)*")


class SpacyDetector:
    """Finds the entities of `pipeline`, an installed pipeline's name or a loaded one.

    `kinds` maps entity labels to Garim's kinds. A pipeline that cannot be loaded, or that gives
    none of those labels, raises `DetectorError` here, rather than find nothing later.
    """

    def __init__(self, pipeline: str | Language, kinds: Mapping[str, str] = PEOPLE) -> None:
        self._nlp = _load(pipeline) if isinstance(pipeline, str) else pipeline
        self._kinds = dict(kinds)
        labels = {label for own in self._nlp.pipe_labels.values() for label in own}
        if labels.isdisjoint(kinds):
            raise DetectorError(
                f"the spaCy pipeline gives none of the labels {', '.join(kinds)}; "
                "choose one with an entity recogniser, or pass kinds={label: kind}"
            )

    def detect(self, text: str) -> list[Span]:
        """Return the entities in `text`, which may be of any length."""
        folded = fold(text)
        readable = folded.text
        if self._nlp.lang not in ("ko", "xx"):
            # Any other pipeline takes Korean phrases for people, and misses John in John에게.
            readable = _HANGUL.sub(lambda run: " " * len(run[0]), readable)
        return folded.unfold(sorted(set(self._entities(readable))))

    def _entities(self, text: str) -> Iterator[Span]:
        # Pieces bound spaCy's memory. They overlap, so that each entity is whole in one of them.
        offsets = range(0, max(len(text) - _OVERLAP, 1), _PIECE)
        pieces = (text[offset : offset + _PIECE + _OVERLAP] for offset in offsets)
        for offset, document in zip(offsets, self._nlp.pipe(pieces, batch_size=1), strict=True):
            for entity in document.ents:
                if kind := self._kinds.get(entity.label_):
                    for phrase in _PHRASE.finditer(entity.text):
                        value = _bare_name(phrase[0]) if kind == "person" else phrase[0]
                        start = offset + entity.start_char + phrase.start()
                        yield Span(start, start + len(value), kind)


def _load(name: str) -> Language:
    try:
        return spacy.load(name)
    except ImportError:
        raise DetectorError("spaCy is not installed; install garim[spacy]") from None
    except OSError:
        raise DetectorError(f"the spaCy pipeline {name!r} is not installed") from None


def _bare_name(entity: str) -> str:
    """Drop what spaCy leaves attached, so that the name gets the token it has everywhere else."""
    # From the fourth character only: the 은 of 김지은 is no particle.
    for size in range(3, len(entity)):
        rest = entity[size:]
        if rest in ("'s", "’s") or title_of(rest) or (rest in PARTICLES and size == 3):
            return entity[:size]
    return entity
