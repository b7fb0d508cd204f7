"""A conversation as one person may read it: the owner's vault, with the reader's rights."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass, replace

from garim.errors import AccessDenied, FileRefused, InputRefused
from garim.gate.caller import Caller
from garim.gate.conversations.held import settle, withdraw
from garim.gate.conversations.turns import END, NoSuchConversation, Turn, read_turns
from garim.gate.exit import Exit, Restores
from garim.gate.files.held import HeldFile, refusals, rewrite_file
from garim.gate.people import find_person
from garim.store import conversations
from garim.store.conversations import Heading
from garim.tokens.edits import edited


def listed(reader: Caller, limit: int) -> tuple[list[Heading], list[Heading]]:
    """Return the reader's own conversations, and those shared with them, newest first."""
    store, id = reader.gate.store, reader.identity.id
    shared = (_shared(reader, each) for each in conversations.shared_with(store, id, limit))
    return conversations.owned_by(store, id, limit), [each.heading for each in shared if each]


@dataclass(frozen=True)
class Reading:
    """`owner` acts in the conversation, from the reader's address."""

    reader: Caller
    owner: Caller
    heading: Heading

    @classmethod
    def open(cls, reader: Caller, id: str) -> Reading:
        store, who = reader.gate.store, reader.identity.id
        heading = conversations.find(store, id) if id.isalnum() else None
        if heading and heading.owner == who:
            return cls(reader, replace(reader, conversation=id), heading)
        if heading and who in conversations.viewers(store, id) and (it := _shared(reader, heading)):
            return it
        raise NoSuchConversation("there is no such conversation of yours, or shared with you")

    @property
    def owned(self) -> bool:
        return self.reader.identity.id == self.heading.owner

    def exit(self, path: str, restores: Restores = "values") -> Exit:
        return Exit(self.owner, path, viewer=self.reader.user, restores=restores)

    def turns(self, start: int = 0, stop: int = END) -> list[Turn]:
        return read_turns(self.owner.gate.store, self.heading.id, start, stop)

    def file(self, number: int) -> HeldFile:
        """Return the file that turn `number` wrote, as the reader may see it."""
        name = next((turn.file for turn in self.turns(number, number + 1)), "")
        if not name:
            raise NoSuchConversation("the conversation has no such file")
        if not (path := self.owner.folder / name).is_file():
            raise FileRefused("the file has expired; ask for it again")
        exit = self.exit("file")
        with refusals():
            released = rewrite_file(exit, name, path.read_bytes())
        exit.commit(files=1)
        return released

    def send_approved(self) -> None:
        self.require_owner()
        if obstacles := settle(self.owner, self.turns()):
            raise obstacles[0]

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
        """Delete its turns and files, and withdraw its held calls. The audit keeps its rows."""
        self.require_owner()
        withdraw(self.owner, self.turns())
        store = self.owner.gate.store
        event = self.owner.event("conversation", "changed", detail={"deleted": True})
        with store.database.write() as transaction:
            conversations.delete(transaction, "id = ?", self.heading.id)
            store.audit.append_within(transaction, event)
        shutil.rmtree(self.owner.folder)

    def require_owner(self) -> None:
        if not self.owned:
            raise AccessDenied("only its owner may do that to a conversation")


def _shared(reader: Caller, heading: Heading) -> Reading | None:
    """Return someone else's conversation, unless they have left. Its title passes the exit."""
    if (owner := find_person(reader.gate, heading.owner)) is None:
        return None
    reading = Reading(reader, replace(reader, user=owner, conversation=heading.id), heading)
    exit = reading.exit("conversation", "nothing")
    if edits := exit.check([heading.title], links=False):
        exit.commit(view="title")
        return replace(reading, heading=heading._replace(title=edited(heading.title, edits[0])))
    return reading
