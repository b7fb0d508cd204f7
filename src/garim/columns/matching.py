"""Whether a rule's `match` names a column, and how specifically."""

import fnmatch
import re
import unicodedata
from collections.abc import Callable, Container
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


class Matcher:
    """A compiled `match`. It is cheap to make, since a policy may have a rule for each column."""

    __slots__ = ("_parts", "_whole", "column", "rule", "table")

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.column: str | None = None
        """The folded column name, where the match gives it exactly."""
        self.table: str | None = None
        """The same for the table."""
        self._parts: list[str] = []
        if regex := rule.regex:
            self._whole: Callable[[str], object] = _searcher(regex)
            return
        match = folded(rule.match)
        self._whole = match.__eq__ if _is_exact(match) else _glob(match)
        self._parts = *qualifiers, column = match.split(".")
        self.column = column if _is_exact(column) else None
        self.table = qualifiers[-1] if qualifiers and _is_exact(qualifiers[-1]) else None

    @property
    def specificity(self) -> tuple[int, int, int]:
        """Within a layer, `table.column` beats a name, which beats a wildcard, then a regex."""
        rank = 0 if self.rule.regex else 1 if self.column is None else 2
        return rank, sum(map(_is_exact, self._parts)), len(".".join(self._parts).replace("*", ""))

    def is_among(self, places: Container[tuple[str | None, str | None]]) -> bool:
        """Say whether the match is exactly one of these folded (table, column)."""
        return len(self._parts) == 2 and (self.table, self.column) in places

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
            self.rule.mode != "pass" if name is None else _fits(folded(name), part)
            for part, name in zip(reversed(self._parts), names, strict=False)
        )


@lru_cache(maxsize=4096)
def matcher(rule: Rule) -> Matcher:
    """For trying one rule on many columns."""
    return Matcher(rule)


def _is_exact(pattern: str) -> bool:
    return "*" not in pattern and "?" not in pattern


def _fits(name: str, pattern: str) -> bool:
    return name == pattern or (not _is_exact(pattern) and bool(_glob(pattern)(name)))


@lru_cache(maxsize=4096)
def _glob(pattern: str) -> Callable[[str], object]:
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match


@lru_cache(maxsize=4096)
def _searcher(regex: str) -> Callable[[str], object]:
    search: Callable[[str], object] = compile_regex(regex, ignore_case=True).search
    return search
