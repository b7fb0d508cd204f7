"""Literals and parameters."""

import re

from sqlglot import exp

from garim.errors import QueryRefused
from garim.sql.refusals import MisplacedToken, unsupported
from garim.sql.scope import Scope
from garim.sql.values import Value
from garim.sql.walk import Slot

STRINGS = (exp.National, exp.RawString, exp.ByteString)
PARAMETERS = (exp.Placeholder, exp.Parameter)
NULL = Value("NULL", constant=True, literal="")

TOKEN_PLACES = (
    "a token or a hash may only stand alone in quotes, compared using =, <> or IN with a whole "
    "protected column, as in WHERE phone = '[PHONE-1]'"
)

_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def string_in(node: exp.Expr) -> str | None:
    return node.name if node.is_string or isinstance(node, STRINGS) else None


def literal(node: exp.Expr, scope: Scope) -> Value:
    walk, text = scope.walk, node.name
    if string_in(node) is None:
        if not _NUMBER.fullmatch(text):
            raise unsupported("that way of writing a number")
        return Value(text, constant=True, literal=text)
    if "\0" in text:
        raise QueryRefused("the query holds a NUL character")
    if not walk.inside and walk.setting.holds_token(text):
        raise MisplacedToken(TOKEN_PLACES)
    return Value(walk.dialect.string(text), constant=True, literal=text)


def parameter_slot(node: exp.Expr, scope: Scope) -> Slot:
    """In a row scope `:name` is an attribute of the login, which no argument can reach."""
    if not node.name.isidentifier() or (
        isinstance(node, exp.Parameter) and scope.walk.engine == "mysql"
    ):
        raise unsupported("a variable, or a parameter not written as :name,")
    return Slot(attribute=node.name) if scope.walk.in_row_scope else Slot(parameter=node.name)


def parameter(node: exp.Expr, scope: Scope, in_list: bool = False) -> Value:
    slot = parameter_slot(node, scope)._replace(in_list=in_list)
    # Its text is unknown here, so it must not pass for a separator.
    return Value(scope.walk.slot(slot), constant=True, literal="parameter")
