"""A line of a page may end anywhere: after a phone's dash, or between a name's syllables."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from garim.detect.span import Span
from garim.formats.walk import Walk
from garim.tokens.edits import Edit, edited

_BREAK = re.compile(r"(?<=\S)\n(?=\S)")
_TOKEN = re.compile(r"\[[^\[\] ]{1,40}-\n?\d[\d\n]{0,9}\]")
_WORDY = ("person", "address")


def unwrapped(texts: Sequence[str], walk: Walk) -> list[str]:
    """Return the pages without the line breaks that fall inside a value or a token."""
    texts = [_TOKEN.sub(lambda token: token[0].replace("\n", ""), text) for text in texts]
    if walk.editor.hides:
        as_set = walk.editor.spans(texts, {})
        run_on = walk.editor.spans([_BREAK.sub("", text) for text in texts], {})
        for page, spans in run_on.items():
            texts[page] = _joined(texts[page], spans, as_set.get(page, []))
    return texts


def _joined(text: str, run_on: list[Span], as_set: list[Span]) -> str:
    # A number or an e-mail address that is whole on its own line is not run into the next.
    whole = {at for it in as_set if it.kind not in _WORDY for at in (it.start - 1, it.end)}
    cuts = []
    for earlier, found in enumerate(_BREAK.finditer(text)):
        at = found.start() - earlier
        around = bisect_right(run_on, at, key=lambda span: span.end)
        if around < len(run_on) and run_on[around].start < at and found.start() not in whole:
            cuts.append(Edit(*found.span(), ""))
    return edited(text, cuts)
