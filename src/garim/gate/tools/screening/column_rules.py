"""Column rules on a JSON result: a key or a heading is a column, and the key above is its table."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple

from garim.columns.rules import Column, Decision, Layer, RuleSet, Source
from garim.errors import InputRefused
from garim.formats.json_text import LISTS_COLUMNS
from garim.formats.json_values import Json
from garim.gate.entrance import Entrance
from garim.gate.tables import TableEntrance
from garim.gate.tools.screening.editor import CallEditor
from garim.gate.tools.screening.opened import Opened, opened

log = logging.getLogger("garim")

_KEY = re.compile(r"""[{,]\s*+\\*+["']([^"'\\\n]{1,100}+)\\*+["']\s*+:""")
"""As in JSON that was cut short or encoded twice, or in a Python dict that was printed."""


@dataclass(slots=True)
class _Cell:
    """A value that a rule decides. The scan for free text sees nothing in its place."""

    value: Any


@dataclass(slots=True)
class _Inside:
    """The parts of an opened string, taken."""

    string: Opened
    parts: list[Any]


class _Place(NamedTuple):
    """The column that a value is in. A masking rule `governs` all that is inside its value."""

    source: Source
    governed: bool = False


_TOP = _Place(Source(None, ""))


class ColumnRules:
    """Masks one result. What no rule decides is free text, or as `unknown_column_action` says.

    An `error` need not have the result's columns, and its words are always free text.
    """

    def __init__(self, entrance: Entrance, layer: Layer, error: bool = False) -> None:
        self._entrance, self._layer, self._error = entrance, layer, error
        action = layer.unknown_column_action or "pass"
        layers = [replace(layer, unknown_column_action=action)]
        self._rules = RuleSet(layers, entrance.screens.policy.regexes)
        self._decide = self._rules.for_source
        self._below = cache(self._find_below)
        self._seen: set[Source] = set()
        self._filled = False
        self._cells: dict[Source, list[_Cell]] = defaultdict(list)

    def __call__(self, editor: CallEditor, values: Sequence[Any]) -> list[Any]:
        """Return `values` masked. Cells come first, so that free text is searched for them too."""
        try:
            taken = [self._taken(value, _TOP) for value in values]
            expected = not self._error and (self._seen or self._filled)
            warnings = self._layer.check_missing(self._seen) if expected else []
            self._mask_cells()
            masked = list(map(_merged, taken, editor.values(taken, _scanned), strict=True))
        except RecursionError:
            raise InputRefused("JSON is nested too deeply") from None
        for warning in editor.texts(warnings):
            log.warning("%s", warning)
        return masked

    def _taken(self, node: Any, place: _Place) -> Any:
        """Return `node` without what is dropped, and with a cell for each value that is ruled."""
        if isinstance(node, dict):
            return self._object(node, place)
        if isinstance(node, list):
            headings = _first_row(node) if not place.governed else None
            if headings and any(self._is_ruled(place, heading) for heading in headings):
                return [headings, *self._rows(node[1:], headings, place)]
            return [self._taken(inner, place) for inner in node]
        if isinstance(node, str) and (string := opened(node)):
            return _Inside(string, [self._taken(part, place) for part in string.parts])
        if node is None:
            return None
        self._filled |= bool(node)
        decision = self._decide(place.source)
        if self._is_free(decision) or (self._error and place == _TOP):
            if isinstance(node, str):
                self._refuse_unread(node)
            return node
        if decision.mode == "drop":
            return None
        self._cells[place.source].append(cell := _Cell(node))
        return cell

    def _object(self, node: Json, place: _Place) -> Json:
        heading_key, headings = (None, ()) if place.governed else _headings(node)
        kept = {}
        for key, inner in node.items():
            below = self._below(place, key)
            whole = below.governed or not isinstance(inner, dict | list)
            if whole and self._decide(below.source).mode == "drop":
                continue
            if key == heading_key and not below.governed and inner == headings:
                kept[key] = inner
            elif headings and not below.governed and _is_table(inner):
                kept[key] = self._rows(inner, headings, below)
            else:
                kept[key] = self._taken(inner, below)
        return kept

    def _rows(self, rows: list[Any], headings: Sequence[str], place: _Place) -> list[Any]:
        places = [self._below(place, heading) for heading in headings]
        return [
            list(map(self._taken, row, chain(places, repeat(place)), strict=False))
            if isinstance(row, list)
            else self._taken(row, place)
            for row in rows
        ]

    def _refuse_unread(self, text: str) -> None:
        """Free text may not hold a record that a rule would have masked, had it been JSON."""
        for key in dict.fromkeys(_KEY.findall(text)):
            if _masks(self._decide(Source(None, key))):
                raise InputRefused(
                    "a column that has a rule stands in a record that is cut short or is not "
                    "JSON; ask for less, or have the tool return JSON"
                )

    def _find_below(self, place: _Place, key: str) -> _Place:
        """Servers wrap records under any key, so `customer.phone` masks a `phone` anywhere."""
        own = Source(place.source.column or None, key)
        if self._decide(own).rule is None:
            own = Source(None, key)
        self._seen.add(own)
        decision = self._decide(own)
        masks = _masks(decision)
        if not place.governed:
            return _Place(own, masks)
        stricter = masks and decision.strictness > self._decide(place.source).strictness
        return _Place(own, True) if stricter else place

    def _is_ruled(self, place: _Place, key: str) -> bool:
        return self._decide(self._below(place, key).source).rule is not None

    def _is_free(self, decision: Decision) -> bool:
        if decision.rule is None:
            return self._layer.unknown_column_action is None
        return decision.mode == "regex" and decision.rule.patterns is None

    def _mask_cells(self) -> None:
        alike: dict[Decision, list[Source]] = defaultdict(list)
        for source in self._cells:
            alike[self._decide(source)].append(source)
        for decision in sorted(alike, key=lambda each: each.mode != "token"):
            source = alike[decision][0]
            cells = [cell for each in alike[decision] for cell in self._cells[each]]
            table = TableEntrance(self._entrance, [Column(source.column, (source,))], self._rules)
            for cell, row in zip(cells, table.columns([[c.value for c in cells]]), strict=True):
                cell.value = row[0]
        # Keys are the tool's data, and the audit holds none.
        detail = self._entrance.detail
        for key in ("columns", "rows"):
            detail.pop(key, None)
        applied = {rule.match for source in self._seen if (rule := self._decide(source).rule)}
        detail["rules"] = sorted(applied.union(detail.get("rules", ())))


def _masks(decision: Decision) -> bool:
    return decision.rule is not None and decision.mode not in ("pass", "regex")


def _is_table(node: Any) -> bool:
    """Its rows may be of any length, and a null or a remark may stand among them."""
    return isinstance(node, list) and list in map(type, node)


def _first_row(node: list[Any]) -> list[str] | None:
    """Return the row that may head the rest, as in a spreadsheet's values."""
    if node and isinstance(first := node[0], list) and set(map(type, first)) == {str}:
        return list(first) if _is_table(node[1:]) else None
    return None


def _headings(node: Json) -> tuple[str | None, Sequence[str]]:
    """Find a list of columns beside the rows, as in `{"columns": [...], "rows": [[...]]}`."""
    for key in filter(LISTS_COLUMNS.fullmatch, node):
        if isinstance(listed := node[key], list):
            names = [each.get("name") if isinstance(each, dict) else each for each in listed]
            if all(isinstance(name, str) for name in names) and any(map(_is_table, node.values())):
                return key, list(map(str, names))
    return None, ()


def _scanned(node: _Cell | _Inside | Decimal) -> object:
    if isinstance(node, Decimal):
        return int(node) if node.as_tuple().exponent == 0 else float(node)
    return node.parts if isinstance(node, _Inside) else None


def _merged(taken: Any, scanned: Any) -> Any:
    """Put the ruled cells into what the scan made of the rest."""
    if isinstance(taken, _Cell):
        return taken.value
    if isinstance(taken, _Inside):
        return taken.string.closed(_merged(taken.parts, scanned))
    if isinstance(taken, dict):
        return dict(
            zip(scanned, map(_merged, taken.values(), scanned.values(), strict=True), strict=True)
        )
    if isinstance(taken, list):
        return list(map(_merged, taken, scanned, strict=True))
    return scanned if isinstance(scanned, str) else taken
