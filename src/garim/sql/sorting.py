"""ORDER BY lists and windows."""

import re
from collections.abc import Callable

from sqlglot import exp

from garim.sql import uses
from garim.sql.refusals import only, unknown, unsupported
from garim.sql.scope import Scope
from garim.sql.values import Form, Value, computed
from garim.sql.walk import MARK

_ORDER = frozenset({"this", "expressions"})
_ORDERED = frozenset({"this", "desc", "nulls_first"})
_WINDOW = frozenset({"this", "partition_by", "order", "spec", "alias", "over"})
_FRAME = frozenset({"kind", "start", "start_side", "end", "end_side", "exclude"})
READ_AS_POSITION = re.compile(rf"[\s\d().+\-{MARK}]+(?:COLLATE.*)?")
"""A key that an engine might take for a position in the select list."""

_FRAME_WORDS = re.compile(r"[A-Za-z ]*")


def sort_keys(
    order: exp.Expr, scope: Scope, read: Callable[[exp.Expr], Value] | None = None
) -> tuple[str, list[Value]]:
    """The text after ORDER BY, and its keys."""
    only(order, _ORDER)
    nulls_are_large = scope.walk.engine in ("postgres", "oracle")
    texts, keys = [], []
    for item in order.expressions:
        only(item, _ORDERED)
        key = read(item.this) if read else _inner_key(item.this, scope)
        uses.ordering(scope.walk, key)
        descending, nulls_first = bool(item.args.get("desc")), bool(item.args.get("nulls_first"))
        text = key.sql + " DESC" * descending
        if nulls_first != (descending == nulls_are_large):
            text += " NULLS FIRST" if nulls_first else " NULLS LAST"
        texts.append(text)
        keys.append(key)
    return ", ".join(texts), keys


def _inner_key(node: exp.Expr, scope: Scope) -> Value:
    if scope.walk.engine == "mysql" and _is_also_an_alias(node, scope):
        # MariaDB takes it for the alias, and MySQL mostly for the column.
        raise unsupported("an alias as a key of a window")
    key = scope.value(node)
    if scope.walk.engine == "mysql" and READ_AS_POSITION.fullmatch(key.sql):
        raise unsupported("a number as a key of a window or of an aggregate's ORDER BY")
    return key


def _is_also_an_alias(key: exp.Expr, scope: Scope) -> bool:
    select, place = key.parent_select, key.find_ancestor(exp.Window, exp.Func)
    if type(key) is not exp.Column or key.table or not select or type(place) is not exp.Window:
        return False
    name = scope.key(key.this)
    return any(
        isinstance(item, exp.Alias)
        and scope.key(item.args["alias"]) == name
        and not (type(item.this) is exp.Column and scope.key(item.this.this) == name)
        for item in select.expressions
    )


def window(node: exp.Expr, scope: Scope) -> Value:
    """A window decides which rows a function sees, and adds nothing to its value."""
    function = scope.value(node.this)
    parts = _definition(node, scope)
    clauses, keys = [], list[Value]()
    if partition := [_inner_key(each, scope) for each in parts.get("partition_by", ())]:
        for key in partition:
            uses.grouping(scope.walk, key, "partitioning by")
        clauses.append(f"PARTITION BY {', '.join(key.sql for key in partition)}")
    if order := parts.get("order"):
        text, keys = sort_keys(order[0], scope)
        clauses.append(f"ORDER BY {text}")
    if frame := parts.get("spec"):
        clauses.append(_frame(frame[0], keys, scope))
    return function.read_as(f"{function.sql} OVER ({' '.join(clauses)})")


def _definition(node: exp.Expr, scope: Scope) -> dict[str, list[exp.Expr]]:
    """The window's parts, with those of the named windows that it builds on."""
    parts: dict[str, list[exp.Expr]] = {}
    for _ in range(len(scope.windows) + 1):
        only(node, _WINDOW)
        if str(node.args.get("over") or "OVER").upper() != "OVER":
            raise unsupported("KEEP")
        for name in ("partition_by", "order", "spec"):
            if part := node.args.get(name):
                parts.setdefault(name, part if isinstance(part, list) else [part])
        if (base := node.args.get("alias")) is None:
            return parts
        if scope.key(base) not in scope.windows:
            raise unknown("window", base, (), scope.walk.schema)
        node = scope.windows[scope.key(base)]
    raise unsupported("a window that builds on itself")


def _frame(spec: exp.Expr, keys: list[Value], scope: Scope) -> str:
    only(spec, _FRAME)
    kind = _words(spec.text("kind"))
    bounds = []
    for side in ("start", "end"):
        bound = spec.args.get(side)
        if isinstance(bound, exp.Expr):
            offset = scope.value(bound)
            uses.condition(scope.walk, offset, "sizing a frame by")
            if kind == "RANGE" and any(key.form >= Form.PLAIN for key in keys):
                uses.permit(scope.walk, computed("", keys), "a RANGE frame with an offset", "range")
            bounds.append(f"{offset.sql} {_words(spec.text(f'{side}_side'))}")
        elif bound:
            bounds.append(f"{_words(bound)} {_words(spec.text(f'{side}_side'))}")
    text = f"{kind} {'BETWEEN ' * (len(bounds) > 1)}{' AND '.join(bounds)}"
    return f"{text} EXCLUDE {_words(exclude)}" if (exclude := spec.text("exclude")) else text


def _words(text: str) -> str:
    if not _FRAME_WORDS.fullmatch(text):
        raise unsupported("that window frame")
    return text.upper()


def filtered(node: exp.Expr, scope: Scope) -> Value:
    function, test = scope.value(node.this), scope.value(node.expression.this)
    uses.condition(scope.walk, test)
    return function.read_as(f"{function.sql} FILTER (WHERE {test.sql})")


def within_group(node: exp.Expr, scope: Scope) -> Value:
    """The sort keys are the function's input, as in a percentile, unless it joins strings."""
    function = scope.value(node.this)
    text, keys = sort_keys(node.expression, scope)
    if node.this.name.lower() in ("listagg", "string_agg"):
        keys = []
    sql = f"{function.sql} WITHIN GROUP (ORDER BY {text})"
    if keys:
        uses.condition(scope.walk, function, "choosing a rank or a percentile by")
    return computed(sql, [function.read_as(""), *keys])
