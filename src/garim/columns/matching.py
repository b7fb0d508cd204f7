"""Whether a rule's `match` names a column, and how specifically."""

import fnmatch
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from garim.policy.fields import compile_regex
from garim.policy.rules import Rule


class Source(NamedTuple):
    """A stored column. `table` is None for data that does not say which table it is from."""

    table: str | None
    column: str
    schema: str | None = None

    def __str__(self) -> str:
        return f"{self.table}.{self.column}" if self.table else self.column


@lru_cache(maxsize=65_536)
def folded(name: str) -> str:
    """Return a name as rules compare it: whatever its case, width and padding."""
    return unicodedata.normalize("NFKC", name).strip().lstrip("\ufeff").casefold()


@dataclass(frozen=True)
class Matcher:
    """A compiled `match`. A higher `specificity` wins within a layer."""

    rule: Rule
    specificity: tuple[int, int, int]
    column: str | None
    """The folded column name, where the match gives it exactly."""
    table: str | None
    """The same for the table."""
    _whole: Callable[[str], object]
    _parts: tuple[Callable[[str], object], ...]

    def matches_name(self, name: str) -> bool:
        """Say whether the match, taken as one name, fits an output name."""
        return bool(self._whole(folded(name)))

    def matches(self, source: Source) -> bool:
        """Say whether the rule governs `source`.

        Where the table or schema is not known, a rule that names one may mask but not pass.
        """
        if self.matches_name(source.column):
            return True
        if self.rule.regex:
            return "\\." in self.rule.regex and self.matches_name(str(source))
        if not 1 < len(self._parts) <= 3:
            return False
        names = (source.column, source.table, source.schema)
        return all(
            self.rule.mode != "pass" if name is None else part(folded(name))
            for part, name in zip(reversed(self._parts), names, strict=False)
        )


@lru_cache(maxsize=65_536)
def matcher(rule: Rule) -> Matcher:
    """Compile a rule: `table.column` beats a name, which beats a wildcard, then a regex."""
    if rule.regex:
        search = compile_regex(rule.regex, ignore_case=True).search
        return Matcher(rule, (0, 0, 0), None, None, search, ())
    match = folded(rule.match)
    parts = match.split(".")
    exact = ["*" not in part and "?" not in part for part in parts]
    specificity = (2 if exact[-1] else 1, sum(exact), len(match.replace("*", "")))
    column = parts[-1] if exact[-1] else None
    table = parts[-2] if len(parts) > 1 and exact[-2] else None
    return Matcher(rule, specificity, column, table, _glob(match), tuple(map(_glob, parts)))


def _glob(pattern: str) -> Callable[[str], object]:
    if "*" not in pattern and "?" not in pattern:
        return pattern.__eq__
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match
