"""A query's text without what might be personal: for the audit, and for headings."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import zip_longest

from sqlglot.tokenizer_core import Token, TokenType

from garim.columns.suggest.words import KNOWN, words_of
from garim.sql.functions import EFFECTS
from garim.sql.schema import Schema

_STRINGS = {kind for kind in TokenType if kind.name.endswith("STRING")}
_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
_HARMLESS = re.compile(r"[\W_]{0,3}|(?:%\w[-/: ]?)+|\d{1,3} (?:day|week|month|year|hour)s?", re.I)
_LONG_NUMBER = re.compile(r"\w{6}")
_INITIAL = re.compile(r"[A-Za-z]\d{0,2}")
_OF_QUERIES = """
    unbounded preceding following current nulls only ties within groups materialized ordinality
    leading trailing both signed unsigned precision separator cast try_cast convert extract position
    if when then else end and or not null is in distinct epoch dow doy isodow isoyear days weeks
    months years hours n rn rk prev next diff top per new old avg running cumulative daily monthly
    yearly share growth revenue sales spend value column expression 평균 최대 최소 누적 비율 순위
"""
_WORDS = KNOWN.union(_OF_QUERIES.split(), *EFFECTS.values())


def is_impersonal(name: str, schema: Schema) -> bool:
    """Whether a name that a query chose says nothing of anyone, unlike the `smith` of a pivot.

    No detector knows every name, so each word has to be the schema's or a common one.
    """
    if schema.knows(name) or name.lower() in _WORDS or _INITIAL.fullmatch(name):
        return True
    return sum(map(str.isdigit, name)) <= 4 and all(
        word in _WORDS or word in schema.words for word in words_of(name)
    )


def heading(text: str, tokens: Sequence[Token], personal: Container[object]) -> str:
    """An expression as it was written, but for the literals that start at a place in `personal`."""
    return _joined(
        tokens,
        (_hidden(each) if each.start in personal else _written(text, each) for each in tokens),
    )


def redacted(
    text: str, tokens: Sequence[Token], schema: Schema, personal: Container[object] | None
) -> str:
    """Still SQL, with no comment, and with `'?'`, `0` or `_1` for what might be personal.

    That is any string but a separator or a date format, a long number, a literal that starts at
    a place in `personal`, and a name that is not `is_impersonal`. For a query that was refused,
    `personal` is None: no literal is kept then, and the functions that it calls are.
    """
    aliases: dict[str, str] = {}

    def shown(token: Token, following: Token | None) -> str:
        kind, word = token.token_type, token.text
        if kind in _STRINGS or kind is TokenType.NUMBER:
            safe = _HARMLESS.fullmatch(word) if kind in _STRINGS else not _LONG_NUMBER.search(word)
            if personal is None or token.start in personal or not safe:
                return _hidden(token)
        elif (kind in _NAMES or not word.isascii()) and not is_impersonal(word, schema):
            called = following is not None and following.token_type is TokenType.L_PAREN
            if not (personal is None and called and kind is TokenType.VAR and word.isascii()):
                return aliases.setdefault(word.casefold(), f"_{len(aliases) + 1}")
        return _written(text, token)

    return _joined(tokens, (shown(*pair) for pair in zip_longest(tokens, tokens[1:])))


def _hidden(literal: Token) -> str:
    return "0" if literal.token_type is TokenType.NUMBER else "'?'"


def _written(text: str, token: Token) -> str:
    if token.token_type is TokenType.HINT:
        return ""
    written = text[token.start : token.end + 1]
    quoted = token.token_type in _STRINGS or token.token_type is TokenType.IDENTIFIER
    # A keyword of several words may have a comment between them.
    return written if quoted or written.isidentifier() else token.text


def _joined(tokens: Sequence[Token], texts: Iterable[str]) -> str:
    pieces: list[str] = []
    end = 0
    for token, text in zip(tokens, texts, strict=True):
        pieces.append(f" {text}" if pieces and text and token.start > end + 1 else text)
        end = token.end
    return "".join(pieces)
