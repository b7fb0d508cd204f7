"""Whether a token in an answer stands inside a URL, where a rendered link would send its value."""

import re

_WORD = r"[^\s<]*"
_LINKS = (
    # (what opens a link, how far it then runs)
    (r"\]\(\s*<", r"[^>\n]*"),
    (r"\](?:\(|:(?=\s*\S*[/&\\]))\s*(?:[a-z][a-z0-9+.-]{0,62}[:&\\/?]|[/\\&?#]|\.\.?/)", r"\S*"),
    (r"\b(?:src|srcset|href|action|formaction|poster|background|ping|cite)\s*=\s*\"", r"[^\"]*"),
    (r"\b(?:src|srcset|href|action|formaction|poster|background|ping|cite)\s*=\s*'", r"[^']*"),
    (r"\b(?:src|srcset|href|formaction|poster|background)\s*=", r"[^\s>]*"),
    (r"\burl\(", r"[^)]*"),
    (r"\"(?:[a-z][a-z0-9+.-]{0,30}:)?\\?/\\?/", r"[^\"]*"),
    (r"=\s*'(?:[a-z][a-z0-9+.-]{0,30}:)?//", r"[^']*"),
    (r"<[a-z][a-z0-9+.-]{0,30}://", r"[^>\n]*"),
    (r":\\?/\\?/|(?<![\w/])//(?=\w)|\bwww\.|\b(?:mailto|sms|javascript|https?):", _WORD),
    (r"(?-i:\btel:)", _WORD),
    (r"[a-z0-9]\.[a-z]{2,24}(?::\d{1,5})?[/?#]", _WORD),
)
_OPENER = re.compile("|".join(f"({opener})" for opener, _ in _LINKS), re.IGNORECASE | re.ASCII)
_BODIES = [re.compile(body) for _, body in _LINKS]
_HOST_TAIL = re.compile(r"[A-Za-z0-9-]{0,20}[.@][A-Za-z0-9-]{1,63}\.[A-Za-z0-9]")
_UNFINISHED_HOST = re.compile(r"[A-Za-z0-9-]{0,20}(?:[.@](?:[A-Za-z0-9-]{1,63}\.?)?)?\Z")


class LinkTracker:
    """Follows one text from left to right. How the text is cut into pieces makes no difference."""

    def __init__(self) -> None:
        self._unread: list[str] = []
        self._body: re.Pattern[str] | None = None

    def add(self, text: str) -> None:
        self._unread.append(text)

    def inside(self) -> bool:
        """Say whether a token that follows the text added so far would be inside a link."""
        text = "".join(self._unread)
        self._unread.clear()
        position = 0
        while True:
            if self._body:
                run = self._body.match(text, position)
                position = run.end() if run else position
                if position == len(text):
                    return True
                self._body = None
            opener = _OPENER.search(text, position)
            if not opener or not opener.lastindex:
                return False
            self._body, position = _BODIES[opener.lastindex - 1], opener.end()


def starts_a_host(text: str, end: int) -> bool:
    """Say whether the token that ends at `end` is the first label of a host or mail address."""
    return bool(_HOST_TAIL.match(text, end))


def may_start_a_host(text: str, end: int) -> bool:
    """Say whether more text could still change what `starts_a_host` says."""
    return bool(_UNFINISHED_HOST.match(text, end))
