"""Text to syntax tree, with sqlglot's parser told to keep functions and types as written."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType

from garim.errors import QueryRefused
from garim.sql.dialects import Dialect
from garim.sql.refusals import NotUnderstood

MAX_LENGTH = 200_000
"""Characters in one statement."""

_OWN_SYNTAX = {
    "CAST",
    "TRY_CAST",
    "CONVERT",
    "TRY_CONVERT",
    "EXTRACT",
    "POSITION",
    "SUBSTRING",
    "TRIM",
}
_JSON_OPERATORS = {
    TokenType.ARROW: "->",
    TokenType.DARROW: "->>",
    TokenType.HASH_ARROW: "#>",
    TokenType.DHASH_ARROW: "#>>",
}
_SURROGATE = re.compile("[\ud800-\udfff]")
_QUOTED = (TokenType.IDENTIFIER, TokenType.STRING)
_STARTS = {TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.VALUES, TokenType.TABLE}


class Parsed(NamedTuple):
    text: str
    tokens: list[Token]
    tree: exp.Expr


def _operator(symbol: str) -> Callable[..., exp.Expr]:
    return lambda _, left, right: exp.Operator(this=left, operator=symbol, expression=right)


@cache
def _grammar(name: str) -> tuple[sqlglot.Dialect, type[Parser]]:
    """sqlglot rewrites what it knows in order to translate it, which can change an answer."""
    dialect = sqlglot.Dialect.get_or_raise(name)
    base: Any = dialect.parser_class
    own_syntax = _OWN_SYNTAX | ({"GROUP_CONCAT"} if name == "mysql" else set())

    class AsWritten(base):  # type: ignore[misc]
        def _parse_types(self, *args: Any, **options: Any) -> exp.Expr | None:
            start = self._index
            found: exp.Expr | None = super()._parse_types(*args, **options)
            if found is not None:
                found.meta["words"] = [
                    "?" if token.token_type in _QUOTED else token.text
                    for token in self._tokens[start : self._index]
                ]
                found.meta["start"] = self._tokens[start].start
            return found

        def _parse_expression(self) -> exp.Expr | None:
            first = self._index
            found: exp.Expr | None = super()._parse_expression()
            if found is not None and not isinstance(found, exp.Column | exp.Alias):
                found.meta["span"] = (first, self._index)
            return found

        def _warn_unsupported(self) -> None:
            # The base class logs the statement, literals and all.
            self.raise_error("unsupported")

    AsWritten.FUNCTIONS = {}
    AsWritten.TYPE_LITERAL_PARSERS = {}
    AsWritten.LAMBDAS = {TokenType.FARROW: base.LAMBDAS[TokenType.FARROW]}
    AsWritten.FUNCTION_PARSERS = {k: v for k, v in base.FUNCTION_PARSERS.items() if k in own_syntax}
    for table in ("COLUMN_OPERATORS", "JSON_OPERATORS", "CONCAT_OPERATORS"):
        builders = dict(getattr(base, table, {}))
        builders.update({k: _operator(v) for k, v in _JSON_OPERATORS.items() if k in builders})
        setattr(AsWritten, table, builders)
    return dialect, AsWritten


def tokenize(text: str, dialect: Dialect) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise QueryRefused(f"the query is longer than {MAX_LENGTH:,} characters")
    if "\0" in text:
        raise QueryRefused("the query holds a NUL character; if it is a file, save it as UTF-8")
    if _SURROGATE.search(text):
        raise QueryRefused("the query is not valid text; save it as UTF-8")
    try:
        return _grammar(dialect.name)[0].tokenize(text)
    except Exception:
        pass  # Raised outside the handler: sqlglot's message quotes the text.
    raise NotUnderstood("syntax error: a quote, a bracket or a comment is not closed")


def parse(text: str, dialect: Dialect) -> Parsed:
    """Read exactly one query. Anything else, a write above all, is refused."""
    text = text.removeprefix("\ufeff")
    tokens = tokenize(text, dialect)
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    if not tokens:
        raise QueryRefused("the query is empty")
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise QueryRefused("send one statement at a time")
    if tokens[0].token_type not in _STARTS:
        raise QueryRefused("the connection is read-only: a query starts with SELECT or WITH")
    if dialect.name == "mysql" and any(token.token_type == TokenType.DPIPE for token in tokens):
        raise NotUnderstood("|| depends on the server's mode in MySQL; write CONCAT(a, b) or OR")
    grammar, parser = _grammar(dialect.name)
    problem = "syntax error"
    try:
        if tree := parser(dialect=grammar).parse(tokens, text)[0]:
            return Parsed(text, tokens, tree)
    except ParseError as error:
        for place in error.errors[:1]:
            problem += f" near line {place['line']}, column {place['col']}"
    except RecursionError:
        problem = "the query is nested too deeply"
    except Exception:
        pass  # As above.
    raise NotUnderstood(f"{problem} (read as {dialect.name} SQL)")
