"""Column rules on a JSON result: a key is a column, and the key above it is its table."""

import logging
from collections import defaultdict
from typing import Any

from garim.columns.rules import Column, Decision, Layer, RuleSet, Source
from garim.gate.entrance import Entrance
from garim.gate.tables import TableEntrance
from garim.gate.tools.screening.nested import INSIDE, Place

log = logging.getLogger("garim")

_NO_KEY = Source(None, "")


def masked_by_rules(entrance: Entrance, layer: Layer, value: Any) -> Any:
    """Mask `value`. A rule on an object or a list governs all that is inside it.

    What no rule governs is scanned as free text, unless `unknown_column_action` says otherwise.
    """
    fields = _Fields(entrance, layer)
    rest = fields.taken(value, _NO_KEY, False)
    if fields.seen or fields.saw_prose:
        for warning in layer.check_missing(fields.seen):
            log.warning("%s", entrance.texts([warning])[0])
    fields.mask()
    return fields.returned(entrance.json(rest))


class _Fields:
    def __init__(self, entrance: Entrance, layer: Layer) -> None:
        self._entrance = entrance
        self._free = layer.unknown_column_action is None
        action = layer.unknown_column_action or "pass"
        self._rules = RuleSet(
            [Layer(layer.origin, layer.rules, action)], entrance.screens.policy.regexes
        )
        self.seen: set[Source] = set()
        self.saw_prose = False
        self._cells: list[Any] = []
        self._places: dict[Source, list[int]] = defaultdict(list)

    def taken(self, node: Any, source: Source, governed: bool) -> Any:
        """Return `node` with a bookmark in place of each value that a rule decides."""
        if isinstance(node, list):
            return [self.taken(inner, source, governed) for inner in node]
        if isinstance(node, dict) and INSIDE in node:
            place, inside = node[INSIDE]
            return {INSIDE: [place, self.taken(inside, source, governed)]}
        if isinstance(node, dict):
            kept = {}
            for key, inner in node.items():
                own = self._source(source.column or None, key)
                decision = self._decide(own)
                masks = decision.rule is not None and decision.mode not in ("pass", "regex")
                stricter = masks and decision.strictness > self._decide(source).strictness
                below = own if not governed or stricter else source
                whole = masks or governed or not isinstance(inner, dict | list)
                if not (whole and self._decide(below).mode == "drop"):
                    kept[key] = self.taken(inner, below, governed or masks)
            return kept
        self.saw_prose |= bool(node)
        decision = self._decide(source)
        if decision.mode == "drop":
            return None
        if node is None or (self._free and decision.rule is None):
            return node
        self._places[source].append(len(self._cells))
        self._cells.append(node)
        return Place(int=len(self._cells) - 1)

    def mask(self) -> None:
        # Tokens are issued first, so that free text is searched for those values too.
        for source in sorted(self._places, key=lambda s: self._decide(s).mode != "token"):
            places = self._places[source]
            table = TableEntrance(self._entrance, [Column(source.column, (source,))], self._rules)
            rows = table.columns([[self._cells[place] for place in places]])
            for place, (cell,) in zip(places, rows, strict=True):
                self._cells[place] = cell
        # Keys are the tool's data, and the audit holds none.
        for key in ("columns", "rows"):
            self._entrance.detail.pop(key, None)
        applied = {rule.match for source in self.seen if (rule := self._decide(source).rule)}
        self._entrance.detail["rules"] = sorted(applied)

    def returned(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.returned(inner) for inner in node]
        if isinstance(node, dict) and INSIDE in node:
            return {INSIDE: [node[INSIDE][0], self.returned(node[INSIDE][1])]}
        if isinstance(node, dict):
            return {key: self.returned(inner) for key, inner in node.items()}
        return self._cells[node.int] if isinstance(node, Place) else node

    def _source(self, table: str | None, key: str) -> Source:
        """Servers wrap records under any key, so `customer.phone` masks a `phone` anywhere."""
        source = Source(table, key)
        if self._decide(source).rule is None:
            source = Source(None, key)
        self.seen.add(source)
        return source

    def _decide(self, source: Source) -> Decision:
        return self._rules.for_source(source)
