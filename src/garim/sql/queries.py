"""Queries made of queries: WITH, set operations and VALUES."""

from sqlglot import exp

from garim.errors import QueryRefused
from garim.sql import uses
from garim.sql.joins import column_names, renamed
from garim.sql.refusals import NotUnderstood, only, unsupported
from garim.sql.scope import Scope
from garim.sql.selects import MODIFIERS, ordered_and_cut, select, selected
from garim.sql.values import STEERED, Form, Value, either
from garim.sql.walk import Output, Rows

_SUBQUERY = MODIFIERS | {"this", "alias"}
_SET_OPERATION = MODIFIERS | {"this", "expression", "distinct"}
_VALUES = frozenset({"expressions", "alias", "order", "limit", "offset"})


def read(node: exp.Expr, scope: Scope) -> Rows:
    """Understand a query and write it anew, or refuse."""
    if isinstance(node, exp.DML):
        raise QueryRefused("the connection is read-only: only SELECT is run")
    prefix = ""
    if clause := node.args.get("with_"):
        scope = scope.inner()
        prefix = _with(clause, scope)
    if isinstance(node, exp.Select):
        rows = select(node, scope)
    elif isinstance(node, exp.SetOperation):
        rows = _modified(node, _set_operation(node, scope), scope)
    elif isinstance(node, exp.Values):
        rows = _modified(node, _values(node, scope), scope)
    elif isinstance(node, exp.Subquery):
        only(node, _SUBQUERY)
        _move_inside(node)
        rows = scope.rows(node.this)
        if any(node.args.get(part) for part in MODIFIERS):
            rows = _modified(node, _enclosed(rows, scope), scope)
    else:
        raise unsupported(f"{type(node).__name__} as a query")
    scope.walk.spend(rows.sql)
    return Rows(prefix + rows.sql, rows.outputs)


def _move_inside(brackets: exp.Subquery) -> None:
    """The engines read `(SELECT ...) ORDER BY x` as if the brackets were not there."""
    inner, endings = brackets.this, ("order", "limit", "offset")
    if isinstance(inner, exp.Select) and not any(map(inner.args.get, endings)):
        for part in endings:
            if ending := brackets.args.get(part):
                inner.set(part, ending.pop())


def _enclosed(rows: Rows, scope: Scope) -> Rows:
    if scope.walk.engine == "sqlite":
        return Rows(f"SELECT * FROM ({rows.sql})", rows.outputs)
    return Rows(f"({rows.sql})", rows.outputs)


def _modified(node: exp.Expr, rows: Rows, scope: Scope) -> Rows:
    """ORDER BY on a compound query sees its outputs alone."""
    inner = Scope(scope.walk, scope.readers)
    inner.columns = rows.outputs
    for item in order.expressions if (order := node.args.get("order")) else ():
        if item.find(exp.Select):
            raise unsupported("a subquery in the ORDER BY of a compound query")
        if isinstance(item.this, exp.Column):
            item.this.set("table", None)
        # In an expression, PostgreSQL would look for the name in a bracketed query's tables.
        if scope.walk.engine != "mysql" and selected(item.this, rows.outputs, inner) is None:
            raise unsupported("ordering a compound query by anything but its columns")
    return Rows(rows.sql + ordered_and_cut(node, rows.outputs, inner)[1], rows.outputs)


def _branch(node: exp.Expr, scope: Scope) -> Rows:
    rows = scope.rows(node)
    return _enclosed(rows, scope) if isinstance(node, exp.Subquery) else rows


def _set_operation(node: exp.Expr, scope: Scope) -> Rows:
    # A long chain of UNIONs is a deep tree, so its left edge is walked in a loop.
    chain = [node]
    while isinstance(chain[-1].this, exp.SetOperation):
        chain.append(chain[-1].this)
        only(chain[-1], _SET_OPERATION - MODIFIERS)
    only(node, _SET_OPERATION)
    rows = _branch(chain[-1].this, scope)
    for step in reversed(chain):
        rows = _combined(step, rows, _branch(step.expression, scope), scope)
    return rows


def _combined(node: exp.Expr, left: Rows, right: Rows, scope: Scope) -> Rows:
    walk, word = scope.walk, node.key.upper()
    if len(left.outputs) != len(right.outputs):
        raise NotUnderstood(f"the two sides of {word} have different numbers of columns")
    distinct = bool(node.args.get("distinct"))
    outputs = []
    for ours, theirs in zip(left.outputs, right.outputs, strict=True):
        if distinct or word != "UNION":
            uses.equality(walk, _as_listed(ours.value), _as_listed(theirs.value))
        value = either(ours.value.sql, [ours.value, theirs.value])
        if ours.value.literal is not None and theirs.value.literal is not None:
            value = value._replace(literal=ours.value.literal + theirs.value.literal)
        outputs.append(ours._replace(value=value))
    word = "MINUS" if word == "EXCEPT" and walk.engine == "oracle" else word
    return Rows(f"{left.sql} {word}{'' if distinct else ' ALL'} {right.sql}", outputs)


def _as_listed(value: Value) -> Value:
    """In a chain of set operations, literals that came earlier are no worse than later ones."""
    return value._replace(form=Form.WHOLE) if value.form is Form.AMONG else value


def _values(node: exp.Expr, scope: Scope) -> Rows:
    """Written as a union where VALUES has no column names that we could rely on."""
    only(node, _VALUES)
    table = [[scope.value(cell) for cell in row.expressions] for row in node.expressions]
    if len({len(row) for row in table}) != 1 or not table[0]:
        raise NotUnderstood("the rows of VALUES have different lengths")
    labels = [f"column{position + 1}" for position in range(len(table[0]))]
    names = column_names(labels, scope)
    listed = ", ".join(f"({', '.join(cell.sql for cell in row)})" for row in table)
    if scope.walk.engine == "postgres":
        sql = f"VALUES {listed}"
    elif scope.walk.engine == "sqlite":
        items = ", ".join(f"{label} AS {name}" for label, name in zip(labels, names, strict=True))
        sql = f"SELECT {items} FROM (VALUES {listed})"
    else:
        sql = " UNION ALL ".join(
            "SELECT " + ", ".join(f"{c.sql} AS {n}" for c, n in zip(row, names, strict=True))
            for row in table
        )
    columns = zip(labels, names, zip(*table, strict=True), strict=True)
    key = scope.walk.dialect.key
    return Rows(sql, [Output(a, key(a, False), either(b, cells)) for a, b, cells in columns])


def _with(clause: exp.Expr, scope: Scope) -> str:
    only(clause, frozenset({"expressions", "recursive"}))
    engine = scope.walk.engine
    # These engines let a CTE refer to itself without the keyword.
    may_recurse = clause.args.get("recursive") or engine in ("sqlite", "tsql", "oracle")
    texts = [_cte(cte, scope, bool(may_recurse)) for cte in clause.expressions]
    keyword = "RECURSIVE " if may_recurse and engine not in ("tsql", "oracle") else ""
    return f"WITH {keyword}{', '.join(texts)} "


def _cte(cte: exp.Expr, scope: Scope, may_recurse: bool) -> str:
    only(cte, frozenset({"this", "alias", "materialized"}))
    alias, ours, body = cte.args["alias"], scope.walk.new_name(), cte.this
    key = scope.key(alias.this)
    recursive = may_recurse and any(
        not table.db and isinstance(table.this, exp.Identifier) and scope.key(table.this) == key
        for table in body.find_all(exp.Table)
    )
    if recursive and isinstance(body.unnest(), exp.Union):
        rows = _fixed_point(body.unnest(), key, ours, alias, scope)
    else:
        rows = scope.rows(body)
    scope.ctes[key] = Rows(ours, renamed(rows.outputs, alias, scope))
    materialized = cte.args.get("materialized")
    hint = "" if materialized is None else f"{'' if materialized else 'NOT '}MATERIALIZED "
    return f"{ours}({', '.join(each.value.sql for each in rows.outputs)}) AS {hint}({rows.sql})"


def _fixed_point(body: exp.Expr, key: str, ours: str, alias: exp.Expr, scope: Scope) -> Rows:
    """A value can move one column a round, so go round until nothing more is learned."""
    anchor, inner = body, scope.inner()
    if clause := body.args.get("with_"):
        _with(clause, inner)
    while isinstance(anchor, exp.SetOperation):
        anchor = anchor.this
    outputs = inner.rows(anchor).outputs
    known = [each._replace(value=each.value.read_as(each.value.sql)) for each in outputs]
    while True:
        scope.ctes[key] = Rows(ours, renamed(known, alias, scope))
        rows = scope.rows(body)
        learned = [
            new._replace(value=_widened(old.value, new.value, first.value))
            for old, new, first in zip(known, rows.outputs, outputs, strict=True)
        ]
        if learned == known:
            return Rows(rows.sql, known)
        known = learned


def _widened(old: Value, new: Value, anchor: Value) -> Value:
    value = new.read_as(new.sql)
    # MySQL cuts later rows to the anchor's width, which makes a part of anything else.
    form = Form.PART if new.form >= Form.PLAIN and new.guards != anchor.guards else new.form
    return value._replace(
        sources=old.sources | new.sources,
        guards=old.guards | new.guards,
        form=max(old.form, form),
        steps=min(max(old.steps, new.steps), STEERED),
        telling_null=old.telling_null or new.telling_null,
        countable=False,
    )
