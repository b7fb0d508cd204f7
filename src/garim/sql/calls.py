"""Function calls."""

import re
from collections.abc import Sequence
from itertools import batched

from sqlglot import exp

from garim.sql import coarse, uses
from garim.sql.comparisons import compared, verdict
from garim.sql.functions import EFFECTS, KEYWORDS, TAKE_A_UNIT, Effect
from garim.sql.refusals import UnlistedFunction, only, position_of, unsupported
from garim.sql.scope import Scope
from garim.sql.sorting import sort_keys
from garim.sql.values import STEERED, Form, Value, computed, either, is_separator, kept_whole
from garim.sql.walk import Walk

_WORD = re.compile(r"[A-Za-z_]+")
_FUNCTION_NAME = re.compile(r"(?:[A-Za-z_]\d{0,3}){1,63}")
_PARTS = frozenset({"this", "expressions"})
_STOP_AT_NULL = (Effect.JOIN, Effect.SLICE)
_MAY_STOP_EARLY = (*_STOP_AT_NULL, Effect.TIDY, Effect.REWRITE, Effect.MIX, Effect.FORMAT)
_UP_TO_POSITION = {"regexp_substr": 1, "regexp_replace": 2}
_DATE_FORMATS = ("YYMMDD", "YYYYMMDD", "YYYY-MM-DD", "YYYY.MM.DD", "YYYY/MM/DD")


def word(node: exp.Expr) -> str:
    """A bare word such as YEAR. It is sent unquoted, so it may hold nothing else."""
    if not _WORD.fullmatch(node.name):
        raise unsupported("that unit or keyword")
    return node.name


def call(node: exp.Expr, scope: Scope) -> Value:
    only(node, _PARTS)
    walk, name, nodes = scope.walk, node.name.lower(), node.expressions
    effect = effect_of(node, walk)
    if name == "nullif" and len(nodes) == 2:
        return _nullif(nodes, scope)
    if name == "iif":
        return scope.value(_as_case(nodes))
    if name == "isnull" and len(nodes) == 1 and walk.engine == "mysql":
        return scope.value(exp.paren(exp.paren(nodes[0]).is_(exp.null())))
    if name == "count" and walk.engine == "postgres" and (row := _distinct_row(nodes)):
        text, values, _ = arguments(row, scope)
        text, distinct = f"DISTINCT ({text})", True
    else:
        text, values, distinct = arguments(nodes, scope, name in TAKE_A_UNIT.get(walk.engine, ()))
    if name == "sum" and walk.engine == "sqlite" and any(v.form >= Form.PLAIN for v in values):
        # A sum of integers fails on overflow, which would show a threshold. It needs no ORDER BY.
        text = "DISTINCT " * distinct + ", ".join(f"{value.sql} + 0.0" for value in values)
    if walk.engine == "postgres" and name not in KEYWORDS and name in EFFECTS["postgres"]:
        text = f"pg_catalog.{name}({text})"
    else:
        text = f"{name}({text})"
    if distinct:
        for value in values:
            uses.grouping(walk, value, "DISTINCT on")
    if name == "sum" and _counts(nodes) and values[0].form is Form.TESTED:
        return Value(text)
    return applied(walk, name, effect, text, values)


def _as_case(nodes: Sequence[exp.Expr]) -> exp.Case:
    """IIF, which in SQLite takes any number of pairs of a test and a result, then a default."""
    if len(nodes) < 2:
        raise unsupported("IIF without a test and a result")
    default = nodes[-1] if len(nodes) % 2 else None
    pairs = batched(nodes[:-1] if default else nodes, 2, strict=True)
    return exp.Case(ifs=[exp.If(this=test, true=result) for test, result in pairs], default=default)


def _counts(nodes: Sequence[exp.Expr]) -> bool:
    """Whether a sum is of `CASE WHEN ... THEN 1 ELSE 0 END`, and so is a count."""
    if len(nodes) != 1 or not isinstance(case := nodes[0], exp.Case):
        return False
    results = [case.args.get("default"), *(branch.args["true"] for branch in case.args["ifs"])]
    return all(each is None or (each.is_int and each.name in ("0", "1")) for each in results)


def _distinct_row(nodes: Sequence[exp.Expr]) -> list[exp.Expr]:
    """The members of `DISTINCT (a, b)`, which tells rows apart as `GROUP BY a, b` does."""
    match nodes:
        case [exp.Distinct(expressions=[exp.Tuple() as row])]:
            return row.expressions
    return []


def effect_of(node: exp.Expr, walk: Walk) -> Effect:
    name = node.name.lower()
    if effect := EFFECTS[walk.engine].get(name):
        return effect
    if name in walk.setting.functions:
        return Effect.OTHER
    if any(name in names for names in EFFECTS.values()):
        raise UnlistedFunction(f"function {name} is of another dialect; write {walk.engine} SQL")
    raise unlisted(node, walk)


def unlisted(call: exp.Expr, walk: Walk) -> UnlistedFunction:
    name = f'"{call.name.lower()}"' if _FUNCTION_NAME.fullmatch(call.name) else position_of(call)
    return UnlistedFunction(
        f"function {name} is not on the list for {walk.engine}: a function might read "
        "tables or run SQL. Use common built-in functions, and select from the tables directly"
    )


def arguments(
    nodes: Sequence[exp.Expr], scope: Scope, unit: bool = False
) -> tuple[str, list[Value], bool]:
    """What stands between a call's brackets, its values, and whether it says DISTINCT."""
    order = ""
    nodes = list(nodes)
    if nodes and isinstance(last := nodes[-1], exp.Order):
        order = f" ORDER BY {sort_keys(last, scope)[0]}"
        nodes[-1] = last.this
    distinct = bool(nodes) and isinstance(nodes[0], exp.Distinct)
    if distinct:
        only(nodes[0], _PARTS)
        nodes[:1] = nodes[0].expressions
    values = [Value(word(nodes.pop(0)), constant=True)] if unit and nodes else []
    values += [_argument(node, scope) for node in nodes]
    return "DISTINCT " * distinct + ", ".join(v.sql for v in values) + order, values, distinct


def _argument(node: exp.Expr, scope: Scope) -> Value:
    if isinstance(node, exp.Star):
        return Value("*")
    if isinstance(node, exp.Kwarg):
        value = scope.value(node.expression)
        uses.condition(scope.walk, value, "naming as an argument")
        return value.spelled(f"{word(node.this)} => {value.sql}")
    if isinstance(node, exp.Select | exp.SetOperation):
        rows = scope.rows(node)
        return computed(rows.sql, (each.value.read_as("") for each in rows.outputs), 0, True)
    return scope.value(node)


def applied(walk: Walk, name: str, effect: Effect, sql: str, values: Sequence[Value]) -> Value:
    """The result of a function with that effect, or a refusal."""
    result = computed(sql, values)
    if not result.guards:
        return result
    if passed := coarse.derivation(name, values, result, walk.as_stored):
        return Value(passed)
    if effect is Effect.COUNT:
        telling = any(v.form is Form.PART and v.telling_null for v in values)
        return result if telling and not uses.opted_in(result, "part") else Value(sql)
    if result.form is Form.TESTED:
        return result
    result = _effect(walk, name, effect, result, values)
    # Oracle reads an empty string as NULL, so any piece of a string may be NULL.
    emptied = walk.engine == "oracle" and result.form is Form.PART
    return result._replace(telling_null=True) if emptied else result


def _effect(walk: Walk, name: str, effect: Effect, result: Value, values: Sequence[Value]) -> Value:
    sql, (first, *rest) = result.sql, values
    what = f"passing it to {name.upper()}"
    if effect in _MAY_STOP_EARLY:
        uses.beside_others(walk, values, what, only_if_null=effect in _STOP_AT_NULL)
    match effect:
        case Effect.TIDY if all(map(is_separator, rest)):
            return kept_whole(sql, [first])
        case Effect.JOIN:
            return kept_whole(sql, values)
        case Effect.REWRITE if name == "replace" and _strips_separator(rest):
            return kept_whole(sql, [first])
        case Effect.REWRITE | Effect.TIDY:
            return computed(sql, values, strict=True)
        case Effect.MIX:
            return result
        case Effect.EXTREME if not rest:
            uses.ordering(walk, first)
            return first.read_as(sql)
        case Effect.EXTREME:
            return result
        case Effect.FALLBACK:
            for value in values[:-1]:
                uses.null_test(walk, value)
            # SQL Server's ISNULL cuts its result to the type of the first argument.
            return result if name == "isnull" else either(sql, values)
        case Effect.MATCH:
            return verdict(sql, values, uses.stepwise(walk, values, name.upper(), "like"))
        case Effect.BUILD | Effect.OBJECT:
            keys = values[::2] if effect is Effect.OBJECT else ()
            for key in keys:
                uses.null_test(walk, key)
            for value in values:
                # SQLite's JSON takes NULL and some blobs, and fails on other blobs.
                if walk.engine == "sqlite" and value.form is Form.PART and not value.countable:
                    uses.fallible(walk, value, what, STEERED - 1)
            converts = name.startswith(("to_", "row_to", "array_to"))
            countable = first.countable if converts else not any(key.guards for key in keys)
            # An array of arrays is flattened, so its size is that of its elements.
            countable &= "array" not in name.split("_")[0] or all(
                value.countable or value.form <= Form.WHOLE for value in values
            )
            return computed(sql, values, strict=True)._replace(countable=countable)
        case Effect.PARSE if not all(value.literal in _DATE_FORMATS for value in rest):
            uses.permit(walk, result, f"{what} with that format")
            return result
        case Effect.CONVERT | Effect.PARSE:
            for value in values:
                uses.fallible(walk, value, what)
            return computed(sql, values, 0)
        case Effect.TOTAL:
            # Only SQL Server adds integers up in their own width.
            narrow = name in ("sum", "avg") and walk.engine == "tsql"
            uses.fallible(walk, first, what, -1 if narrow else STEERED - 1)
            for value in rest:
                uses.condition(walk, value, f"steering {name.upper()} with")
            # A join can repeat a row until its sum passes any threshold.
            return computed(sql, values, uses.NEAR + 1 if name == "sum" else 0, strict=not rest)
        case Effect.OTHER:
            uses.permit(walk, result, f"{what}, which fails for some values and not others,")
            return result
    return _of_first(walk, name, effect, result, values)


def _of_first(
    walk: Walk, name: str, effect: Effect, result: Value, values: Sequence[Value]
) -> Value:
    """Functions whose later arguments are positions, lengths or patterns."""
    sql, (first, *rest) = result.sql, values
    default = [rest.pop()] if name in ("lag", "lead") and len(rest) == 2 else []
    # Only SQL Server, Oracle and PostgreSQL fail on a bad position.
    if effect is not Effect.SLICE or walk.engine not in ("sqlite", "mysql"):
        for value in rest:
            uses.condition(walk, value, f"steering {name.upper()} with")
    match effect:
        case Effect.FORMAT if walk.engine == "mysql" and len(rest) > _UP_TO_POSITION.get(name, 2):
            uses.permit(walk, result, "a search from a position, which fails past the end,")
        case Effect.PICK:
            return either(sql, [first, *default], rest)
        case Effect.SLICE:
            # PostgreSQL's SUBSTRING takes a pattern too, and is NULL where that does not match.
            by_position = not any(value.guards for value in rest) and (
                not name.startswith("substr")
                or all(value.sql.lstrip("- ").isdigit() for value in rest)
            )
            if name in ("split_part", "substring_index"):
                by_position &= all(map(is_separator, rest[:1]))
            return computed(sql, values, 0 if by_position else STEERED, strict=by_position)
        case Effect.SPLIT:
            by_separator = len(rest) == 1 and is_separator(rest[0]) and bool(rest[0].literal)
            if by_separator and first.form <= Form.WHOLE:
                return computed(sql, values, strict=True)._replace(countable=True)
            uses.permit(walk, result, "splitting it at anything but a separator")
        case Effect.EXPAND if rest or not (first.countable or first.form is Form.PLAIN):
            uses.permit(walk, result, "making a row of each piece of a column")
    return result


def _strips_separator(rest: Sequence[Value]) -> bool:
    return len(rest) == 2 and is_separator(rest[0]) and rest[1].literal == ""


def _nullif(nodes: Sequence[exp.Expr], scope: Scope) -> Value:
    first, second = scope.value(nodes[0]), scope.value(nodes[1])
    sql = f"NULLIF({first.sql}, {second.sql})"
    if max(first.form, second.form) <= Form.TESTED or Form.PART in (first.form, second.form):
        uses.beside_others(scope.walk, [first, second], "passing it to NULLIF")
        return computed(sql, [first, second])
    test = compared(nodes[0], nodes[1], scope)
    return either(f"CASE WHEN {test.sql} THEN NULL ELSE {first.sql} END", [first], [test])
