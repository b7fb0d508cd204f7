"""Arithmetic, concatenation, casts, and the functions that have a syntax of their own."""

import re

from sqlglot import exp

from garim.sql import uses
from garim.sql.calls import applied, arguments, word
from garim.sql.functions import Effect
from garim.sql.refusals import only, unsupported
from garim.sql.scope import Scope
from garim.sql.values import Form, Value, computed, kept_whole

ARITHMETIC: dict[type[exp.Expr], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "DIV",
    exp.Pow: "^",
    exp.BitwiseAnd: "&",
    exp.BitwiseOr: "|",
    exp.BitwiseLeftShift: "<<",
    exp.BitwiseRightShift: ">>",
}
_TYPE_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_ ]*|\d+|[(),\[\]]", re.ASCII)
_T = exp.DType
_TYPES = {
    *exp.DataType.TEXT_TYPES, *exp.DataType.NUMERIC_TYPES, *exp.DataType.TEMPORAL_TYPES,
    _T.BOOLEAN, _T.INTERVAL, _T.JSON, _T.JSONB, _T.UUID, _T.ARRAY, _T.BINARY, _T.VARBINARY,
    _T.BLOB, _T.BPCHAR, _T.INET,
}  # fmt: skip
_WIDE_TYPES = {
    _T.INT,
    _T.BIGINT,
    _T.UBIGINT,
    _T.DECIMAL,
    _T.FLOAT,
    _T.DOUBLE,
    _T.DATE,
    _T.TIMESTAMP,
}
_UNBOUNDED_TEXT = {"postgres": (_T.TEXT, _T.VARCHAR), "mysql": (_T.CHAR,), "sqlite": (_T.TEXT,)}
_CAST = frozenset({"this", "to", "safe", "requires_string"})
_LARGE = re.compile(
    r"\d{5}|\d[eE]|[*^<|\0]|\b(?!pg_catalog|extract|date_part|year|now|curdate|getdate|cast|strftime|julianday)\w+\(",
    re.I,
)


def arithmetic(node: exp.Expr, scope: Scope) -> Value:
    walk, symbol = scope.walk, ARITHMETIC[type(node)]
    left, right = scope.value(node.this), scope.value(node.expression)
    sql = f"{left.sql} {symbol} {right.sql}"
    if walk.engine == "oracle" and symbol == "%":
        sql = f"MOD({left.sql}, {right.sql})"
    if max(left.form, right.form) < Form.PLAIN:
        return computed(sql, (left, right))
    sql = f"({sql})"
    if walk.engine == "tsql" and symbol == "+" and _joins_text(left, right):
        return kept_whole(sql, (left, right))
    if symbol in "+-" and all(map(_is_modest, (left, right))):
        return computed(sql, (left, right), 1, strict=True)
    if symbol in "/%" and right.form < Form.PLAIN and right.sql[0] in "123456789" and right.literal:
        return computed(sql, (left, right), 0, strict=True)
    result = computed(sql, (left, right))
    if walk.engine != "sqlite":  # Its arithmetic never fails.
        uses.fallible(walk, result, "arithmetic on it")
    return result


def _joins_text(*operands: Value) -> bool:
    return all(
        each.sql.lstrip("N").startswith("'")
        or (each.guards and all(guard.kind in ("person", "address") for guard in each.guards))
        for each in operands
    )


def _is_modest(value: Value) -> bool:
    """Too small to push a sum over the edge of its type: an age, this year, a few days."""
    if value.guards:
        return value.steps < 2
    return value.constant and len(value.sql) < 100 and not _LARGE.search(value.sql)


def negation(node: exp.Expr, scope: Scope) -> Value:
    value = scope.value(node.this)
    if value.literal and value.sql[0].isdigit():
        return value.spelled(f"- {value.sql}")
    sql = f"(- {value.sql})" if value.guards else f"- {value.sql}"
    return applied(scope.walk, "-", Effect.TOTAL, sql, [value])


def concatenation(node: exp.Expr, scope: Scope) -> Value:
    """`a || b`, and MySQL's strings written side by side."""
    if isinstance(node, exp.Concat):
        parts = [scope.value(each) for each in node.expressions]
        return kept_whole(f"CONCAT({', '.join(part.sql for part in parts)})", parts)
    parts = [scope.value(node.this), scope.value(node.expression)]
    value = kept_whole(f"{parts[0].sql} || {parts[1].sql}", parts)
    return value.spelled(f"({value.sql})") if value.guards else value


def json_step(node: exp.Expr, scope: Scope) -> Value:
    symbol = node.args["operator"]
    if symbol not in ("->", "->>", "#>", "#>>"):
        raise unsupported("OPERATOR()")
    values = [scope.value(node.this), scope.value(node.expression)]
    sql = f"{values[0].sql} {symbol} {values[1].sql}"
    effect = Effect.MIX if scope.walk.engine == "postgres" else Effect.CONVERT
    return applied(scope.walk, symbol, effect, f"({sql})", values)


def subscript(node: exp.Expr, scope: Scope) -> Value:
    only(node, frozenset({"this", "expressions", "source_offset"}))
    if scope.walk.engine != "postgres" or len(node.expressions) != 1:
        raise unsupported("that subscript")
    array, index = scope.value(node.this), node.expressions[0]
    ends = [index.this, index.expression] if isinstance(index, exp.Slice) else [index]
    bounds = [scope.value(end) if end else Value("", constant=True) for end in ends]
    for bound in bounds:
        uses.condition(scope.walk, bound, "indexing by")
    base = array.sql if isinstance(node.this, exp.Bracket) else f"({array.sql})"
    return computed(f"{base}[{':'.join(bound.sql for bound in bounds)}]", [array, *bounds])


def _type(node: exp.Expr) -> str:
    """The type as it was written. Only built-in ones: a cast to any other can run code."""
    words = node.meta.get("words") or [node.this.value if isinstance(node.this, _T) else "?"]
    if not all(map(_TYPE_WORD.fullmatch, words)) or not all(
        each.this in _TYPES or isinstance(each.this, exp.Interval)
        for each in node.find_all(exp.DataType)
    ):
        raise unsupported("a cast to that type")
    return " ".join(words)


def cast(node: exp.Expr, scope: Scope) -> Value:
    walk = scope.walk
    if isinstance(node, exp.Convert):
        only(node, frozenset({"this", "expression", "style"}))
        to, value = node.this, scope.value(node.expression)
        style = [scope.value(each) for each in [node.args.get("style")] if each]
        sql = f"CONVERT({', '.join([_type(to), value.sql, *(each.sql for each in style)])})"
        value = computed("", [value, *style], 0) if style else value
    else:
        only(node, _CAST)
        to, value = node.args["to"], scope.value(node.this)
        sql = f"{'TRY_' * isinstance(node, exp.TryCast)}CAST({value.sql} AS {_type(to)})"
        if walk.engine in ("oracle", "mysql") and to.this in (_T.DATE, _T.TIMESTAMP):
            typed = node.this.is_string and to.meta.get("words") and _precedes(to, node.this)
            sql = f"{_type(to)} {value.sql}" if typed else sql
    if value.form < Form.PLAIN:
        return computed(sql, [value])
    if to.this in _UNBOUNDED_TEXT.get(walk.engine, ()) and not to.expressions:
        return kept_whole(sql, [value])
    if to.this in exp.DataType.TEXT_TYPES:
        return computed(sql, [value], 0, strict=True)
    if walk.engine in ("postgres", "tsql", "oracle"):
        narrow = to.this not in _WIDE_TYPES and to.this not in (_T.JSON, _T.JSONB)
        aimed = computed("", [value]) if narrow or to.expressions else value
        uses.fallible(walk, aimed, "that cast", 2 if to.this is _T.INT and value.steps < 3 else 0)
    return computed(sql, [value], 0, strict=walk.engine in ("postgres", "sqlite"))


def _precedes(to: exp.Expr, text: exp.Expr) -> bool:
    """Whether a cast was written `DATE '...'`, which Oracle reads in a fixed format."""
    return bool(to.meta["start"] < text.meta.get("start", 0))


def extract(node: exp.Expr, scope: Scope) -> Value:
    unit, value = Value(word(node.this), constant=True), scope.value(node.expression)
    sql = f"EXTRACT({unit.sql} FROM {value.sql})"
    return applied(scope.walk, "extract", Effect.CONVERT, sql, [unit, value])


def trim(node: exp.Expr, scope: Scope) -> Value:
    only(node, frozenset({"this", "expression", "position"}))
    values = [scope.value(each) for each in (node.this, node.expression) if each]
    side = {"LEADING": "LEADING ", "TRAILING": "TRAILING "}.get(node.text("position").upper(), "")
    if scope.walk.engine == "sqlite" or (len(values) == 1 and not side):
        sql = f"TRIM({', '.join(value.sql for value in values)})"
    else:
        sql = f"TRIM({side}{''.join(each.sql for each in values[1:])} FROM {values[0].sql})"
    return applied(scope.walk, "trim", Effect.TIDY, sql, values)


def substring(node: exp.Expr, scope: Scope) -> Value:
    only(node, frozenset({"this", "start", "length", "zero_start"}))
    parts = (node.this, node.args.get("start"), node.args.get("length"))
    values = [scope.value(each) for each in parts if each]
    sql = f"substring({', '.join(value.sql for value in values)})"
    return applied(scope.walk, "substring", Effect.SLICE, sql, values)


def position(node: exp.Expr, scope: Scope) -> Value:
    only(node, frozenset({"this", "substr"}))
    values = [scope.value(node.args["substr"]), scope.value(node.this)]
    sql = f"POSITION(({values[0].sql}) IN ({values[1].sql}))"
    return applied(scope.walk, "position", Effect.REWRITE, sql, values)


def group_concat(node: exp.Expr, scope: Scope) -> Value:
    only(node, frozenset({"this", "separator"}))
    text, values, _ = arguments([node.this], scope)
    if separator := node.args.get("separator"):
        values.append(scope.value(separator))
        text += f" SEPARATOR {values[-1].sql}"
    return computed(f"GROUP_CONCAT({text})", values)


def interval(node: exp.Expr, scope: Scope) -> Value:
    amount, unit = scope.value(node.this), node.args.get("unit")
    if isinstance(unit, exp.IntervalSpan):
        units = f"{word(unit.this)} TO {word(unit.expression)}"
    else:
        units = word(unit) if unit else ""
    if scope.walk.engine == "postgres" and node.this.is_string and " " not in units:
        # The parser splits '3 days' into amount and unit, but reads '1 2' HOUR as it stands.
        split = units and re.fullmatch(r"[-+]?[\d.]+", node.this.name)
        if split and (not units.endswith("S") and "." in node.this.name):
            split = node.args.get("fraction_in_string")
        if split:
            text = scope.walk.dialect.string(f"{node.this.name} {units}")
            return Value(f"INTERVAL {text}", constant=True)
    uses.condition(scope.walk, amount, "an interval of")
    return computed(f"INTERVAL {amount.sql} {units}", [amount])


def at_time_zone(node: exp.Expr, scope: Scope) -> Value:
    values = [scope.value(node.this), scope.value(node.args["zone"])]
    sql = f"({values[0].sql} AT TIME ZONE {values[1].sql})"
    return applied(scope.walk, "at time zone", Effect.CONVERT, sql, values)


def collation(node: exp.Expr, scope: Scope) -> str:
    """The COLLATE clause of a node."""
    name = node.expression.this if isinstance(node.expression, exp.Column) else node.expression
    if not re.fullmatch(r"[\w.@-]+" if name.args.get("quoted") else r"\w+", name.name):
        raise unsupported("that collation")
    quoted = name.args.get("quoted")
    return f"COLLATE {scope.walk.dialect.quote(name.name) if quoted else name.name}"


def collate(node: exp.Expr, scope: Scope) -> Value:
    value = scope.value(node.this)
    result = kept_whole(f"{value.sql} {collation(node, scope)}", [value])
    return result.spelled(f"({result.sql})") if result.guards else result
