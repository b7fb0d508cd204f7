"""The shared strings, which cells refer to by number."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress, count

from garim.formats.excel import stretches
from garim.formats.excel.stretches import PLAIN_TEXT, PREFIX
from garim.formats.markup import Vocabulary
from garim.formats.walk import Walk

_STRING = re.compile(
    rf"(<({PREFIX})si(?:/>|>(?:{PLAIN_TEXT}"
    rf'(?:<{PREFIX}phoneticPr(?: \w+="\w{{1,20}}")*/>)?|(.*?))</\2si>))',
    re.DOTALL,
)
_REFERENCE = re.compile(rf"""t=["']s["'][^<>]*+>\s*<{PREFIX}v>(\d+)""")
_GROUPS = _STRING.groups + 1


class SharedStrings:
    """Read as far as the sheets need them, and rewritten once the sheets have been."""

    def __init__(self, batches: Iterator[str]) -> None:
        self._unread = batches
        self._strings: list[str] = []
        self.fields: dict[int, str] = {}
        """By number, the heading that a string is used under."""
        self.unshared: Counter[int] = Counter()
        """By number, how many cells under a heading were edited apart from their string."""

    def spare(self, sheets: Iterable[str]) -> None:
        """Take the heading off each unshared string that other cells of `sheets` still show."""
        if self.unshared:
            numbers = (int(it) for batch in sheets for it in _REFERENCE.findall(batch))
            for number in Counter(filter(self.unshared.__contains__, numbers)) - self.unshared:
                del self.fields[number]

    def texts(self, numbers: list[int]) -> list[str]:
        highest = max(numbers, default=-1)
        while highest >= len(self._strings) and (batch := next(self._unread, None)):
            parts = _STRING.split(batch)
            pairs = zip(parts[3::_GROUPS], parts[4::_GROUPS], strict=True)
            self._strings += stretches.decoded(
                [it or stretches.visible(rich) for it, rich in pairs]
            )
        return [self._strings[number] for number in numbers]

    def rewrite(self, batches: Iterable[str], vocabulary: Vocabulary, walk: Walk) -> Iterator[str]:
        self._strings = []
        first = 0
        for batch in batches:
            parts = _STRING.split(batch)
            gaps, stored, prefixes, plain, rich = (parts[at::_GROUPS] for at in range(_GROUPS))
            named = map(self.fields.get, range(first, first + len(stored)))
            fields = {at: field for at, field in enumerate(named) if field}
            first += len(stored)
            texts = stretches.decoded([it or "" for it in plain])
            for at, new in stretches.encoded(texts, walk.editor.edits(texts, fields)).items():
                prefix = prefixes[at]
                stored[at] = f"<{prefix}si>{stretches.text_element(prefix, new)}</{prefix}si>"
            stretches.rewrite_stretches(
                stored, list(compress(count(), rich)), vocabulary, walk, fields
            )
            unusual = [at for at in compress(count(), gaps) if not gaps[at].isspace()]
            stretches.rewrite_stretches(gaps, unusual, vocabulary, walk)
            yield stretches.woven(gaps, stored)
