"""The quick passes against a scan that takes no short cut."""

import re

from garim.detect.fold import fold
from garim.detect.formatted import numbers, runs, spelled, tables
from garim.detect.formatted.cue import OUTLINE
from garim.detect.formatted.finder import CUES, find_formatted
from garim.detect.span import Span
from tests.detect.samples import PLAIN, mixtures

READERS = {}
for cue in CUES:
    for word in cue.words:
        READERS.setdefault(word, []).append(cue.read)
OTHER_HEADINGS = tuple(tables.OTHER_HEADINGS)
LENGTHS = sorted({len(word) for word in READERS})


def reference(original):
    """Fold everything, try every cue at every place, and count every offset from the start."""
    folded = fold(original)
    text = folded.text
    data = text.encode("utf-8", "replace")
    outline = data.translate(OUTLINE)
    letters = outline.decode()
    spans = [
        span
        for start in range(len(text))
        for end in (start + length for length in LENGTHS if start + length <= len(text))
        for read in READERS.get(letters[start:end], ())
        for span in read(text, start, end)
    ]
    hints = [
        hint.end() - 1
        for word in spelled.HINTS
        if word in letters
        for hint in re.finditer(f"(?<={re.escape(word)})", letters)
    ]
    for run in re.finditer(rb"[(+]?0[-0. ()/_*x\xc2\xb7]{4,}[0*x]", outline):
        taken = 0
        for start, end, _, _, sure, by_label in runs.readings(run[0]):
            start, end = start + run.start(), end + run.start()
            kinds = [kind for kind, fits in sure if fits(data, start, end)]
            if by_label and start >= taken:
                kinds.append(numbers.kind_in_context(data, outline, start, end, by_label))
            if end > taken and (kind := next(iter(kinds), "")):
                taken = end
                if kind == "phone" and (extension := numbers.EXTENSION.match(outline, end)):
                    end = extension.end()
                spans.append(Span(len(data[:start].decode()), len(data[:end].decode()), kind))
    headings = [n for n in range(len(text)) if letters.startswith(OTHER_HEADINGS, n)]
    spans = tables.without_other_numbers(text, headings, spans)
    for run in spelled.RUN.finditer(text):
        if any(run.start() <= hint < run.end() for hint in hints):
            spans += spelled.read_run(text, *run.span())
    return folded.unfold(spans)


def test_the_quick_passes_find_what_the_plain_scan_finds():
    finds = 0
    for text in [*PLAIN, *mixtures(3000)]:
        expected = sorted(reference(text))
        assert sorted(find_formatted(text)) == expected, text
        finds += len(expected)
    assert finds > 3000


def test_offsets_stay_right_through_a_long_text():
    for filler in ("\n", "😀" * 80, "가" * 100, " a" * 150):
        text = filler.join(mixtures(100, seed=1))
        assert sorted(find_formatted(text)) == sorted(reference(text))
