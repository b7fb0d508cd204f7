"""The expressions that a query may hold: one handler for each type of node."""

from collections.abc import Callable

from sqlglot import exp

from garim.sql import arithmetic, calls, casts, comparisons, literals, operators, sorting, uses
from garim.sql.functions import Effect
from garim.sql.refusals import NotUnderstood, only, unsupported
from garim.sql.scope import Scope
from garim.sql.values import Form, Value, computed, either

_COLUMN = frozenset({"this", "table", "db", "join_mark"})
_CLOCKS: dict[type[exp.Expr], str] = {
    exp.CurrentDate: "CURRENT_DATE",
    exp.CurrentTime: "CURRENT_TIME",
    exp.CurrentTimestamp: "CURRENT_TIMESTAMP",
    exp.Localtime: "LOCALTIME",
    exp.Localtimestamp: "LOCALTIMESTAMP",
    exp.Systimestamp: "SYSTIMESTAMP",
}


def read(node: exp.Expr, scope: Scope) -> Value:
    """Understand an expression and write it anew, or refuse."""
    handler = _HANDLERS.get(type(node))
    if handler is None:
        raise unsupported(f"the expression {type(node).__name__}")
    value = handler(node, scope)
    scope.walk.spend(value.sql)
    return value


def _column(node: exp.Expr, scope: Scope) -> Value:
    only(node, _COLUMN)
    walk, name, table = scope.walk, node.this, node.args.get("table")
    if isinstance(name, exp.Star):
        if walk.engine != "postgres" or table is None:
            raise unsupported("* inside an expression")
        return scope.whole_row(scope.range(table))
    if walk.engine == "oracle" and table is None and name.name.upper() == "ROWNUM":
        return Value("ROWNUM")
    value = scope.column(name, table).value
    if value.form is Form.PLAIN:
        walk.as_stored.add(value.sql)
    return value.spelled(f"{value.sql} (+)") if node.args.get("join_mark") else value


def _dot(node: exp.Expr, scope: Scope) -> Value:
    """`(row).field`, or a call with its schema before it."""
    left, right = node.this, node.expression
    if isinstance(right, exp.Anonymous):
        if left.name.lower() == "pg_catalog":
            return calls.call(right, scope)
        raise calls.unlisted(right, scope.walk)
    row = comparisons.bare(left)
    if isinstance(row, exp.Column) and isinstance(right, exp.Identifier):
        name = row.args.get("table") if row.is_star else row.this
        if name is not None and (row.is_star or not (row.table or scope.find_column(name))):
            return scope.column(right, name).value
    raise unsupported("taking a field of anything but a table's row")


def _paren(node: exp.Expr, scope: Scope) -> Value:
    value = scope.value(node.this)
    return value if value.literal is not None else value.spelled(f"({value.sql})")


def _connective(node: exp.Expr, scope: Scope) -> Value:
    # Flattened, since a chain of a thousand ORs is a tree a thousand deep.
    tests = [scope.value(each) for each in node.flatten(unnest=False)]
    for test in tests:
        uses.condition(scope.walk, test)
    return computed(f" {node.key.upper()} ".join(test.sql for test in tests), tests)


def _not(node: exp.Expr, scope: Scope) -> Value:
    chained = isinstance(node.this, exp.In | exp.Between) and isinstance(
        node.this.this, exp.Predicate
    )
    if chained or (
        isinstance(node.parent, exp.Binary) and not isinstance(node.parent, exp.Connector)
    ):
        # Engines differ in how they group `a = b NOT IN (...)`.
        raise NotUnderstood("NOT stands in a chain of comparisons; put brackets round each")
    test = scope.value(node.this)
    uses.condition(scope.walk, test)
    return computed(f"(NOT {test.sql})", [test])


def _case(node: exp.Expr, scope: Scope) -> Value:
    if isinstance(node, exp.If):
        subject, branches, default = None, [node], node.args.get("false")
    else:
        subject, branches, default = node.this, node.args["ifs"], node.args.get("default")
    head = scope.value(subject) if subject else None
    if head is None or head.form < Form.PLAIN:
        tests = [scope.value(branch.this) for branch in branches]
    else:
        head, tests = None, [comparisons.compared(node.this, each.this, scope) for each in branches]
    start, deciding = (f"CASE {head.sql}", [head, *tests]) if head else ("CASE", tests)
    for test in tests:
        uses.condition(scope.walk, test, "branching on")
    results = [scope.value(branch.args["true"]) for branch in branches]
    otherwise = scope.value(default) if default else literals.NULL
    arms = "".join(f" WHEN {t.sql} THEN {r.sql}" for t, r in zip(tests, results, strict=True))
    return either(f"{start}{arms} ELSE {otherwise.sql} END", [*results, otherwise], deciding)


def _subquery(node: exp.Expr, scope: Scope) -> Value:
    rows = scope.rows(node)
    if len(rows.outputs) != 1:
        raise NotUnderstood("a subquery that is used as a value must return one column")
    return rows.outputs[0].value.read_as(f"({rows.sql})")


def _exists(node: exp.Expr, scope: Scope) -> Value:
    return Value(f"EXISTS ({scope.rows(node.this).sql})")


def _container(node: exp.Expr, scope: Scope) -> Value:
    if len(node.expressions) == 1 and isinstance(
        node.expressions[0], exp.Select | exp.SetOperation
    ):
        return calls.call(exp.Anonymous(this="array", expressions=node.expressions), scope)
    values = [scope.value(each) for each in node.expressions]
    text = ", ".join(value.sql for value in values)
    sql = f"ARRAY[{text}]" if isinstance(node, exp.Array) else f"({text})"
    return calls.applied(scope.walk, node.key, Effect.BUILD, sql, values)


def _clock(node: exp.Expr, scope: Scope) -> Value:
    only(node, frozenset({"sysdate"}))
    return Value("SYSDATE" if node.args.get("sysdate") else _CLOCKS[type(node)], constant=True)


def _boolean(node: exp.Expr, scope: Scope) -> Value:
    text = "TRUE" if node.this else "FALSE"
    return Value(text, constant=True, literal=text)


_HANDLERS: dict[type[exp.Expr], Callable[[exp.Expr, Scope], Value]] = {
    exp.Column: _column,
    exp.Dot: _dot,
    exp.Paren: _paren,
    exp.Null: lambda node, scope: literals.NULL,
    exp.Boolean: _boolean,
    **dict.fromkeys((exp.Literal, *literals.STRINGS), literals.literal),
    **dict.fromkeys(literals.PARAMETERS, literals.parameter),
    **dict.fromkeys(_CLOCKS, _clock),
    **dict.fromkeys((exp.And, exp.Or, exp.Xor), _connective),
    exp.Not: _not,
    **dict.fromkeys((exp.Case, exp.If), _case),
    exp.Subquery: _subquery,
    exp.Exists: _exists,
    **dict.fromkeys((exp.Array, exp.Tuple), _container),
    **dict.fromkeys((exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ), comparisons.equality),
    **dict.fromkeys(
        (*comparisons.RANGES, *comparisons.PATTERNS, exp.Between, exp.Escape), comparisons.stepwise
    ),
    exp.In: comparisons.membership,
    exp.Is: comparisons.is_test,
    exp.Anonymous: calls.call,
    exp.Window: sorting.window,
    exp.Filter: sorting.filtered,
    exp.WithinGroup: sorting.within_group,
    **dict.fromkeys(arithmetic.SYMBOLS, arithmetic.binary),
    **dict.fromkeys((exp.Neg, exp.Pos), arithmetic.signed),
    **dict.fromkeys((exp.DPipe, exp.Concat), operators.concatenation),
    exp.Operator: operators.json_step,
    exp.Bracket: operators.subscript,
    **dict.fromkeys((exp.Cast, exp.TryCast, exp.Convert), casts.cast),
    exp.Extract: operators.extract,
    exp.Trim: operators.trim,
    exp.Substring: operators.substring,
    exp.StrPosition: operators.position,
    exp.GroupConcat: operators.group_concat,
    exp.Interval: operators.interval,
    exp.AtTimeZone: operators.at_time_zone,
    exp.Collate: operators.collate,
}
