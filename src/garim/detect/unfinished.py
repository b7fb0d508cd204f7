"""Finding the tail of a text that is the beginning of a match, on RE2."""

import re
from typing import Any

import re2

_PIECE = re.compile(
    r"""(?P<quoted>\\Q.*?(?:\\E|\Z))
    | (?P<syntax>\(\?(?:P?<\w+>|[a-zA-Z-]*[:)]) | \{\d+(?:,\d*)?\} | [()|*+?])
    | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\.
    | \[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]
    | .""",
    re.VERBOSE | re.DOTALL,
)
_ANCHORS = ("^", "$", r"\A", r"\z")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Unfinished:
    """Knows whether more text could complete, lengthen or undo a match of one RE2 expression."""

    def __init__(self, regex: str) -> None:
        # The expression, with the end of the text allowed in place of each of its characters.
        self._search = compile_re2(f"(?:{_PIECE.sub(_or_the_end, regex)})\\z").search

    def start(self, text: str) -> int:
        """Return where the earliest such match starts, or the length of `text`."""
        data = encodable(text).encode()
        return len(text) - len(data[self._search(data).start() :].decode())


def compile_re2(regex: str) -> Any:
    """Compile without logging, since RE2's log lines quote the expression."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = 32 << 20
    return re2.compile(regex, options)


def without_anchors(regex: str) -> str:
    """Return an expression that matches inside a longer text wherever `regex` matches a part."""
    return _PIECE.sub(lambda piece: "(?:)" if piece[0] in _ANCHORS else piece[0], regex)


def encodable(text: str) -> str:
    """Return `text` with each lone surrogate, which RE2 cannot take, replaced."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _or_the_end(piece: re.Match[str]) -> str:
    if piece["syntax"]:
        return piece[0]
    if piece["quoted"]:
        return "".join(f"(?:{re2.escape(char)}|\\z)" for char in piece[0][2:].removesuffix("\\E"))
    return f"(?:{piece[0]}|\\z)"
