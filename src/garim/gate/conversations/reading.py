"""A conversation as one person may read it: the owner's vault, with the reader's rights."""

import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import orjson

from garim.errors import AccessDenied, FileRefused, InputRefused
from garim.formats.providers.turns import ToolCall
from garim.gate.caller import Caller
from garim.gate.conversations.keeping import KeepingExit
from garim.gate.conversations.turns import Turn, read_turns
from garim.gate.exit import Exit
from garim.gate.files.held import HeldFile, refusals, rewrite_file
from garim.gate.people import find_person
from garim.store import conversations
from garim.store.conversations import Heading
from garim.tokens.edits import Restored
from garim.tokens.syntax import Mention, Token, TokenSyntax

Lock = Literal["openable", "no_right", "unknown"]
Part = str | tuple[str, Lock]


class NoSuchConversation(AccessDenied):
    """It does not exist, or is not the reader's to see. Which of the two is not said."""


class Shown(NamedTuple):
    """A text cut at its tokens. A part is plain text, or a token and whether it opens."""

    parts: list[Part]

    @classmethod
    def of(
        cls,
        text: str,
        syntax: TokenSyntax,
        part: Callable[[Mention, str], Part] = lambda _, written: (written, "unknown"),
    ) -> "Shown":
        parts: list[Part] = []
        end = 0
        for mention in syntax.find(text):
            parts += (text[end : mention.start], part(mention, text[mention.start : mention.end]))
            end = mention.end
        return cls([*parts, text[end:]])


class Seen(NamedTuple):
    """A turn and its text for one reader. The text is None if it is not theirs to see."""

    turn: Turn
    text: Shown | None


def listed(reader: Caller, limit: int) -> tuple[list[Heading], list[Heading]]:
    """Return the reader's own conversations, and those shared with them, newest first."""
    store, id = reader.gate.store, reader.identity.id
    shared = conversations.shared_with(store, id, limit)
    present = [heading for heading in shared if find_person(reader.gate, heading.owner)]
    return conversations.owned_by(store, id, limit), present


@dataclass(frozen=True)
class Reading:
    """`owner` acts in the conversation, from the reader's address."""

    reader: Caller
    owner: Caller
    heading: Heading
    turns: list[Turn]

    @classmethod
    def open(cls, reader: Caller, id: str) -> "Reading":
        store, who = reader.gate.store, reader.identity.id
        heading = conversations.find(store, id) if id.isalnum() else None
        if heading and (heading.owner == who or who in conversations.viewers(store, id)):
            owner = reader.user if heading.owner == who else find_person(reader.gate, heading.owner)
            if owner is not None:
                acting = replace(reader, user=owner, conversation=id)
                return cls(reader, acting, heading, read_turns(store, id))
        raise NoSuchConversation("there is no such conversation of yours, or shared with you")

    @property
    def owned(self) -> bool:
        return self.reader.identity.id == self.heading.owner

    def transcript(self, as_model: bool = False) -> list[Seen]:
        """Return each turn with its tokens closed. The owner's own words read as they typed them.

        `as_model` gives the text that the model had instead.
        """
        exit = KeepingExit(self.owner, "conversation", viewer=self.reader.user)
        texts = [self._text(turn, as_model) for turn in self.turns]
        checked = exit.texts([text or "" for text in texts])
        exit.commit(view="model" if as_model else "transcript")
        return [
            Seen(turn, None if text is None else self._shown(turn, safe, exit.openable, as_model))
            for turn, text, safe in zip(self.turns, texts, checked, strict=True)
        ]

    def reveal(self, wanted: Sequence[str]) -> dict[str, str]:
        """Return the value of each token that the reader was shown and has the right to."""
        syntax = self.owner.gate.screens.syntax
        texts = filter(None, (self._text(turn, as_model=True) for turn in self.turns))
        shown = {mention.token for text in texts for mention in syntax.find(text)}
        asked = [text for text in dict.fromkeys(wanted) if syntax.read(text) in shown]
        exit = Exit(self.owner, "answer", viewer=self.reader.user)
        edits = exit.edits(asked)
        exit.commit(opened=len(asked))
        return {
            asked[index]: edit.text
            for index, found in edits.items()
            for edit in found
            if isinstance(edit, Restored)
        }

    def file(self, number: int) -> HeldFile:
        """Return the file that turn `number` wrote, as the reader may see it."""
        if not 0 <= number < len(self.turns) or not (name := self.turns[number].file):
            raise NoSuchConversation("the conversation has no such file")
        if not (path := self.owner.folder / name).is_file():
            raise FileRefused("the file has expired; ask for it again")
        exit = Exit(self.owner, "file", viewer=self.reader.user)
        with refusals():
            released = rewrite_file(exit, name, path.read_bytes())
        exit.commit(files=1)
        return released

    def viewers(self) -> set[str]:
        self.require_owner()
        return conversations.viewers(self.owner.gate.store, self.heading.id)

    def share(self, people: Collection[str]) -> None:
        """Let exactly these people read it."""
        self.require_owner()
        gate, viewers = self.owner.gate, sorted(set(people) - {self.heading.owner})
        if not all(find_person(gate, person) for person in viewers):
            raise InputRefused("one of those people is no longer a user; reload the page")
        event = self.owner.event("conversation", "changed", detail={"shared_with": viewers})
        with gate.store.database.write() as transaction:
            conversations.set_viewers(transaction, self.heading.id, viewers)
            gate.store.audit.append_within(transaction, event)

    def delete(self) -> None:
        """Delete its turns and files. The audit keeps its rows."""
        self.require_owner()
        store = self.owner.gate.store
        event = self.owner.event("conversation", "changed", detail={"deleted": True})
        with store.database.write() as transaction:
            conversations.delete(transaction, "id = ?", self.heading.id)
            store.audit.append_within(transaction, event)
        shutil.rmtree(self.owner.folder)

    def require_owner(self) -> None:
        if not self.owned:
            raise AccessDenied("only its owner may do that to a conversation")

    def _text(self, turn: Turn, as_model: bool) -> str | None:
        """What was read from a source is the owner's alone: a reader may lack the role for it."""
        if turn.role in ("system", "tool", "outcome") and not (self.owned and as_model):
            return None
        if turn.role == "record" and not self.owned:
            return None
        if not as_model:
            return turn.text
        calls = map(_spelled, turn.calls if self.owned else ())
        return "\n\n".join(filter(None, [turn.said, *calls]))

    def _shown(self, turn: Turn, text: str, live: dict[Token, bool], as_model: bool) -> Shown:
        syntax = self.owner.gate.screens.syntax
        typed = turn.typed if self.owned and not as_model else ()
        # Spellings are placed in the stored text, and the rest of that is the owner's own words.
        text = turn.text if typed else text
        spellings = {spelling.start: spelling.text for spelling in typed}

        def part(mention: Mention, written: str) -> Part:
            if mention.token not in live:
                return written, "unknown"
            lock: Lock = "openable" if live[mention.token] else "no_right"
            return spellings.get(mention.start, (syntax.write(mention.token), lock))

        return Shown.of(text, syntax, part)


def _spelled(call: ToolCall) -> str:
    arguments = (
        f"  {name}: {value if isinstance(value, str) else orjson.dumps(value).decode()}"
        for name, value in (call.arguments or {}).items()
    )
    return "\n".join([f"→ {call.name}", *arguments])
