"""Why a query is not run. A message says how to mend the query and never quotes a literal."""

import difflib
import re
from collections.abc import Iterable

from sqlglot import exp

from garim.errors import QueryRefused

_PLAIN_NAME = re.compile(
    r"[a-z_][a-z_0-9]{0,62}|[A-Z_][A-Z_0-9]{0,62}|[A-Za-z][a-z]+(?:[A-Z][a-z]+){1,5}"
)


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


def mention(name: exp.Expr) -> str:
    """A caller's name for a message. One that might be a person's is given by its position."""
    text = name.name
    if (
        _PLAIN_NAME.fullmatch(text)
        and not name.args.get("quoted")
        and not re.search(r"\d{4}", text)
    ):
        return f'"{text}"'
    return f"at character {name.meta.get('start', 0) + 1}"


def unknown(what: str, name: exp.Expr, known: Iterable[str], hint: str = "") -> UnknownName:
    by_lower = {each.lower(): each for each in known}
    wanted = name.name.lower()
    close = [each for each in by_lower if each.endswith(f".{wanted}")]
    close = close or difflib.get_close_matches(wanted, by_lower, n=3)
    if close:
        hint = f"did you mean {' or '.join(by_lower[each] for each in close[:3])}? {hint}"
    elif by_lower:
        hint = f"there are: {', '.join(list(by_lower.values())[:40])}. {hint}"
    return UnknownName(f"no {what} {mention(name)}; {hint}".rstrip("; "))


def unsupported(what: str) -> NotUnderstood:
    return NotUnderstood(f"{what} is not supported; write the query without it")


def only(node: exp.Expr, understood: frozenset[str]) -> None:
    """Refuse a node that has a part which its handler would silently leave out."""
    for part, value in node.args.items():
        if value and part not in understood:
            raise unsupported(f"the {part.strip('_').upper()} part of {node.key.upper()}")
