"""Concatenation, JSON steps, intervals, and the functions that have a syntax of their own."""

import re

from sqlglot import exp

from garim.sql import uses
from garim.sql.calls import applied, arguments, word
from garim.sql.functions import Effect
from garim.sql.refusals import only, unsupported
from garim.sql.scope import Scope
from garim.sql.values import Value, computed, kept_whole

_TRIMS = {"": "TRIM", "LEADING": "LTRIM", "TRAILING": "RTRIM"}
_UNIT = re.compile(
    r"(?:(?:MICRO|MILLI)?SEC(?:OND)?|MIN(?:UTE)?|H(?:OU)?R|DAY|WEEK|MON(?:TH)?|QUARTER|Y(?:EA)?R"
    r"|DECADE|CENTURY|MILLENNIUM|[SMHDWY]|_| TO )*S?"
)


def concatenation(node: exp.Expr, scope: Scope) -> Value:
    """`a || b`, and in MySQL the arguments of GROUP_CONCAT, or strings written side by side."""
    if isinstance(node, exp.Concat):
        parts = [scope.value(each) for each in node.expressions]
        uses.beside_others(scope.walk, parts, "passing it to GROUP_CONCAT", only_if_null=True)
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


def extract(node: exp.Expr, scope: Scope) -> Value:
    unit, value = Value(word(node.this), constant=True), scope.value(node.expression)
    sql = f"EXTRACT({unit.sql} FROM {value.sql})"
    return applied(scope.walk, "extract", Effect.CONVERT, sql, [unit, value])


def trim(node: exp.Expr, scope: Scope) -> Value:
    only(node, frozenset({"this", "expression", "position"}))
    values = [scope.value(each) for each in (node.this, node.expression) if each]
    side = node.text("position").upper()
    side = side if side in _TRIMS else ""
    if scope.walk.engine == "sqlite" or (len(values) == 1 and not side):
        sql = f"{_TRIMS[side]}({', '.join(value.sql for value in values)})"
    else:
        sql = f"TRIM({side} {''.join(each.sql for each in values[1:])} FROM {values[0].sql})"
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
    if len(units) > 30 or not _UNIT.fullmatch(units.upper()):
        raise unsupported("that unit of an interval")
    if scope.walk.engine == "postgres" and node.this.is_string and " " not in units:
        # The parser splits '3 days' into amount and unit, but reads '1 2' HOUR as it stands.
        # A fraction is dropped from '1.5' DAY, and kept in '1.5 days'.
        number = r"[-+]?[\d.]+" if units.endswith("S") else r"[-+]?\d+"
        if units and re.fullmatch(number, node.this.name):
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
