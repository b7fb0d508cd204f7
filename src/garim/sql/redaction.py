"""A query's text without personal literals, for the audit."""

import re
from collections.abc import Callable, Container, Sequence
from itertools import zip_longest

from sqlglot.tokenizer_core import Token, TokenType

_STRINGS = {kind for kind in TokenType if kind.name.endswith("STRING")}
_HARMLESS = re.compile(r"[\W_]{0,3}|(?:%\w[-/: ]?)+|\d{1,3} (?:day|week|month|year|hour)s?", re.I)
_LONG_NUMBER = re.compile(r"\w{6}")


def redacted(
    text: str,
    tokens: Sequence[Token],
    personal: Container[object],
    is_known: Callable[[str], bool],
    understood: bool = True,
) -> str:
    """Still SQL, with no comment, and with `'?'`, `0` or `"?"` for what might be personal.

    That is any string but a separator or a date format, a long number, a literal that starts at
    a place in `personal`, and a name that might be a value: one that is quoted or not in ASCII,
    unless `is_known` finds it in the schema. In a query that was not `understood`, so is any
    other unknown word but a function or a letter: it may be a value that lost its quotes.
    """
    pieces: list[str] = []
    end = 0
    for token, following in zip_longest(tokens, tokens[1:]):
        written = text[token.start : token.end + 1]
        if token.token_type in _STRINGS:
            if token.start in personal or not _HARMLESS.fullmatch(token.text):
                written = "'?'"
        elif token.token_type is TokenType.NUMBER:
            if token.start in personal or _LONG_NUMBER.search(written):
                written = "0"
        elif token.token_type is TokenType.HINT:
            continue
        elif token.token_type is TokenType.IDENTIFIER or not written.isascii():
            if not is_known(token.text):
                quoted = token.token_type is TokenType.IDENTIFIER
                written = f"{written[0]}?{written[-1]}" if quoted else "_"
        elif token.token_type is TokenType.VAR and not understood:
            called = following is not None and following.token_type is TokenType.L_PAREN
            if len(written) > 1 and not called and not is_known(written):
                written = "_"
        elif not written.isidentifier():
            # A keyword of several words may have a comment between them.
            written = token.text
        pieces.append(f" {written}" if pieces and token.start > end + 1 else written)
        end = token.end
    return "".join(pieces)
