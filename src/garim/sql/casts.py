"""CAST, `::` and CONVERT."""

import re

from sqlglot import exp

from garim.sql import uses
from garim.sql.refusals import only, unsupported
from garim.sql.scope import Scope
from garim.sql.values import Form, Value, computed

_TYPE_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_ ]*|\d+|[(),\[\]]", re.ASCII)
_T = exp.DType
_TYPES = {
    *exp.DataType.TEXT_TYPES, *exp.DataType.NUMERIC_TYPES, *exp.DataType.TEMPORAL_TYPES,
    _T.BOOLEAN, _T.INTERVAL, _T.JSON, _T.JSONB, _T.UUID, _T.ARRAY, _T.BINARY, _T.VARBINARY,
    _T.BLOB, _T.BPCHAR, _T.INET,
}  # fmt: skip
_WIDE_NUMBERS = {_T.INT, _T.BIGINT, _T.DECIMAL, _T.FLOAT, _T.DOUBLE}
_WIDE = {*_WIDE_NUMBERS, _T.DATE, _T.TIMESTAMP, _T.JSON, _T.JSONB}
_UNBOUNDED_TEXT = {"postgres": (_T.TEXT, _T.VARCHAR), "mysql": (_T.CHAR,), "sqlite": (_T.TEXT,)}
_CAST = frozenset({"this", "to", "safe", "requires_string"})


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
    if isinstance(node, exp.Cast) and (label := _enum_label(node, scope)):
        return label
    if isinstance(node, exp.Convert):
        only(node, frozenset({"this", "expression", "style", "safe"}))
        to, value = node.this, scope.value(node.expression)
        style = [scope.value(each) for each in [node.args.get("style")] if each]
        sql = f"CONVERT({', '.join([_type(to), value.sql, *(each.sql for each in style)])})"
        sql = f"TRY_{sql}" if node.args.get("safe") else sql
        value = computed("", [value, *style], 0) if style else value
    else:
        only(node, _CAST)
        to, value = node.args["to"], scope.value(node.this)
        sql = f"{'TRY_' * isinstance(node, exp.TryCast)}CAST({value.sql} AS {_type(to)})"
        if walk.engine in ("oracle", "mysql") and to.this in (_T.DATE, _T.TIMESTAMP):
            typed = node.this.is_string and to.meta.get("words") and _precedes(to, node.this)
            sql = f"{_type(to)} {value.sql}" if typed else sql
    if to.this in _UNBOUNDED_TEXT.get(walk.engine, ()) and not to.expressions:
        return value.spelled(sql)
    if value.sql == "NULL" and walk.engine == "postgres":
        return value.spelled(sql)
    if value.form < Form.PLAIN:
        return computed(sql, [value])
    if walk.engine == "sqlite" and "BLOB" in _type(to).upper():
        return computed(sql, [value], strict=True)  # JSON functions read a blob's bytes as codes.
    if to.this in exp.DataType.TEXT_TYPES and walk.engine in ("postgres", "mysql", "sqlite"):
        return computed(sql, [value], 0, strict=True)
    if node.args.get("safe") or (to.this in exp.DataType.TEXT_TYPES and not to.expressions):
        return computed(sql, [value], 0)
    if walk.engine in ("postgres", "tsql", "oracle"):
        narrow = to.this not in _WIDE or to.expressions
        aimed = computed("", [value]) if narrow else value
        uses.fallible(walk, aimed, "that cast", uses.NEAR * (to.this in _WIDE_NUMBERS))
    return computed(sql, [value], 0, strict=walk.engine in ("postgres", "sqlite"))


def _enum_label(node: exp.Cast, scope: Scope) -> Value | None:
    """`'open'::status`, as PostgreSQL writes it in views. The type must be some column's."""
    if scope.walk.engine != "postgres" or node.to.this is not _T.USERDEFINED:
        return None
    name = node.to.sql("postgres", comments=False)
    if not node.this.is_string or name not in scope.walk.schema.types:
        return None
    value = scope.value(node.this)
    return value.spelled(f"CAST({value.sql} AS {name})")


def _precedes(to: exp.Expr, text: exp.Expr) -> bool:
    """Whether a cast was written `DATE '...'`, which Oracle reads in a fixed format."""
    return bool(to.meta["start"] < text.meta.get("start", 0))
