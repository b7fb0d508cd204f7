"""Tables at the entrance: each column as its rule says, with the detectors as the last net."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from garim.columns.cells import cell_texts, partly_starred, starred
from garim.columns.frames import Cells, transposed
from garim.columns.matching import folded
from garim.columns.rules import Column, Decision, RuleSet
from garim.formats.json_values import leaves, with_texts
from garim.gate.entrance import Entrance
from garim.kinds import DERIVED, HASH, VALUE
from garim.masked import MaskedTable, _vouch_table
from garim.tokens.edits import Edit, applied, edited

log = logging.getLogger("garim")

_NO_TEXT = {type(None), bool, int, float, Decimal, date, datetime, time}
type _Editor = Callable[[Sequence[str]], Mapping[int, list[Edit]]]


class TableEntrance:
    """Masks one table, in as many batches as it takes, under one audit row.

    `warnings` are the caller's own, such as those of `on_missing`.
    """

    def __init__(
        self,
        entrance: Entrance,
        columns: Sequence[Column],
        rules: RuleSet,
        warnings: Iterable[str] = (),
    ) -> None:
        self._entrance = entrance
        self._net_kinds = entrance.kinds - {"address"}
        self._decisions = [rules.decide(column) for column in columns]
        decided = list(zip(self._headings(columns), self._decisions, strict=True))
        self.names: list[str] = [name for name, decision in decided if decision.mode != "drop"]
        found = dict.fromkeys((*warnings, *(w for d in self._decisions for w in d.warnings)))
        self.warnings: list[str] = list(self._net(list(found))) if found else []
        for warning in self.warnings:
            log.warning("%s", warning)
        entrance.detail["columns"] = [
            {"name": name, "mode": d.mode, "origin": d.origin}
            | ({"kind": d.kind} if d.kind else {})
            | ({"rule": d.rule.match} if d.rule else {})
            for name, d in decided
        ]
        entrance.detail["rows"] = 0
        for rule in (d.rule for d in self._decisions if d.rule and d.mode == "regex"):
            # Made now, it need not read back from the vault what `_column` is handed anyway.
            entrance.finder(entrance.kinds.intersection(rule.patterns or entrance.kinds))

    def rows(self, rows: Sequence[Sequence[Any]]) -> list[tuple[Any, ...]]:
        """Mask a batch of rows. It may not move before `admit`."""
        return self.columns(transposed(rows, len(self._decisions)))

    def columns(self, columns: Sequence[Cells]) -> list[tuple[Any, ...]]:
        """Mask a batch that is given column by column, and return its rows."""
        vaulted = {
            index: (HASH if d.mode == "hash" else d.kind or VALUE.name, columns[index])
            for index, d in enumerate(self._decisions)
            if d.mode in ("token", "hash") and not d.needs
        }
        tokens = self._entrance.tokenise(list(vaulted.values()), from_database=True)
        done = dict(zip(vaulted, tokens, strict=True))
        masked = [
            done[index] if index in done else self._column(decision, cells, vaulted.values())
            for index, (decision, cells) in enumerate(zip(self._decisions, columns, strict=True))
            if decision.mode != "drop"
        ]
        count = len(columns[0]) if columns else 0
        self._entrance.detail["rows"] += count
        return list(zip(*masked, strict=True)) if masked else [()] * count

    def admit(
        self, rows: Sequence[tuple[Any, ...]], truncated: bool = False, **detail: object
    ) -> MaskedTable:
        """Commit, and vouch for rows that this entrance returned."""
        self._entrance.commit(**detail, **({"truncated": True} if truncated else {}))
        return self.committed(rows, truncated)

    def committed(self, rows: Sequence[tuple[Any, ...]], truncated: bool = False) -> MaskedTable:
        """Vouch for rows that were returned before the entrance's last commit."""
        return _vouch_table(self.names, rows, truncated, self.warnings)

    def _headings(self, columns: Sequence[Column]) -> list[str]:
        """A heading is data too: in a pivot table, or in a file that was read with no header."""
        names = [column.name for column in columns]
        loose = [
            place
            for place, (column, decision) in enumerate(zip(columns, self._decisions, strict=True))
            if _may_be_a_cell(column, decision)
        ]
        replaced = {}
        if texts := [names[place] for place in loose]:
            # An entrance keeps the values known at its first search, and the cells come later.
            own = self._entrance
            finds = Entrance(own.caller, own.path).find(texts, own.kinds)
            replaced = dict(zip(loose, applied(texts, own.replace(finds)), strict=True))
        return [replaced.get(place, name) for place, name in enumerate(self._net(names))]

    def _column(
        self, decision: Decision, cells: Cells, vaulted: Iterable[tuple[str, Cells]]
    ) -> Cells:
        entrance, rule = self._entrance, decision.rule
        if decision.mode == "pass":
            return self._net(cells)
        if decision.mode == "null":
            return [None] * len(cells)
        if decision.needs:
            return self._fresh(cells, decision)
        if rule and decision.mode == "partial":
            return _rewritten(partly_starred(cells, rule), lambda t: entrance.net_edits((), t))
        if rule and decision.mode == "regex":
            beside: dict[str, set[str]] = defaultdict(set)
            for kind, values in vaulted:
                beside[kind].update(filter(None, cell_texts(values)))
            return _rewritten(cells, lambda t: entrance.edits(t, beside, rule.patterns), True)
        return starred(cells)

    def _net(self, cells: Cells) -> Cells:
        return _rewritten(cells, lambda texts: self._entrance.net_edits(self._net_kinds, texts))

    def _fresh(self, cells: Cells, decision: Decision) -> Cells:
        texts = cell_texts(cells)
        values = [text for text in texts if text is not None]
        needs = [decision.needs] * len(values)
        if decision.carries_passed:
            # What the net would have masked in that text must not be restored with the cell.
            for index, spans in self._entrance.net_spans(self._net_kinds, values).items():
                needs[index] |= {span.kind for span in spans}
        numbers = self._entrance.caller.scope.issue_fresh(values, needs)
        self._entrance.masked[DERIVED.name] += len(values)
        tokens = iter(self._entrance.screens.syntax.write_many(DERIVED.name, numbers))
        return [None if text is None else next(tokens) for text in texts]


def _may_be_a_cell(column: Column, decision: Decision) -> bool:
    """Whether a heading is neither a database's, nor a rule's, nor written as a program would."""
    stored = not column.sources or any(source.schema for source in column.sources)
    if stored or (column.name.isascii() and column.name.isidentifier()):
        return False
    return not (decision.rule and folded(decision.rule.match).endswith(folded(column.name)))


def _rewritten(cells: Cells, editor: _Editor, numbers: bool = False) -> Cells:
    """Edit the text in a column. A cell in which nothing changes keeps its type."""
    types = set(map(type, cells))
    if types <= {str, type(None)} or (not numbers and types - _NO_TEXT == {str}):
        distinct = [cell for cell in dict.fromkeys(cells) if type(cell) is str]
        changed = {distinct[i]: edited(distinct[i], e) for i, e in editor(distinct).items()}
        return list(map(changed.get, cells, cells, strict=True)) if changed else cells
    if not numbers and types <= _NO_TEXT:
        return cells
    texts = [leaf.text for leaf in leaves(cells, numbers)]
    rebuilt: Cells = with_texts(cells, applied(texts, editor(texts)), numbers)
    return rebuilt
