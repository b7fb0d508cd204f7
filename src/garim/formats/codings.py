"""How text is escaped where it is stored, so that it is read in full and written back as text."""

import html
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from json.encoder import encode_basestring
from urllib.parse import quote, unquote


@dataclass(frozen=True)
class Coding:
    """`escape` matches one escape sequence and `read` gives its characters.

    `write` stores a replacement. With `whole`, it is given all of the edited piece.
    """

    write: Callable[[str], str] = str
    escape: re.Pattern[str] | None = None
    read: Callable[[str], str] = str
    whole: bool = False

    def decode(self, raw: str) -> str:
        if self.escape is None or not self.escape.search(raw):
            return raw
        return self.escape.sub(lambda found: self.read(found[0]), raw)


def doubled(mark: str) -> Coding:
    """The coding in which `mark` is written twice, as a quote is inside quotes."""
    return Coding(
        lambda text: text.replace(mark, mark * 2), re.compile(re.escape(mark * 2)), lambda _: mark
    )


_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_XML_ATTRIBUTE = _XML_TEXT | str.maketrans(
    {'"': "&quot;", "'": "&#39;", "\n": "&#10;", "\t": "&#9;"}
)
_NEEDS_ESCAPE = re.compile("[&<>\x00-\x1f\ufffe\uffff]|_x")
_OFFICE_ESCAPE = "_x[0-9A-Fa-f]{4}_"
_UNSAFE_IN_CELL = re.compile(rf"{_NOT_XML.pattern}|(?={_OFFICE_ESCAPE})_")
ENTITY = r"&(?:#[0-9]+;?|#[xX][0-9A-Fa-f]+;?|[A-Za-z][A-Za-z0-9]{1,31};)"
_BACKSLASH = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\[\"\\/bfnrt]"
_PERCENT = (
    r"%[0-7][0-9A-F]|%[CD][0-9A-F]%[89AB][0-9A-F]"
    r"|%E[0-9A-F](?:%[89AB][0-9A-F]){2}|%F[0-4](?:%[89AB][0-9A-F]){3}"
)
_LOG_ESCAPE = (
    rf"(?=\\u(?!00[0-7])|%[C-Fc-f]|\x1b)(?:{_BACKSLASH}|(?i:{_PERCENT})|\x1b\[[0-9;]{{0,20}}m)"
)


def _xml_text(text: str) -> str:
    return _NOT_XML.sub(" ", text).translate(_XML_TEXT)


def _xml_attribute(text: str) -> str:
    return _NOT_XML.sub(" ", text).translate(_XML_ATTRIBUTE)


def _cell_text(text: str) -> str:
    if not _NEEDS_ESCAPE.search(text):
        return text
    return _UNSAFE_IN_CELL.sub(lambda found: f"_x{ord(found[0]):04X}_", text).translate(_XML_TEXT)


def _read_cell(escape: str) -> str:
    return html.unescape(escape) if escape[0] == "&" else _whole(chr(int(escape[2:6], 16)))


@lru_cache(maxsize=4096)
def _read_backslash(escape: str) -> str:
    return _whole(json.loads(f'"{escape}"'))


def _read_logged(escape: str) -> str:
    if escape[0] == "\x1b":
        return " "
    return unquote(escape) if escape[0] == "%" else _read_backslash(escape)


def _whole(text: str) -> str:
    """Half a surrogate pair cannot be encoded, so no later step could take it."""
    return "\ufffd" if "\ud800" <= text <= "\udfff" else text


def _json_text(text: str) -> str:
    return encode_basestring(text)[1:-1]


def _script_text(text: str) -> str:
    return re.sub(r"[<>'`$\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", _json_text(text))


VERBATIM = Coding()
XML_TEXT = Coding(_xml_text, re.compile(ENTITY), html.unescape)
XML_ATTRIBUTE = Coding(_xml_attribute, re.compile(ENTITY), html.unescape)
CDATA = Coding(lambda text: _NOT_XML.sub(" ", text).replace("]]>", "]]]]><![CDATA[>"))
COMMENT = Coding(
    lambda text: re.sub("-(?=-|$)", "&#45;", _xml_text(text)), re.compile(ENTITY), html.unescape
)
CELL_TEXT = Coding(_cell_text, re.compile(f"{ENTITY}|{_OFFICE_ESCAPE}"), _read_cell)
JSON_STRING = Coding(_json_text, re.compile(_BACKSLASH), _read_backslash)
SCRIPT = Coding(_script_text, re.compile(_BACKSLASH), _read_backslash)
LOGGED = Coding(escape=re.compile(_LOG_ESCAPE), read=_read_logged)
"""Plain text, in which logs write letters as a URL or JSON does, and colours as a terminal does."""
URL = Coding(lambda text: quote(text, safe="@+"), re.compile(_PERCENT, re.IGNORECASE), unquote)
