"""What a column's sampled values show. Each sign is worked out when it is first asked for."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from itertools import pairwise
from statistics import median

from garim.columns.cells import cell_texts
from garim.columns.suggest.words import THINGS, words_of
from garim.detect.scanner import Scanner
from garim.detect.span import Span

NUMBER = re.compile(r"[-+$]?[\d.,]+(?:[eE][-+]?\d+)?|nan|inf")
LONG_NUMBER = re.compile(r"(?:\d[- ]?){10,}")
SHORT_CODE = re.compile(r"[-+]?\d{1,5}(?:\.\d+)?|[A-Z]{1,3}|(?i:true|false|yes|no)")
LABEL = re.compile(r"[a-z_-]{1,20}|[A-Z][A-Z\d_-]{0,11}")
DATE = re.compile(r"(?:19|20)\d\d[-./]?[01]\d(?:[-./]?[0-3]\d)?(?:[ T]?[\d:.+Z]{4,})?")

_DAY = re.compile(
    r"((?:19|20)?\d\d|\d?)[-./]?(?:0[1-9]|1[0-2])[-./]?(?:0[1-9]|[12]\d|3[01])(?:[ T][0:.]+)?"
    r"|\d\d?[-./]\d\d?[-./]((?:19|20)\d\d)"
)
_NUMBERED = re.compile(r"[A-Za-z_-]{0,5}(\d{1,9})")
_KOREAN_PHONE_AS_NUMBER = re.compile(r"1[016-9]\d{8}|2[2-9]\d{6,7}|[3-6][1-5][2-9]\d{6,7}")
_NAME = re.compile(
    "[김이박최정강조윤장임한오서신권황안송전홍유고문양손배백허남심노하곽성차주우구민류나진지엄채원천방공현함변염여추도소석선설마길][가-힣]{2}"
    r"|[A-Z][a-z]+(?: [A-Z]\.?)? [A-Z][a-z'-]+"
)
_LONGEST_SAMPLE = 2000
_ENOUGH = 8
"""Fewer values than this fit almost any description by chance."""


class Evidence:
    """A share is of the `distinct` values, so that a repeated default does not drown the rest."""

    def __init__(self, cells: Iterable[object]) -> None:
        texts = (text.strip()[:_LONGEST_SAMPLE] for text in cell_texts(list(cells)) if text)
        self.texts = list(filter(None, texts))
        self.distinct = list(dict.fromkeys(self.texts))

    def all(self, shape: re.Pattern[str]) -> bool:
        """Whether there are values, and each has the shape."""
        return bool(self.distinct) and all(map(shape.fullmatch, self.distinct))

    @cached_property
    def whole(self) -> str | None:
        """The formatted kind that the cells mostly are."""
        kinds = Counter(
            kind for text, spans in self._found.items() for kind in _covering(text, spans)
        )
        del kinds["person"]
        return next((k for k, n in kinds.most_common(1) if n * 2 >= len(self.distinct)), None)

    @cached_property
    def within(self) -> bool:
        """Whether any cell holds a formatted value."""
        return any(span.kind != "person" for spans in self._found.values() for span in spans)

    @cached_property
    def names(self) -> float:
        """The share that are a person's name."""
        return self._share(
            _NAME.fullmatch(text) or "person" in _covering(text, self._found.get(text, ()))
            for text in self.distinct
        )

    @cached_property
    def mention_people(self) -> bool:
        """Whether several have a name or an address in them, which the last net would not find."""
        # A lone word is too often taken for a name: a city, a brand.
        count = sum(
            any(
                k == "address" or (k == "person" and end - start < len(text)) for start, end, k in s
            )
            for text, s in self._found.items()
            if " " in text or "_" in text
        )
        return count >= min(3, max(1, len(self.distinct) / 5))

    @property
    def korean(self) -> bool:
        return self._share(not text.isascii() for text in self.distinct) > 0.5

    @property
    def name_things(self) -> bool:
        """Whether they mostly end as `종로지점` or `정기예금` does."""
        ends = (words_of(text)[-1:] for text in self.distinct)
        return self.korean and self._share(not THINGS.isdisjoint(end) for end in ends) > 0.7

    @property
    def repeat(self) -> bool:
        return len(self.distinct) * 2 <= len(self.texts)

    @cached_property
    def serial(self) -> bool:
        """Whether they were counted out, as keys are: `C1001`, `C1002`."""
        if len(self.distinct) < 3 or not self.all(_NUMBERED):
            return False
        numbers = sorted(int(re.sub(r"\D", "", text)) for text in self.distinct)
        return median(after - before for before, after in pairwise(numbers)) <= 2

    @property
    def scattered(self) -> bool:
        """Whether each row has a number of its own, of one length, as if drawn by lot."""
        count = len(self.distinct)
        lengths = Counter(len(re.sub(r"\D", "", text)) for text in self.distinct)
        return (
            count >= max(_ENOUGH, 0.9 * len(self.texts))
            and all(length >= 4 and n >= 0.97 * count for length, n in lengths.most_common(1))
            and self._share("." in text or text.endswith("0") for text in self.distinct) < 0.5
            and not (self.serial or self.all(DATE))
        )

    @property
    def phones(self) -> bool:
        """Whether they are Korean numbers that a numeric column has taken the first zero from."""
        return len(self.distinct) >= _ENOUGH and self.all(_KOREAN_PHONE_AS_NUMBER)

    @property
    def births(self) -> bool:
        """Whether they are days that lie as far back and as far apart as adults' births do."""
        days = [_DAY.fullmatch(text) for text in self.distinct]
        years = [int(day[1] or day[2] or 0) for day in days if day and len(day[0]) > 2]
        if len(years) < max(2, 0.9 * len(days)):
            return False
        now = date.today().year
        if max(years) < 100 and len(years) < _ENOUGH:
            return False
        years = [now - (now - year) % 100 if year < 100 else year for year in years]
        return median(years) <= now - 18 and max(years) - min(years) >= min(15, len(years))

    @cached_property
    def _found(self) -> dict[str, list[Span]]:
        texts = [text for text in self.distinct if not SHORT_CODE.fullmatch(text)]
        if not texts:
            return {}
        return {texts[index]: spans for index, spans in Scanner().scan_many(texts).items()}

    def _share(self, signs: Iterable[object]) -> float:
        return sum(map(bool, signs)) / max(1, len(self.distinct))


def _covering(text: str, spans: Iterable[Span]) -> set[str]:
    return {kind for start, end, kind in spans if end - start >= 0.6 * len(text)}
