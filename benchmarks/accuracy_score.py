"""Scoring found spans against labelled ones.

A find matches at most one labelled span of its kind, by overlap. A value is hidden only if every
letter and digit of it lies in some find. Only the kinds that a set labels are scored, and a set
with no labels is clean text, where every find is false. A find on a span labelled `other` is
neither right nor wrong.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from garim.detect.span import Span

UNSCORED = "other"


class Document(NamedTuple):
    text: str
    labels: list[Span]


class Tally(Counter[str]):
    """Counts of `right`, `false`, `missed` and `hidden`."""

    @property
    def labelled(self) -> int:
        return self["right"] + self["missed"]

    @property
    def precision(self) -> float:
        return self["right"] / max(1, self["right"] + self["false"])

    @property
    def f1(self) -> float:
        return 2 * self["right"] / max(1, self["right"] + self["false"] + self.labelled)

    @property
    def leak_free_recall(self) -> float:
        return self["hidden"] / max(1, self.labelled)


def tally(documents: Sequence[Document], finds: Iterable[Sequence[Span]]) -> dict[str, Tally]:
    """Return the counts of each kind, and their sum under `all`."""
    scored = {label.kind for document in documents for label in document.labels} - {UNSCORED}
    by_kind: dict[str, Tally] = defaultdict(Tally)
    for document, found in zip(documents, finds, strict=True):
        for outcome, span in outcomes(document, found):
            if not scored or span.kind in scored:
                by_kind[span.kind][outcome] += 1
    total = Tally()
    for counts in by_kind.values():
        total.update(counts)
    return {**dict(sorted(by_kind.items())), "all": total}


def outcomes(document: Document, found: Sequence[Span]) -> Iterable[tuple[str, Span]]:
    """Yield labels as `right` or `missed`, again if `hidden`, and each stray find as `false`."""
    text, labels = document
    masked = {index for span in found for index in range(span.start, span.end)}
    spare = sorted(found)
    for label in sorted(set(labels)):
        if label.kind == UNSCORED:
            continue
        if all(i in masked or not text[i].isalnum() for i in range(label.start, label.end)):
            yield "hidden", label
        rivals = [span for span in spare if span.kind == label.kind and _shared(span, label) > 0]
        if rivals:
            spare.remove(max(rivals, key=lambda span: _shared(span, label)))
        yield "right" if rivals else "missed", label
    for span in spare:
        if not any(label.kind == UNSCORED and _shared(span, label) > 0 for label in labels):
            yield "false", span


def _shared(one: Span, other: Span) -> int:
    return min(one.end, other.end) - max(one.start, other.start)
