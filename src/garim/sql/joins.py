"""The FROM clause."""

from sqlglot import exp

from garim.errors import QueryRefused
from garim.sql import calls, uses
from garim.sql.functions import TABLE_COLUMNS, Effect
from garim.sql.refusals import NotUnderstood, only, unknown, unsupported
from garim.sql.scope import Range, Scope
from garim.sql.stored import qualified, stored
from garim.sql.values import Value, either
from garim.sql.walk import Output, Rows

# Hints are left out of the statement: they change a plan and never an answer.
_TABLE = frozenset({"this", "db", "alias", "joins", "only", "ordinality", "hints", "indexed"})
_JOIN = frozenset({"this", "on", "side", "kind", "using", "method"})
_JOIN_KINDS = ("", "INNER", "OUTER", "CROSS", "STRAIGHT_JOIN")
_LATERAL = frozenset({"this", "alias", "cross_apply", "ordinality"})
_GROUPED = frozenset({"this", "joins"})


def read_from(first: exp.Expr, joins: list[exp.Expr], scope: Scope) -> str:
    """Fill `scope` with what the clause brings into view, and return the text after FROM."""
    before = scope.columns
    sql, columns = _item(first, scope)
    for join in joins:
        only(join, _JOIN)
        scope.columns = before + columns
        if any(join.args.get(part) for part in _JOIN - {"this"}) or _applies(join.this):
            sql, columns = _joined(sql, columns, join, scope, before)
        else:
            # A comma binds less tightly than JOIN, so a later USING does not reach across it.
            before = scope.columns
            text, columns = _item(join.this, scope)
            sql += f", {text}"
    scope.columns = before + columns
    return sql


def _applies(node: exp.Expr) -> bool:
    return isinstance(node, exp.Lateral) and node.args.get("cross_apply") is not None


def _joined(
    sql: str, left: list[Output], join: exp.Expr, scope: Scope, before: list[Output]
) -> tuple[str, list[Output]]:
    side, kind, method = (join.text(part).upper() for part in ("side", "kind", "method"))
    if kind not in _JOIN_KINDS or method not in ("", "NATURAL"):
        raise unsupported("that kind of join")
    text, right = _item(join.this, scope)
    columns = left + right
    scope.columns = before + columns
    if _applies(join.this):
        return (
            f"{sql} {'CROSS' if join.this.args['cross_apply'] else 'OUTER'} APPLY {text}",
            columns,
        )
    names = [
        each.this if isinstance(each, exp.Column) else each for each in join.args.get("using") or ()
    ]
    if method:
        keys = {each.key for each in right}
        names = [exp.Identifier(this=each.key, quoted=True) for each in left if each.key in keys]
    if names:
        condition, columns = _using(names, left, right, side, scope)
    elif on := join.args.get("on"):
        test = scope.value(on)
        uses.condition(scope.walk, test, "joining on")
        condition = test.sql
    elif side or scope.walk.engine == "sqlite":
        # In SQLite, CROSS JOIN would fix the order of the loops, and its comma is parsed as one.
        condition = "1 = 1"
    else:
        return f"{sql} CROSS JOIN {text}", columns
    return f"{sql} {side} JOIN {text} ON {condition}", columns


def _using(
    names: list[exp.Expr], left: list[Output], right: list[Output], side: str, scope: Scope
) -> tuple[str, list[Output]]:
    """USING and NATURAL, written out as the equalities and the merged columns they stand for."""
    tests, merged = [], {}
    for name in names:
        ours, theirs = scope.pick(name, left), scope.pick(name, right)
        if ours is None or theirs is None:
            raise unknown("column on both sides of the join", name, (), scope.walk.schema)
        uses.equality(scope.walk, ours.value, theirs.value)
        tests.append(f"{ours.value.sql} = {theirs.value.sql}")
        value = theirs.value if side == "RIGHT" else ours.value
        if side == "FULL":
            both = [ours.value, theirs.value]
            value = either(f"COALESCE({ours.value.sql}, {theirs.value.sql})", both)
        merged[ours.key] = ours._replace(value=value)
    if scope.walk.engine == "sqlite":
        columns = [merged.get(each.key, each) for each in left]
    else:
        if scope.walk.engine == "mysql" and side == "RIGHT":
            left, right = right, left
        order = [each.key for each in left] if scope.walk.engine == "mysql" else list(merged)
        columns = [merged[key] for key in order if key in merged]
        columns += [each for each in left if each.key not in merged]
    return " AND ".join(tests), columns + [each for each in right if each.key not in merged]


def _item(node: exp.Expr, scope: Scope) -> tuple[str, list[Output]]:
    """One item of FROM: its text, and the columns it adds to `*`."""
    joins = node.args.get("joins")
    inner = node.this if isinstance(node, exp.Subquery) else None
    if joins or (inner is not None and not node.alias and _is_from_item(inner)):
        before = scope.columns
        if joins:
            node = node.copy()
            node.set("joins", None)
            sql = f"({read_from(node, joins, scope)})"
        else:
            only(node, _GROUPED)
            sql, scope.columns = _item(node.this, scope)
            before = []
        return sql, scope.columns[len(before) :]
    alias, prefix = node.args.get("alias"), ""
    ordinality = bool(node.args.get("ordinality"))
    if lateral := isinstance(node, exp.Lateral):
        only(node, _LATERAL)
        prefix, node = "" if _applies(node) else "LATERAL ", node.this
        alias = alias or node.args.get("alias")
    elif isinstance(node, exp.Table):
        only(node, _TABLE)
        if not isinstance(node.this, exp.Identifier):
            if node.db not in ("", "pg_catalog"):
                raise calls.unlisted(node.this, scope.walk)
            node = node.this
    if isinstance(node, exp.Anonymous | exp.Unnest):
        return _function(node, alias, ordinality, scope)
    if isinstance(node, exp.Table):
        return _enter(_named(node, scope), alias, node.this, scope)
    # A derived table sees the enclosing query, and its neighbours only with LATERAL.
    outer = scope if lateral else Scope(scope.walk, scope.readers, scope.parent)
    rows = outer.rows(node)
    return _enter(Rows(f"{prefix}({rows.sql})", rows.outputs), alias, None, scope)


def _is_from_item(node: exp.Expr) -> bool:
    if isinstance(node, exp.Subquery):
        return bool(node.alias or node.args.get("joins")) or _is_from_item(node.this)
    return isinstance(node, exp.Table)


def _named(table: exp.Expr, scope: Scope) -> Rows:
    name, place = table.this, table.args.get("db")
    key, schema = scope.key(name), scope.walk.schema
    if place is None:
        for outer in scope.outwards():
            if key in outer.ctes:
                return outer.ctes[key]
    relation = None
    if place is None and scope.walk.inside and scope.walk.engine in ("tsql", "oracle"):
        # These engines look a view's tables up in the view's own schema.
        relation = schema.find(key, schema.dialect.key(scope.walk.inside[-1].schema), name.name)
    relation = relation or schema.find(key, scope.key(place) if place else None, name.name)
    if relation is None:
        if key.lower() == "dual" and scope.walk.engine in ("oracle", "mysql"):
            return Rows("(SELECT 1 AS one FROM DUAL)", [])
        hint = "System catalogues cannot be read."
        raise unknown("table", name, map(schema.label, schema.relations), schema, hint)
    rows = stored(relation, scope)
    if table.args.get("only"):
        sql = relation.sql(schema.dialect)
        return Rows(rows.sql.replace(sql, f"ONLY {sql}", 1), rows.outputs)
    return rows


def renamed(outputs: list[Output], alias: exp.Expr | None, scope: Scope) -> list[Output]:
    """Apply the column list of `t(a, b)`. The database never sees it."""
    names = (alias.args.get("columns") or []) if alias else []
    if len(names) > len(outputs):
        raise QueryRefused("an alias lists more columns than its table has")
    if not all(isinstance(name, exp.Identifier) for name in names):
        raise unsupported("a column list with types")
    named = [Output(n.name, scope.key(n), o.value) for n, o in zip(names, outputs, strict=False)]
    return named + outputs[len(named) :]


def _enter(
    rows: Rows, alias: exp.Expr | None, name: exp.Expr | None, scope: Scope, columns: str = ""
) -> tuple[str, list[Output]]:
    ours = scope.walk.new_name()
    outputs = qualified(renamed(rows.outputs, alias, scope), ours)
    if alias and alias.args.get("columns") and scope.walk.engine == "postgres" and not columns:
        # The names are the keys of ROW_TO_JSON, so PostgreSQL is told them.
        names = column_names([each.name for each in outputs], scope)
        outputs = [
            each._replace(value=each.value.spelled(f"{ours}.{name}"))
            for each, name in zip(outputs, names, strict=True)
        ]
        columns = f"({', '.join(names)})"
    name = alias.this if alias and alias.this else name
    scope.ranges.append(Range(scope.key(name) if name else "", ours, outputs))
    return f"{rows.sql} {ours}{columns}", outputs


def column_names(names: list[str], scope: Scope) -> list[str]:
    """Distinct names for a query's columns, as SQL. Only PostgreSQL can show them in a value."""
    keep = scope.walk.engine == "postgres"
    return [
        scope.walk.dialect.quote(name)
        if keep and names.count(name) == 1 and 0 < len(name.encode()) < 64 and name[:6] != "garim_"
        else f"garim_c{position}"
        for position, name in enumerate(names)
    ]


def _function(
    node: exp.Expr, alias: exp.Expr | None, ordinality: bool, scope: Scope
) -> tuple[str, list[Output]]:
    walk = scope.walk
    if isinstance(node, exp.Unnest):
        only(node, frozenset({"expressions", "alias", "offset"}))
        name, counter = "unnest", node.args.get("offset")
        if isinstance(counter, exp.Identifier) and alias:
            alias = exp.TableAlias(this=alias.this, columns=[*alias.args["columns"], counter])
        ordinality = ordinality or bool(counter)
    else:
        name = node.name.lower()
    effect = calls.effect_of(exp.Anonymous(this=name), walk)
    own = TABLE_COLUMNS.get(walk.engine, {}).get(name)
    if own is None and walk.engine != "postgres":
        raise NotUnderstood(f"{name.upper()} cannot stand in FROM")
    text, given, _ = calls.arguments(node.expressions, scope)
    groups = [[each] for each in given] if name == "unnest" else [given]
    values = [calls.applied(walk, name, effect, "", group).read_as("") for group in groups]
    if own:
        labels, values = list(own), values * len(own)
        if effect is Effect.EXPAND and own[0] == "key" and given and given[0].countable:
            values[0] = Value("")
    else:
        labels = [alias.name if alias and len(values) == 1 else name] * len(values)
    if ordinality:
        labels, values = [*labels, "ordinality"], [*values, Value("")]
    postgres = walk.engine == "postgres"
    names = column_names(labels, scope) if postgres else list(map(walk.dialect.quote, labels))
    outputs = [
        Output(label, walk.dialect.key(label, False), value.spelled(sql))
        for label, sql, value in zip(labels, names, values, strict=True)
    ]
    sql = f"{'pg_catalog.' * (postgres and len(groups) == 1)}{name}({text})"
    rows = Rows(sql + " WITH ORDINALITY" * ordinality, outputs)
    listed = f"({', '.join(names)})" if postgres else ""
    entered = _enter(rows, alias, exp.Identifier(this=name), scope, listed)
    if len(outputs) == 1 and scope.ranges[-1].key != entered[1][0].key:
        # The alias of a function with one column names that column too.
        scope.aliases[scope.ranges[-1].key] = entered[1][0].value
    return entered
