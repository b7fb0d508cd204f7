"""What a conversation is made of, and how it reads to a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import orjson

from garim.errors import AccessDenied
from garim.formats.providers.turns import Message, ToolCall
from garim.store import conversations
from garim.store.conversations import Spelling
from garim.store.store import Store

INTERRUPTED = "The call was interrupted, and its outcome is not known."
END = 2**31 - 1


class NoSuchConversation(AccessDenied):
    """It does not exist, or is not the reader's to see. Which of the two is not said."""


@dataclass(frozen=True)
class Turn:
    """One step. Everything but `typed` has passed the entrance or the exit, and holds tokens.

    `system` and `record` make up the system text. A `tool` turn answers one of an `assistant`
    turn's calls; if the call was held, an `outcome` turn follows once it is decided. A `note` is
    for people alone.
    """

    role: Literal["system", "record", "user", "assistant", "tool", "outcome", "note"]
    text: str = ""
    attachments: Sequence[Sequence[str]] = ()
    """Each attached file's name and text."""
    calls: Sequence[ToolCall] = ()
    call_id: str = ""
    tool: str = ""
    state: str = ""
    """A call's `done`, `failed` or `held`; an outcome's approval state; a note's cause."""
    approval: str = ""
    file: str = ""
    """The name of a file that the call wrote into the conversation's folder."""
    typed: Sequence[Spelling] = field(default=(), repr=False)

    @property
    def body(self) -> bytes:
        stored = {**vars(self), "calls": list(map(tuple, self.calls)), "typed": None}
        return orjson.dumps({key: value for key, value in stored.items() if value})

    @property
    def files(self) -> list[str]:
        return [self.file] if self.file else [name for name, _ in self.attachments]

    @property
    def said(self) -> str:
        """The text that the model is given."""
        files = (f"Attached file {name}:\n{text}" for name, text in self.attachments)
        return "\n\n".join([self.text, *files])


def read_turns(store: Store, id: str, start: int = 0, stop: int = END) -> list[Turn]:
    turns = []
    for body, typed in conversations.read(store, id, range(min(start, END), min(stop, END))):
        stored = orjson.loads(body)
        calls = [ToolCall(*call) for call in stored.pop("calls", ())]
        turns.append(Turn(**stored, calls=calls, typed=typed))
    return turns


def add_turn(store: Store, id: str, turn: Turn) -> None:
    if not conversations.append(store, id, turn.body, turn.typed):
        raise NoSuchConversation("the conversation has been deleted")


def messages_of(turns: Sequence[Turn]) -> Iterator[Message]:
    """Spell the turns for a provider, which wants every call answered before anything else."""
    unanswered: list[str] = []
    waiting: list[Message] = []
    for turn in (*turns, None):
        if turn is None or turn.role in ("user", "assistant"):
            yield from (Message("tool", INTERRUPTED, call_id=id, failed=True) for id in unanswered)
            yield from waiting
            unanswered, waiting = [], []
        if turn is None:
            return
        if turn.role == "user":
            yield Message("user", turn.said)
        elif turn.role == "assistant":
            unanswered = [call.id for call in turn.calls]
            yield Message("assistant", turn.text, turn.calls)
        elif turn.role == "tool" and turn.call_id in unanswered:
            unanswered.remove(turn.call_id)
            yield Message("tool", turn.text, call_id=turn.call_id, failed=turn.state == "failed")
        elif turn.role == "outcome":
            waiting.append(Message("user", turn.text))
