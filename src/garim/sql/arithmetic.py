"""Arithmetic. On a protected value it must not be possible to aim at an overflow or a zero."""

import re

from sqlglot import exp

from garim.sql import uses
from garim.sql.calls import applied
from garim.sql.comparisons import bare
from garim.sql.functions import Effect
from garim.sql.scope import Scope
from garim.sql.values import Form, Value, computed, kept_whole

SYMBOLS: dict[type[exp.Expr], str] = {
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
_AT_LEAST_ONE = re.compile(r"[1-9]\d{0,8}(?:\.\d+)?")
_SMALL = re.compile(r"\d{1,4}(?:\.\d+)?")
_SHORT_INTERVAL = re.compile(r"-?\d{1,3} (?:HOUR|DAY|WEEK|MONTH|YEAR)S?")
_LARGEST_FACTOR = 500
"""Times a card number, it still fits in 64 bits."""
_CLOCKS = ("now", "curdate", "getdate")
_READS_CLOCK = ("year", "date_part", "strftime", "julianday")
_OF_CLOCK = ("now", "year", "%y")


def binary(node: exp.Expr, scope: Scope) -> Value:
    walk, symbol = scope.walk, SYMBOLS[type(node)]
    operands = left, right = scope.value(node.this), scope.value(node.expression)
    sql = f"{left.sql} {symbol} {right.sql}"
    if walk.engine == "oracle" and symbol == "%":
        sql = f"MOD({left.sql}, {right.sql})"
    if max(left.form, right.form) < Form.PLAIN:
        return computed(sql, operands)
    sql = f"({sql})"
    if walk.engine == "tsql" and symbol == "+" and _joins_text(left, right):
        return kept_whole(sql, operands)
    if symbol in ("+", "-") and all(
        value.steps < uses.NEAR if value.guards else _is_small(each)
        for value, each in zip(operands, (node.this, node.expression), strict=True)
    ):
        return computed(sql, operands, 1, strict=walk.engine != "mysql")
    if symbol == "*" and {left.form, right.form} == {Form.PLAIN, Form.OPEN}:
        factor = min(operands, key=lambda value: value.form)
        if _SMALL.fullmatch(factor.sql) and float(factor.sql) <= _LARGEST_FACTOR:
            if factor.sql.isdigit() and walk.engine in ("postgres", "tsql"):
                column = right if factor is left else left
                sql = f"({column.sql} * CAST({factor.sql} AS BIGINT))"
            return computed(sql, operands, uses.NEAR + 1, strict=True)
    if symbol in ("/", "%", "DIV") and _cannot_magnify(node.expression):
        return computed(sql, operands, 0, strict=True)
    result = computed(sql, operands)
    if walk.engine != "sqlite":  # Its arithmetic never fails.
        uses.fallible(walk, result, "that arithmetic on it")
    return result


def _is_small(node: exp.Expr) -> bool:
    """Too small to push a sum over the edge of its type: an age, a few days, today, this year."""
    node = bare(node)
    if isinstance(node, exp.Interval):
        return node.this.is_string and bool(
            _SHORT_INTERVAL.fullmatch(f"{node.name} {node.text('unit').upper()}")
        )
    if isinstance(node, exp.Extract):
        return node.name.lower() == "year" and _is_today(node.expression)
    if isinstance(node, exp.Anonymous) and node.name.lower() in _READS_CLOCK:
        return all(
            _is_today(each) or (each.is_string and each.name.lower() in _OF_CLOCK)
            for each in node.expressions
        )
    return _is_today(node) or (isinstance(node, exp.Literal) and bool(_SMALL.fullmatch(node.name)))


def _is_today(node: exp.Expr) -> bool:
    called = isinstance(node, exp.Anonymous) and node.name.lower() in _CLOCKS
    return called or isinstance(node, exp.CurrentDate | exp.CurrentTimestamp)


def _cannot_magnify(divisor: exp.Expr) -> bool:
    divisor = bare(divisor)
    if isinstance(divisor, exp.Anonymous) and divisor.name.lower() == "count":
        return all(isinstance(each, exp.Star) for each in divisor.expressions)
    return isinstance(divisor, exp.Literal) and bool(_AT_LEAST_ONE.fullmatch(divisor.name))


def _joins_text(*operands: Value) -> bool:
    return all(
        each.sql.lstrip("N").startswith("'")
        or (each.guards and all(guard.kind in ("person", "address") for guard in each.guards))
        for each in operands
    )


def signed(node: exp.Expr, scope: Scope) -> Value:
    value, sign = scope.value(node.this), "-" if isinstance(node, exp.Neg) else "+"
    sql = f"{sign} {value.sql}"
    if value.literal and value.sql[0].isdigit():
        return value.spelled(sql)
    return applied(scope.walk, sign, Effect.TOTAL, f"({sql})" if value.guards else sql, [value])
