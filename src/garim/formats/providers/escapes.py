"""The `\\u` escapes of an answer in JSON, which would hide tokens and values from the exit."""

import re

from garim.formats.codings import JSON_STRING

_ESCAPE = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u[0-9a-fA-F]{4}|\\\\")
_UNFINISHED = re.compile(r"(?<!\\)(?:\\\\)*((?:\\u[dD][89abAB]\w\w)?(?:\\(?:u\w{0,3})?)?)\Z")


class Unescaper:
    """Spells out the characters that JSON does not need escaped. The value stays the same."""

    def __init__(self) -> None:
        self._rest = ""

    def feed(self, piece: str, last: bool) -> str:
        text, self._rest = self._rest + piece, ""
        if "\\" not in text:
            return text
        if not last and (tail := _UNFINISHED.search(text)):
            text, self._rest = text[: tail.start(1)], tail[1]
        return _ESCAPE.sub(lambda found: JSON_STRING.write(JSON_STRING.decode(found[0])), text)
