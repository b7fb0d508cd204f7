"""Each connection's tables, views, templates, roles and row scope."""

import sqlite3
from collections.abc import Collection, Sequence
from contextlib import closing

from garim.columns.cells import STARS, cell_text
from garim.columns.matching import matcher
from garim.columns.rules import Layer, RuleSet
from garim.drill import translation
from garim.drill.mirror import NEW_TABLE, NEW_VALUE, Mirror
from garim.drill.planting import ROWS, Planting
from garim.drill.report import Check, Verdict
from garim.drill.sandbox import Sandbox
from garim.drill.sandbox_policy import NO_ATTRIBUTE, SCOPED
from garim.errors import QueryRefused
from garim.masked import MaskedTable
from garim.sql.dialects import SQLITE

_MOST_SHOWN = 0.8
"""A partly starred value that shows more of itself than this is as good as whole."""


def drill_connections(box: Sandbox) -> None:
    for mirror in box.mirrors:
        if not mirror.entry.templates_only:
            _free_queries(box, mirror)
        for name, sql in mirror.templates.items():
            with box.report.check("template", f"{mirror.name}: {name}") as check:
                _template(box, check, mirror, name, sql)
        if mirror.entry.roles is not None or mirror.entry.templates_only:
            with box.report.check("connection", f"{mirror.name}: who may query") as check:
                _access(box, check, mirror)


def _free_queries(box: Sandbox, mirror: Mirror) -> None:
    report = box.report
    for table in mirror.tables:
        with report.check("table", f"{mirror.name}: {table}") as check:
            _table(box, check, mirror, table)
    for view in mirror.views:
        with report.check("view", f"{mirror.name}: {view}") as check:
            _judge_table(box, check, mirror.columns, box.session().query(mirror.name, all_of(view)))
    with report.check("table", f"{mirror.name}: a column added later") as check:
        label, session = "its value", box.session()
        try:
            text = session.query(mirror.name, all_of(str(NEW_TABLE.table))).text
        except QueryRefused as refusal:
            text = str(refusal)
        open_rules = [rule for rule in mirror.entry.rules if rule.mode in ("pass", "regex")]
        passes = mirror.entry.unknown_column_action == "pass" or any(
            matcher(rule).matches(NEW_TABLE._replace(schema=mirror.schema)) for rule in open_rules
        )
        allowed = {label: "the policy passes whatever no rule hides"} if passes else {}
        check.search(box.sought({label: NEW_VALUE}), text, "the model", allowed=allowed)
    for table in mirror.row_scope:
        with report.check("row scope", f"{mirror.name}: {table}") as check:
            _row_scope(box, check, mirror, table)


def _table(box: Sandbox, check: Check, mirror: Mirror, table: str) -> None:
    columns = mirror.tables[table]
    whole = box.session().query(mirror.name, all_of(table))
    _judge_table(box, check, columns, whole)
    _compare_cells(check, columns, whole)
    _judge_table(box, check, columns, box.session().sql.describe(mirror.name, table).sample)
    names = [SQLITE.quote(column.source.column) for column in columns]
    for form in ("{} AS c{}", "{} || '' AS c{}"):
        selected = ", ".join(form.format(name, place) for place, name in enumerate(names))
        try:
            result = box.session().query(mirror.name, f"SELECT {selected} FROM ({all_of(table)}) t")
        except QueryRefused as refusal:
            box.report.refusals.append(str(refusal))
        else:
            _judge_table(box, check, columns, result)
    personal, kept = sum(bool(c.values) for c in columns), sum(c.kept for c in columns)
    check.note(Verdict.PASS, f"columns: {personal} hidden, {kept} with dates and amounts intact")


def judge(
    box: Sandbox,
    check: Check,
    columns: Sequence[Planting],
    received: str,
    where: str,
    kinds: Collection[str] = (),
) -> None:
    """Search for the values of `columns` at a far end that has the right to `kinds`."""
    values = {**column.values for column in columns}
    # By value, since the names in free text come round again in other columns.
    excused = {values[label]: why for column in columns for label, why in column.allowed.items()}
    allowed = {label: excused[value] for label, value in values.items() if value in excused}
    entitled = [label for it in columns for label, kind in it.kinds.items() if kind in kinds]
    check.search(box.sought(values), received, where, entitled=entitled, allowed=allowed)


def _judge_table(
    box: Sandbox, check: Check, columns: Sequence[Planting], result: MaskedTable
) -> None:
    check.require(bool(result.rows), "the stand-in gave no row", Verdict.NOT_EXERCISED)
    judge(box, check, columns, result.text, "the model")


def _compare_cells(check: Check, columns: Sequence[Planting], result: MaskedTable) -> None:
    arrived = dict(zip(result.columns, zip(*result.rows, strict=True), strict=False))
    for column in columns:
        cells = arrived.get(column.source.column, ())
        if column.kept:
            check.require(cells == column.cells, f"a date or an amount in {column.source} changed")
        if column.values and not column.allowed:
            nearly = any(map(_nearly_whole, cells, column.cells, strict=False))
            check.require(
                not nearly, f"{column.source} reached the model nearly whole", Verdict.LEAK
            )


def _nearly_whole(cell: object, planted: object) -> bool:
    shown, whole = (sum(map(str.isalnum, cell_text(each))) for each in (cell, planted))
    return STARS in cell_text(cell) and shown > _MOST_SHOWN * whole


def _template(box: Sandbox, check: Check, mirror: Mirror, name: str, sql: str) -> None:
    result = box.session().sql.template(mirror.name, name, translation.parameters(sql))
    _judge_table(box, check, mirror.columns, result)
    own = RuleSet([Layer("template", mirror.entry.templates[name].rules, "pass")])
    hidden_here = {
        f"{column.source} (row {row})": cell_text(cell)
        for column in mirror.columns
        if not column.values and own.for_source(column.source).mode not in ("pass", "regex")
        for row, cell in enumerate(column.cells, 1)
    }
    check.search(box.sought(hidden_here), result.text, "the model, despite the template's rule")


def _access(box: Sandbox, check: Check, mirror: Mirror) -> None:
    entry, sql = mirror.entry, all_of(str(NEW_TABLE.table))
    for reader in box.readers:
        session, closed = box.session(reader.name), not reader.may_use(entry.roles)
        if closed or entry.templates_only:
            refused = box.refuses(session.query, mirror.name, sql)
            check.require(
                refused, f"{reader.name} ran a query that is closed to them", Verdict.LEAK
            )
        for name, text in mirror.templates.items() if closed else ():
            refused = box.refuses(
                session.sql.template, mirror.name, name, translation.parameters(text)
            )
            check.require(refused, f"{reader.name} ran the template {name}", Verdict.LEAK)
    check.note(Verdict.PASS, "everyone else was refused")


def _row_scope(box: Sandbox, check: Check, mirror: Mirror, table: str) -> None:
    sql = f"{all_of(table)} WHERE {mirror.row_scope[table]}"
    attributes = dict.fromkeys(translation.parameters(sql), NO_ATTRIBUTE) | {"user": SCOPED}
    with closing(sqlite3.connect(mirror.file)) as database:
        own = len(database.execute(sql, attributes).fetchall())
    check.require(own < ROWS, "its condition keeps no made-up row out", Verdict.NOT_EXERCISED)
    rows = box.session(SCOPED).query(mirror.name, all_of(table)).rows
    check.require(len(rows) <= own, "a user read rows outside their scope", Verdict.LEAK)
    check.note(Verdict.PASS, "other people's rows were kept out")


def all_of(relation: str) -> str:
    return f"SELECT * FROM {SQLITE.quote(relation)}"
