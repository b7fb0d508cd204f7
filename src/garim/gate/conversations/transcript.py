"""A conversation's turns as one reader may see them, a page at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import orjson

from garim.formats.providers.turns import ToolCall
from garim.gate.conversations.held import outcomes, state_now
from garim.gate.conversations.reading import Reading
from garim.gate.conversations.turns import Turn
from garim.store import conversations
from garim.tokens.edits import Restored, applied
from garim.tokens.syntax import Mention, Token, TokenSyntax

PAGE_TURNS = 60

type Lock = Literal["openable", "no_right", "unknown"]
type Part = str | tuple[str, Lock]


class Shown(NamedTuple):
    """A text cut at its tokens. A part is plain text, or a token and whether it opens."""

    parts: list[Part]

    @classmethod
    def of(
        cls,
        text: str,
        syntax: TokenSyntax,
        part: Callable[[Mention, str], Part] = lambda _, written: (written, "unknown"),
    ) -> Shown:
        parts: list[Part] = []
        end = 0
        for mention in syntax.find(text):
            parts += (text[end : mention.start], part(mention, text[mention.start : mention.end]))
            end = mention.end
        return cls([*parts, text[end:]])

    def __str__(self) -> str:
        return "".join(part if isinstance(part, str) else part[0] for part in self.parts)


class Seen(NamedTuple):
    """All that a page may say of a turn. `text` is None if it is not the reader's to see.

    `files` are the names of those that it attached or wrote. A held call's `state` is its
    approval's.
    """

    number: int
    role: str
    text: Shown | None
    files: list[str]
    tool: str
    state: str
    approval: str


class Transcript:
    """The page of turns that ends `before` a turn's number, or else the latest."""

    def __init__(self, reading: Reading, before: int | None = None) -> None:
        self._reading = reading
        self._syntax = reading.owner.gate.screens.syntax
        length = conversations.length(reading.owner.gate.store, reading.heading.id)
        end = length if before is None else min(before, length)
        self.numbers = range(max(end - PAGE_TURNS, 0), end)
        self.latest = end == length
        self._turns = reading.turns(self.numbers.start, end)

    def seen(self, as_model: bool = False) -> list[Seen]:
        """Return each turn with its tokens closed. The owner's own words read as they typed them.

        `as_model` gives the text that the model had instead.
        """
        texts = [self._text(turn, as_model) for turn in self._turns]
        given = [*filter(None, texts), *(name for turn in self._turns for name in turn.files)]
        # Table names were logged as the reply streamed, so `check` is all that a reading needs.
        exit = self._reading.exit("conversation", "nothing")
        safe = dict(zip(given, applied(given, exit.check(given, links=False)), strict=True))
        exit.commit(view="model" if as_model else "transcript")

        def shown(turn: Turn, text: str) -> Shown:
            if turn.role == "user" and self._reading.owned and not as_model:
                spellings = {spelling.start: spelling.text for spelling in turn.typed}
                return self._cut(text, exit.openable, spellings)
            return self._cut(text and safe[text], exit.openable, {})

        states = self._approval_states()
        return [
            Seen(
                number,
                turn.role,
                None if text is None else shown(turn, text),
                [safe[name] for name in turn.files],
                turn.tool,
                states.get(turn.approval, turn.state),
                turn.approval,
            )
            for number, turn, text in zip(self.numbers, self._turns, texts, strict=True)
        ]

    def reveal(self, wanted: Sequence[str]) -> dict[str, str]:
        """Return the value of each token that is on this page, if the reader has the right."""
        texts = filter(None, (self._text(turn, as_model=True) for turn in self._turns))
        shown = {mention.token for text in texts for mention in self._syntax.find(text)}
        asked = [text for text in dict.fromkeys(wanted) if self._syntax.read(text) in shown]
        exit = self._reading.exit("answer")
        edits = exit.check(asked, links=False)
        exit.commit(opened=len(asked))
        return {
            asked[index]: edit.text
            for index, found in edits.items()
            for edit in found
            if isinstance(edit, Restored)
        }

    def _text(self, turn: Turn, as_model: bool) -> str | None:
        """What was read from a source is the owner's alone: a reader may lack the role for it."""
        owned = self._reading.owned
        if turn.role in ("system", "tool", "outcome") and not (owned and as_model):
            return None
        if turn.role == "record" and not owned:
            return None
        if not as_model:
            return turn.text
        calls = map(_spelled, turn.calls if owned else ())
        return "\n\n".join(filter(None, [turn.said, *calls]))

    def _cut(self, text: str, openable: Mapping[Token, bool], typed: Mapping[int, str]) -> Shown:
        def part(mention: Mention, written: str) -> Part:
            if mention.token not in openable:
                return written, "unknown"
            lock: Lock = "openable" if openable[mention.token] else "no_right"
            return typed.get(mention.start, (self._syntax.write(mention.token), lock))

        return Shown.of(text, self._syntax, part)

    def _approval_states(self) -> dict[str, str]:
        held = {turn.approval for turn in self._turns if turn.state == "held"}
        # An approval's row goes after a week, and its outcome may be on a later page.
        settled = outcomes(self._reading.turns(self.numbers.start) if held else ())
        return {id: settled.get(id) or state_now(self._reading.owner, id) for id in held}


def _spelled(call: ToolCall) -> str:
    arguments = (
        f"  {name}: {value if isinstance(value, str) else orjson.dumps(value).decode()}"
        for name, value in (call.arguments or {}).items()
    )
    return "\n".join([f"→ {call.name}", *arguments])
