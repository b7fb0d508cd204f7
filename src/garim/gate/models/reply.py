"""A reply's places through the exit, whole or in pieces."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from garim.formats.providers.escapes import Unescaper
from garim.formats.providers.places import Piece, Place
from garim.gate.caller import Caller
from garim.gate.models.exits import ReplyExit, Restores, release_arguments
from garim.gate.models.memory import Memory
from garim.gate.models.steps import Steps
from garim.gate.models.texts import checked
from garim.gate.stream import ReleaseStream
from garim.tokens.syntax import Token


@dataclass
class _Channel:
    """One streamed text."""

    exit: ReplyExit
    stream: ReleaseStream
    unescaper: Unescaper | None
    taken: Piece | None = None
    written: list[str] = field(default_factory=list)
    released: list[str] = field(default_factory=list)
    given: list[Token] = field(default_factory=list)

    def take(self, piece: Piece) -> str:
        """Return the piece's text for the stream, once."""
        if piece is self.taken:
            return ""
        self.taken = piece
        self.written.append(piece.text)
        return self.unescaper.feed(piece.text, piece.last) if self.unescaper else piece.text

    def put(self, piece: Piece, text: str) -> None:
        piece.put(text)
        if text:
            self.released.append(text)


class Reply:
    """Fills places with what the user may have. Nothing moves until `commit` has returned."""

    def __init__(self, caller: Caller, memory: Memory, **detail: object) -> None:
        self._caller = caller
        self._memory = memory
        self.json = False
        """Whether the answer's text is JSON."""
        self._detail = detail
        self._exits: dict[Hashable, ReplyExit] = {}
        self._channels: dict[Hashable, _Channel] = {}
        self._released: dict[tuple[str, str, str], str] = {}
        """A stream says most things several times; each is checked and counted once."""
        self._audited = False

    def try_fill(self, places: Sequence[Place]) -> int:
        """Fill places for as long as that takes no I/O, and return how many it did."""
        for done, place in enumerate(places):
            if not isinstance(place, Piece):
                if (text := self._released.get((place.use, place.name, place.text))) is None:
                    return done
                place.put(text)
            elif (
                place.last
                or (channel := self._channels.get(place.channel)) is None
                or (text := channel.stream.try_feed(channel.take(place))) is None
            ):
                return done
            else:
                channel.put(place, text)
        return len(places)

    @property
    def has_spoken(self) -> bool:
        return any(channel.released for channel in self._channels.values())

    def fill(self, places: Sequence[Place]) -> None:
        for place in places:
            if isinstance(place, Piece):
                self._piece(place)
                continue
            if (key := (place.use, place.name, place.text)) not in self._released:
                self._released[key] = self._whole(place)
            place.put(self._released[key])

    def commit(self, at_least_one_row: bool) -> Steps[None]:
        yield from self._memory.save()
        exits = self._exits.values()
        self._audited = self._audited or any(exit.committed for exit in exits)
        for exit in exits:
            if exit.restored or +exit.masked:
                exit.commit()
                self._audited = True
        if at_least_one_row and not self._audited:
            self._exit("text").commit()
            self._audited = True

    def _restores(self, use: str) -> Restores:
        return "nothing" if use == "signed" else "json" if use == "text" and self.json else "values"

    def _exit(self, use: str) -> ReplyExit:
        if (restores := self._restores(use)) not in self._exits:
            self._exits[restores] = ReplyExit(self._caller, restores)
            self._exits[restores].detail |= self._detail
        return self._exits[restores]

    def _whole(self, place: Place) -> str:
        if place.use == "arguments":
            text, exit = release_arguments(self._caller, place)
            exit.detail |= self._detail
            self._exits[place] = exit
        elif place.use == "data":
            exit = self._exit("data")
            (text,) = checked(exit, [place], [place.text])
        else:
            exit, json = self._exit(place.use), self._restores(place.use) == "json"
            (text,) = exit.texts([Unescaper().feed(place.text, last=True) if json else place.text])
        given, exit.given = exit.given, []
        self._note(place.use, place.text, text, given)
        return text

    def _piece(self, piece: Piece) -> None:
        if piece.channel not in self._channels:
            exit = self._exit(piece.use)
            unescaper = Unescaper() if self._restores(piece.use) == "json" else None
            self._channels[piece.channel] = _Channel(exit, ReleaseStream(exit), unescaper)
        channel = self._channels[piece.channel]
        text = channel.take(piece)
        channel.put(piece, channel.stream.close(text) if piece.last else channel.stream.feed(text))
        channel.given += channel.exit.given
        channel.exit.given.clear()
        if piece.last:
            del self._channels[piece.channel]
            written, released = "".join(channel.written), "".join(channel.released)
            self._released[piece.use, "", written] = released
            self._note(piece.use, written, released, channel.given)

    def _note(self, use: str, written: str, released: str, given: list[Token]) -> None:
        """Remember what the model wrote, for when the client sends it back as history."""
        if use == "signed" or (use != "data" and released != written):
            self._memory.note(self._memory.reply_key(use, released), written, given)
