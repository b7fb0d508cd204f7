"""Why a query is not run. A message says how to mend the query and never quotes a literal."""

import difflib
from collections.abc import Iterable

from sqlglot import exp

from garim.errors import QueryRefused
from garim.sql.redaction import is_impersonal
from garim.sql.schema import Schema


class NotUnderstood(QueryRefused):
    """The query uses a construct that the analysis does not follow."""


class UnknownName(QueryRefused):
    """The query names a table or a column that the schema does not have."""


class UnlistedFunction(QueryRefused):
    """The query calls a function that might read tables or run SQL."""


class RevealingUse(QueryRefused):
    """The query uses a protected column in a way that would reveal it step by step."""


class MisplacedToken(QueryRefused):
    """A token or a hash stands where its real value could come back unmasked."""


def mention(name: exp.Expr, schema: Schema) -> str:
    """A caller's name for a message. One that might be a person's is given by its position."""
    return f'"{name.name}"' if is_impersonal(name.name, schema) else position_of(name)


def position_of(node: exp.Expr) -> str:
    return f"at character {node.meta.get('start', 0) + 1}"


def unknown(
    what: str, name: exp.Expr, known: Iterable[str], schema: Schema, hint: str = ""
) -> UnknownName:
    by_lower = {each.lower(): each for each in known}
    wanted = name.name.lower()
    close = [each for each in by_lower if each.endswith(f".{wanted}")]
    close = close or difflib.get_close_matches(wanted, by_lower, n=3)
    offered = [each for each in map(by_lower.__getitem__, close or by_lower) if each][:40]
    offered = [each for each in offered if is_impersonal(each.rpartition(".")[2], schema)]
    if offered and close:
        hint = f"did you mean {' or '.join(offered[:3])}? {hint}"
    elif offered:
        hint = f"there are: {', '.join(offered)}. {hint}"
    misspelt = offered and difflib.get_close_matches(wanted, close, cutoff=0.8)
    named = f'"{name.name}"' if misspelt else mention(name, schema)
    return UnknownName(f"no {what} {named}; {hint}".rstrip("; "))


def unsupported(what: str) -> NotUnderstood:
    return NotUnderstood(f"{what} is not supported; write the query without it")


def only(node: exp.Expr, understood: frozenset[str]) -> None:
    """Refuse a node that has a part which its handler would silently leave out."""
    for part, value in node.args.items():
        if value and part not in understood:
            raise unsupported(f"the {part.strip('_').upper()} part of {node.key.upper()}")
