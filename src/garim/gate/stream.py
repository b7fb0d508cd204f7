"""The exit for text that arrives in pieces."""

from typing import NamedTuple

from garim.detect.scanner import LOOKBEHIND
from garim.detect.span import Span
from garim.gate.exit import Exit, in_links
from garim.gate.names_log import log_names
from garim.gate.passage import checked_text
from garim.tokens.edits import edited
from garim.tokens.links import LinkTracker, may_start_a_host
from garim.tokens.syntax import Mention

_LONG_TAIL = 4096


class _Settled(NamedTuple):
    """What was found in the text that no later piece can change, which runs to `end`."""

    end: int
    mentions: list[Mention]
    spans: list[Span]


class ReleaseStream:
    """Holds back only the uncertain tail. Joined, its output equals the unstreamed result.

    Each piece is audited before it is returned. A stream that breaks is simply dropped: only
    `close` lets the tail out.
    """

    def __init__(self, exit: Exit) -> None:
        self.exit = exit
        self._scanner = exit.scanner if exit.hidden else None
        self._links = LinkTracker()
        self._text = ""
        self._sent = 0
        """How much of `_text` has gone out, and is kept only as context."""
        self._retry_at = 0
        self._gone: list[str] = []

    def feed(self, piece: str) -> str:
        """Take the next piece and return what may go out now."""
        self._text += checked_text(piece)
        return self._release(self._settled(final=False))

    def try_feed(self, piece: str) -> str | None:
        """Like `feed`, without I/O. None means that the piece was taken and `feed("")` is due."""
        self._text += checked_text(piece)
        settled = self._settled(final=False)
        if settled.mentions or settled.spans or not self.exit.committed:
            self._retry_at = 0
            return None
        return self._release(settled)

    def close(self, piece: str = "") -> str:
        """Take the last piece, if any, and return the rest."""
        self._text += checked_text(piece)
        log_names(self.exit, ["".join([*self._gone, self._text])])
        return self._release(self._settled(final=True))

    def _settled(self, final: bool) -> _Settled:
        text, sent, syntax = self._text, self._sent, self.exit.screens.syntax
        end = len(text)
        if not final:
            if end < self._retry_at:
                return _Settled(sent, [], [])
            # No token begins in what has gone out; its last character is the context of one.
            skipped = max(sent - 1, 0)
            end = skipped + syntax.settled(text[skipped:])
            if end > sent and self._scanner:
                end = min(end, self._scanner.settled(text))
            # Looking at a long tail anew for every piece would take quadratic time.
            held = len(text) - max(end, sent)
            self._retry_at = len(text) + held // 4 if held > _LONG_TAIL else 0
        if end <= sent:
            return _Settled(sent, [], [])
        mentions = [m for m in syntax.find(text, max(sent - 1, 0)) if m.start >= sent]
        spans = [s for s in self._scanner.scan(text) if s.end > sent] if self._scanner else []
        if not final and self.exit.answer:
            end = min([end, *(m.start for m in mentions if may_start_a_host(text, m.end))])
        if not final and spans and (hash_start := text.rfind("h_", sent, end)) >= 0:
            end = hash_start if end - hash_start < 32 and len(text) - hash_start < 32 else end
        for start, stop, _ in sorted([*mentions, *spans], key=lambda f: f[0], reverse=True):
            if start < end < stop:
                end = max(start, sent)
        return _Settled(
            end,
            [mention for mention in mentions if mention.end <= end],
            [span._replace(start=max(span.start, sent)) for span in spans if span.end <= end],
        )

    def _release(self, settled: _Settled) -> str:
        text, sent, (end, mentions, spans) = self._text, self._sent, settled
        linked = in_links(self._links, text, mentions, sent, end) if self.exit.answer else ()
        edits = []
        if mentions or spans:
            edits = self.exit.decide([text], {0: mentions}, {0: spans}, {0: linked}).get(0, [])
        if edits or not self.exit.committed:
            self.exit.commit()
        dropped = max(end - LOOKBEHIND, 0)
        self._gone.append(text[:dropped])
        self._text, self._sent = text[dropped:], end - dropped
        self._retry_at = max(self._retry_at - dropped, 0)
        return edited(text, edits, sent, end)
