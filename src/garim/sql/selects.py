"""One SELECT."""

from dataclasses import replace

from sqlglot import exp

from garim.errors import QueryRefused
from garim.sql import uses
from garim.sql.comparisons import bare
from garim.sql.functions import MYSQL_AGGREGATES
from garim.sql.joins import column_names, read_from
from garim.sql.operators import collation
from garim.sql.redaction import heading
from garim.sql.refusals import only, unsupported
from garim.sql.scope import Scope
from garim.sql.sorting import READ_AS_POSITION, sort_keys
from garim.sql.values import Form, Value
from garim.sql.walk import MARK, Output, Rows

MODIFIERS = frozenset({"with_", "order", "limit", "offset", "options"})
"""What any query may carry. Options, like hints, are left out of the statement."""

_SELECT = MODIFIERS | {
    "expressions",
    "distinct",
    "from_",
    "joins",
    "where",
    "group",
    "having",
    "windows",
    "hint",
}
_GROUP = frozenset({"expressions", "rollup"})
_GROUPINGS: dict[type[exp.Expr], str] = {
    exp.Rollup: "ROLLUP",
    exp.Cube: "CUBE",
    exp.GroupingSets: "GROUPING SETS",
    exp.Tuple: "",
}
_MAX_COLUMNS = 2000


def select(node: exp.Expr, outer: Scope) -> Rows:
    if node.args.get("into") or node.args.get("locks"):
        raise QueryRefused("the connection is read-only: leave out INTO, FOR UPDATE and FOR SHARE")
    only(node, _SELECT)
    scope, walk, parts = outer.inner(), outer.walk, node.args
    scope.windows = {scope.key(each.this): each for each in parts.get("windows") or ()}
    tail = ""
    if source := parts.get("from_"):
        tail = f" FROM {read_from(source.this, parts.get('joins') or [], scope)}"
    elif parts.get("joins"):
        raise unsupported("JOIN without FROM")
    items = [item for each in node.expressions for item in _items(each, scope)]
    if not 0 < len(items) <= _MAX_COLUMNS:
        raise QueryRefused(f"a query selects between 1 and {_MAX_COLUMNS} columns")
    names = _names(node, items, scope)
    aliased = {
        scope.key(each.args["alias"]): each
        for each in reversed(node.expressions)
        if isinstance(each, exp.Alias)
    }
    by_name: dict[str, Value] = {}
    if walk.engine in ("sqlite", "mysql"):
        for item, name in zip(reversed(items), reversed(names), strict=True):
            if item.key in aliased:
                scope.aliases[item.key] = item.value.spelled(f"({item.value.sql})")
                by_name[item.key] = item.value.read_as(name)
    if where := parts.get("where"):
        tail += f" WHERE {_condition(where.this, scope)}"
    if group := parts.get("group"):
        tail += f" GROUP BY {_group(group, items, scope)}"
    if having := parts.get("having"):
        tail += f" HAVING {_having(having.this, by_name, scope)}"
    head = _distinct(parts.get("distinct"), items, scope)
    if walk.engine == "mysql":
        # MySQL does not see that a repeated expression is the one that was grouped by.
        scope.aliases |= {k: v for k, v in by_name.items() if not _sums_rows(aliased[k])}
    top, ending = ordered_and_cut(node, items, scope, may_top=True)
    listed = ", ".join(f"{i.value.sql} AS {name}" for i, name in zip(items, names, strict=True))
    outputs = [
        Output(name, key, value.spelled(ours))
        for (name, key, value), ours in zip(items, names, strict=True)
    ]
    return Rows(f"SELECT {head}{top}{listed}{tail}{ending}", outputs)


def _names(node: exp.Expr, items: list[Output], scope: Scope) -> list[str]:
    """The items' names, as SQL. MySQL is sent them bare, so no other column may have one."""
    if scope.walk.engine != "mysql":
        return column_names([item.name for item in items], scope)
    # A recursive query is read more than once, and has to come out the same each time.
    prefix = node.meta.setdefault("garim_name", scope.walk.new_name())
    return [f"{prefix}_{position}" for position in range(len(items))]


def _items(node: exp.Expr, scope: Scope) -> list[Output]:
    """A select item. `*` is written out, so a column added since is not fetched."""
    node = bare(node) if node.is_star else node
    kind, starred = type(node), None
    if kind is exp.Star:
        only(node, frozenset())
        starred = scope.columns
    elif kind is exp.Column and isinstance(node.this, exp.Star):
        only(node.this, frozenset())
        starred = scope.range(node.args["table"]).outputs
    elif kind is exp.Dot and node.is_star and isinstance(row := bare(node.this), exp.Column):
        starred = scope.range(row.this).outputs
    if starred is not None:
        scope.walk.read.update(source for each in starred for source in each.value.sources)
        return starred
    if kind is exp.Alias:
        name = node.args["alias"]
        key = scope.key(name)
        return [
            Output(key if scope.walk.dialect.unquoted else name.name, key, scope.value(node.this))
        ]
    value = scope.value(node)
    label = _label(node, value, scope)
    return [Output(label, scope.walk.dialect.key(label), value)]


def _label(node: exp.Expr, value: Value, scope: Scope) -> str:
    """The name that the database would give an item with no alias."""
    walk, inner = scope.walk, bare(node)
    if isinstance(inner, exp.Column) and not inner.is_star:
        if value.sql == "ROWNUM":
            return value.sql
        found = scope.column(inner.this, inner.args.get("table"))
        return inner.name if walk.engine == "mysql" else found.name
    if walk.engine != "postgres":
        start, end = node.meta.get("span", (0, 0))
        tokens = [] if walk.inside else walk.parsed.tokens[start:end]
        return heading(walk.parsed.text, tokens, walk.personal) or "expression"
    while isinstance(inner, exp.Window | exp.Filter | exp.WithinGroup | exp.Cast | exp.Bracket):
        inner = bare(inner.this)
    if isinstance(inner, exp.Column | exp.Anonymous | exp.Dot) and inner.name.isidentifier():
        return scope.key(inner.this) if isinstance(inner, exp.Column) else inner.name.lower()
    if isinstance(inner, exp.Subquery) and len(inner.selects) == 1:
        first = inner.selects[0]
        return (first.alias_or_name if first.alias_or_name.isidentifier() else "?column?").lower()
    named = exp.Case | exp.Extract | exp.Substring | exp.Array | exp.Exists
    return inner.key if isinstance(inner, named) else "?column?"


def _condition(node: exp.Expr, scope: Scope) -> str:
    test = scope.value(node)
    uses.condition(scope.walk, test)
    return test.sql


def _having(node: exp.Expr, by_name: dict[str, Value], scope: Scope) -> str:
    if scope.walk.engine != "mysql":
        return _condition(node, scope)
    # Outside aggregates and subqueries, an alias here beats a column that is not grouped by.
    group = node.parent_select and node.parent_select.args.get("group")
    keys = [each for each in (group.expressions if group else ()) if type(each) is exp.Column]
    grouped = {scope.key(each.this) for each in keys} & {each.key for each in scope.columns}
    aliases, node = dict(by_name), node.copy()
    for each in node.walk(prune=lambda part: _is_aggregate(part) or isinstance(part, exp.Query)):
        if type(each) is exp.Column and not each.table:
            key = scope.key(each.this)
            if key in by_name and key not in grouped:
                each.this.set("this", MARK + key)  # No column can have this name.
                aliases[MARK + key] = by_name[key]
    return _condition(node, replace(scope, aliases=aliases))


def _is_aggregate(node: exp.Expr) -> bool:
    named = isinstance(node, exp.Anonymous) and node.name.lower() in MYSQL_AGGREGATES
    return named or isinstance(node, exp.GroupConcat)


def _sums_rows(item: exp.Expr) -> bool:
    return any(_is_aggregate(each) or isinstance(each, exp.Window) for each in item.walk())


def selected(node: exp.Expr, items: list[Output], scope: Scope, names: bool = True) -> Value | None:
    """The select item that a position, or with `names` a bare name, stands for."""
    node = bare(node)
    if isinstance(node, exp.Collate):
        value = selected(node.this, items, scope, names)
        return value and value.spelled(f"{value.sql} {collation(node, scope)}")
    if isinstance(node, exp.Literal) and node.is_int:
        position = int(node.name) - 1
        if not 0 <= position < len(items):
            raise QueryRefused("a position in GROUP BY or ORDER BY is not in the select list")
    elif names and isinstance(node, exp.Column) and not node.table:
        key = scope.key(node.this)
        position = next((i for i, item in enumerate(items) if item.key == key), -1)
    else:
        return None
    return None if position < 0 else items[position].value.spelled(str(position + 1))


def _key(node: exp.Expr, items: list[Output], scope: Scope, names: bool = True) -> Value:
    if value := selected(node, items, scope, names):
        return value
    value = scope.value(node)
    if READ_AS_POSITION.fullmatch(value.sql) and not value.sql.isdigit():
        raise unsupported("a number or a parameter as a key of GROUP BY or ORDER BY")
    return value


def _group(group: exp.Expr, items: list[Output], scope: Scope) -> str:
    only(group, _GROUP)

    def element(node: exp.Expr) -> str:
        if (word := _GROUPINGS.get(type(node))) is not None:
            return f"{word}({', '.join(map(element, node.expressions))})"
        # Unlike ORDER BY, GROUP BY prefers a table's column to an alias.
        inner = bare(node)
        shadowed = isinstance(inner, exp.Column) and any(
            each.key == scope.key(inner.this) for each in scope.columns
        )
        key = _key(node, items, scope, names=not shadowed)
        uses.grouping(scope.walk, key)
        if key.sql.isdigit() and scope.walk.engine in ("tsql", "oracle"):
            return items[int(key.sql) - 1].value.sql
        return key.sql

    text = ", ".join(map(element, group.expressions))
    return f"{text} WITH ROLLUP" if group.args.get("rollup") else text


def _distinct(node: exp.Expr | None, items: list[Output], scope: Scope) -> str:
    if node is None:
        return ""
    on = node.args.get("on")
    keys = [_key(each, items, scope) for each in on.expressions] if on else [i.value for i in items]
    for key in keys:
        uses.grouping(scope.walk, key, "DISTINCT on")
    return f"DISTINCT ON ({', '.join(key.sql for key in keys)}) " if on else "DISTINCT "


def ordered_and_cut(
    node: exp.Expr, items: list[Output], scope: Scope, may_top: bool = False
) -> tuple[str, str]:
    """SQL Server's TOP, and the text from ORDER BY to the end."""
    engine, ending = scope.walk.engine, ""
    if order := node.args.get("order"):
        ending = f" ORDER BY {sort_keys(order, scope, lambda key: _key(key, items, scope))[0]}"
    limit, offset = node.args.get("limit"), node.args.get("offset")
    count = options = ""
    if limit:
        only(limit, frozenset({"expression", "count", "direction", "limit_options"}))
        given = limit.args.get("count" if isinstance(limit, exp.Fetch) else "expression")
        count = _amount(given, scope) if given else "1"
        if extra := limit.args.get("limit_options"):
            options = " PERCENT" * bool(extra.args.get("percent"))
            options += " WITH TIES" * bool(extra.args.get("with_ties"))
    skip = _amount(offset.expression, scope) if offset else ""
    if engine == "tsql" and count and not skip and may_top:
        return f"TOP ({count}){options} ", ending
    if engine in ("tsql", "oracle") or options:
        ending += f" OFFSET {skip or 0} ROWS" if count or skip else ""
        rows = "PERCENT ROWS" if "PERCENT" in options else "ROWS"
        rows += " WITH TIES" if "TIES" in options else " ONLY"
        return "", ending + (f" FETCH NEXT {count} {rows}" if count else "")
    return "", ending + (f" LIMIT {count}" if count else "") + (f" OFFSET {skip}" if skip else "")


def _amount(node: exp.Expr, scope: Scope) -> str:
    if isinstance(node, exp.Var) and node.name.upper() == "ALL":
        return "-1" if scope.walk.engine == "sqlite" else "ALL"
    value = scope.value(node)
    if value.form > Form.TESTED:
        uses.permit(scope.walk, value, "a row count computed from a column")
    return value.sql
