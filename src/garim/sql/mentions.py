"""The column names in a query's text, with no schema to check them against."""

from typing import NamedTuple

from sqlglot import exp

from garim.sql.dialects import Dialect
from garim.sql.parsing import parse


class Mention(NamedTuple):
    """A column, with its `table` if the text settles it; or an alias, and what it is made `of`."""

    name: str
    table: str | None = None
    of: tuple[str, ...] | None = None

    def __str__(self) -> str:
        return f"{self.table}.{self.name}" if self.table else self.name


def mentions(text: str, dialect: Dialect) -> list[Mention]:
    """Each column and alias once, outermost first. Raises `QueryRefused` for a syntax error."""
    tree = parse(text, dialect).tree
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    found: list[Mention] = []
    for node in tree.find_all(exp.Column, exp.Alias):
        if isinstance(node, exp.Alias):
            columns = [
                _column(each, ctes) for each in node.find_all(exp.Column) if not each.is_star
            ]
            found.append(Mention(node.alias, None, tuple(dict.fromkeys(map(str, columns)))))
        elif isinstance(node, exp.Column) and not node.is_star and not _is_alias(node):
            found.append(_column(node, ctes))
    return [each for each in dict.fromkeys(found) if each.name not in ("?", "_")]


def _is_alias(column: exp.Column) -> bool:
    clause = column.find_ancestor(exp.Order, exp.Group, exp.Having, exp.Select)
    select = column.parent_select
    if column.table or select is None or isinstance(clause, exp.Select):
        return False
    return column.name.lower() in {each.alias.lower() for each in select.expressions}


def _column(column: exp.Column, ctes: set[str]) -> Mention:
    select = column.parent_select
    while select is not None:
        clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
        items = [clause.this for clause in clauses if clause]
        if column.table:
            items = [each for each in items if each.alias_or_name.lower() == column.table.lower()]
        if items:
            stored = len(items) == 1 and isinstance(items[0], exp.Table)
            table = items[0].name if stored and items[0].name.lower() not in ctes else None
            return Mention(column.name, table or None)
        select = select.parent_select
    return Mention(column.name)


def parameters_of(text: str, dialect: Dialect) -> list[str]:
    """The names of the query's parameters."""
    nodes = parse(text, dialect).tree.find_all(exp.Placeholder, exp.Parameter, bfs=False)
    return list(dict.fromkeys(node.name for node in nodes))
