"""`{{ references }}`, by which a step names an earlier result, the current row or a date."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

ROW = "row"
DATES = ("today", "month")
"""`{{ today - 7 }}` counts in days. `{{ month - 1 }}` counts in months, and is the first day."""

BRACES = re.compile(r"(\{\{[^{}]*\}\})")
_INSIDE = re.compile(r"(\w+)(?:\.(.+)|\s*([+-])\s*([0-9]{1,4}))?")


class Reference(NamedTuple):
    name: str
    column: str | None = None
    shift: int = 0

    @classmethod
    def read(cls, text: str) -> Reference | None:
        """Return the reference that the whole of `text` spells, if any."""
        match = _INSIDE.fullmatch(text[2:-2].strip()) if BRACES.fullmatch(text) else None
        return (
            cls(match[1], match[2], int(match[3] + match[4]) if match[3] else 0) if match else None
        )

    def day(self, today: date) -> date:
        """Return the day that one of `DATES` stands for."""
        if self.name == "today":
            return today + timedelta(self.shift)
        year, month = divmod(today.year * 12 + today.month - 1 + self.shift, 12)
        return date(year, month + 1, 1)


def references(value: object) -> dict[str, Reference | None]:
    """Return all that stands in double braces at any depth, and how each reads."""
    texts: list[str] = []
    filled(value, texts.append)
    return {found: Reference.read(found) for text in texts for found in BRACES.findall(text)}


def filled(
    value: object, fill: Callable[[str], object], other: Callable[[object], object] = lambda v: v
) -> object:
    """Return `value` with `fill` applied to every string in it, and `other` to what else it has."""
    if isinstance(value, dict):
        return {key: filled(each, fill, other) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [filled(each, fill, other) for each in value]
    return fill(value) if isinstance(value, str) else other(value)
