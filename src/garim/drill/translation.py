"""A connection's SQL and rules, as its SQLite stand-in takes them."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from garim.columns.matching import folded
from garim.errors import QueryRefused
from garim.policy.rules import Rule
from garim.sql.dialects import Dialect


def schemas_in(sql: str, dialect: Dialect) -> set[str]:
    """Return the schemas that a query names, folded."""
    return {folded(table.db) for table in _parsed(sql, dialect).find_all(exp.Table) if table.db}


def unfiltered(sql: str, dialect: Dialect) -> str:
    """Return a query, or a view's, with nothing left that could keep a planted row out.

    What is masked depends on where each output comes from, which stays as it was.
    """
    tree = _parsed(sql, dialect)
    if isinstance(tree, exp.Create):
        tree = tree.expression
    for node in list(tree.find_all(exp.Where, exp.Having, exp.Limit, exp.Offset, exp.Fetch)):
        if isinstance(node.parent, exp.Query) and not _is_recursive(node):
            node.pop()
    for join in list(tree.find_all(exp.Join)):
        if _is_recursive(join):
            continue
        if join.args.get("on"):
            join.set("on", exp.Literal.number(1).eq(1))
        elif join.args.get("using") or join.method == "NATURAL":
            # It merges columns, so its condition has to stay. Planted keys differ by table.
            join.set("kind", None)
            join.set("side", "FULL")
    return _for_sqlite(tree)


def condition(sql: str, dialect: Dialect) -> str:
    return _for_sqlite(_parsed(sql, dialect))


def parameters(sql: str) -> dict[str, None]:
    """Return NULL for each parameter of SQL that was translated here."""
    return {node.name: None for node in sqlglot.parse_one(sql, "sqlite").find_all(exp.Placeholder)}


def rules_within(schema: str, rules: Iterable[Rule]) -> list[dict[str, Any]]:
    """Return the rules for a stand-in that holds one schema, which SQLite calls `main`."""
    written = []
    for rule in rules:
        match = rule.match
        if not rule.regex and match.count(".") == 2:
            named, _, rest = match.partition(".")
            if not fnmatchcase(folded(schema), folded(named)):
                continue
            match = f"{'*' if re.search(r'[*?]', named) else 'main'}.{rest}"
        written.append(rule.model_dump(exclude_unset=True) | {"match": match, "on_missing": "skip"})
    return written


def _is_recursive(node: exp.Expr) -> bool:
    """There, a condition is what ends the query."""
    within = node.find_ancestor(exp.With)
    return bool(within and within.args.get("recursive"))


def _parsed(sql: str, dialect: Dialect) -> exp.Expr:
    try:
        return sqlglot.parse_one(sql, dialect.name)
    except SqlglotError:
        raise QueryRefused("its SQL could not be translated for the stand-in") from None


def _for_sqlite(tree: exp.Expr) -> str:
    for node in tree.find_all(exp.Table, exp.Column):
        node.set("db", None)
        node.set("catalog", None)
    return tree.sql("sqlite", unsupported_level=ErrorLevel.IGNORE)
