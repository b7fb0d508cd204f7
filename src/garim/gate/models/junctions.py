"""A value that an app has cut across two text parts of one message."""

from collections.abc import Sequence
from itertools import accumulate

from garim.detect.scanner import Scanner

_REACH = 256
_PLACEHOLDER = "\u200b"
"""Stands in a part that has lost all its text, since providers refuse an empty one."""


def rejoined(parts: Sequence[str], scanner: Scanner) -> list[str]:
    """Move each boundary that runs through a value to that value's end."""
    whole, ends = "".join(parts), list(accumulate(map(len, parts)))
    joints = [(n, end) for n, end in enumerate(ends[:-1]) if "\n" not in whole[end - 1 : end + 1]]
    windows = [whole[max(end - _REACH, 0) : end + _REACH] for _, end in joints]
    for number, spans in scanner.scan_many(windows).items():
        index, end = joints[number]
        start = max(end - _REACH, 0)
        for span in spans:
            cut = span._replace(end=end - start)
            # An address that is whole where its part ends only seems to go on into the next word.
            if span.start < cut.end < span.end and not (
                span.kind == "email" and cut in scanner.scan(whole[start:end])
            ):
                ends[index] = start + span.end
    ends = list(accumulate(ends, max))
    return [whole[start:end] or _PLACEHOLDER for start, end in zip([0, *ends], ends, strict=False)]
