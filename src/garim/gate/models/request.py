"""A request through the entrance. A turn that the provider has seen is replayed as it was."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from garim.formats.providers.endpoints import Turn
from garim.formats.providers.places import InlineFile, Place
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.files import rewrite_file
from garim.gate.models.history import replayed
from garim.gate.models.junctions import rejoined
from garim.gate.models.memory import Memory
from garim.gate.models.steps import Steps
from garim.gate.models.texts import entered
from garim.policy.models import Route
from garim.tokens.syntax import Token

PATH = "model_request"


class _FileEntrance(Entrance):
    """Tells which tokens a file was given, since they cannot be read off its bytes."""

    def __init__(self, caller: Caller, route: Route) -> None:
        super().__init__(caller, PATH, exempt=route.model.exempt)
        self.given: list[str] = []

    def issue(
        self, values: Mapping[str, Iterable[str]], from_database: bool = False
    ) -> dict[str, dict[str, str]]:
        issued = super().issue(values, from_database)
        self.given += (token for tokens in issued.values() for token in tokens.values())
        return issued


class RequestEntrance:
    """Masks every place of one request, and commits."""

    def __init__(self, caller: Caller, route: Route, memory: Memory) -> None:
        self._caller = caller
        self._route = route
        self._memory = memory
        self._syntax = caller.gate.screens.syntax
        self._texts: dict[Place, str] = {}
        """The text of each new place, on its way to being masked."""
        self._tokens: dict[Place, list[Token]] = {}
        """The tokens whose values each new place held."""

    def mask(self, turns: Sequence[Turn], others: Sequence[Place], **detail: object) -> Steps[None]:
        keys = self._memory.turn_keys(turn.places for turn in turns)
        seen = replayed(self._caller, self._memory, keys)
        new = {}
        for key, turn in zip(keys, turns, strict=True):
            if key in seen:
                for index, text in seen[key]:
                    turn.places[index].put(text)
            else:
                new[key] = turn
        places = [*(place for turn in new.values() for place in turn.places), *others]
        self._texts = {place: place.text for place in places}
        genuine = self._unrestore([p for turn in new.values() for p in turn.places[: turn.spoken]])
        for place in places:
            if isinstance(place, InlineFile):
                self._mask_file(place)
        entrance = Entrance(self._caller, PATH, typed=True, exempt=self._route.model.exempt)
        unread = [place for place in places if place.use != "file" and place not in genuine]
        self._rejoin(unread, entrance)
        yield from self._mask_texts(unread, entrance)
        for place, text in self._texts.items():
            place.put(text)
        for key, turn in new.items():
            self._note(key, turn.places)
        yield from self._memory.save()
        entrance.commit(**detail, **({"replayed_turns": len(seen)} if seen else {}))

    def _unrestore(self, spoken: Sequence[Place]) -> set[Place]:
        """Put back what the model wrote. Return the signed texts that are the provider's own."""
        keys = [self._memory.reply_key(place.use, place.text) for place in spoken]
        originals = self._memory.recall(keys)
        genuine = set()
        for place, key in zip(spoken, keys, strict=True):
            if key in originals:
                self._texts[place], tokens = originals[key]
                self._tokens[place] = [Token(*token) for token in tokens]
                self._memory.adopt(tokens)
                if place.use == "signed":
                    genuine.add(place)
        return genuine

    def _mask_file(self, place: InlineFile) -> None:
        entrance = _FileEntrance(self._caller, self._route)
        name, data, blanked = rewrite_file(entrance, *place.unpacked())
        entrance.commit(model=self._route.name, inline_file=True, pictures_blanked=blanked)
        self._texts[place] = place.packed(name, data)
        self._tokens[place] = list(filter(None, map(self._syntax.read, entrance.given)))

    def _mask_texts(self, places: Sequence[Place], entrance: Entrance) -> Steps[None]:
        for signed, keeps in ((False, entrance.keeps), (True, lambda _: True)):
            if batch := [place for place in places if (place.use == "signed") == signed]:
                entrance.keeps = keeps
                texts = [self._texts[place] for place in batch]
                masked = yield from entered(entrance, batch, texts)
                for place, before, after in zip(batch, texts, masked, strict=True):
                    if after != before:
                        self._texts[place] = after
                        self._tokens.setdefault(place, []).extend(self._added(before, after))

    def _rejoin(self, places: Sequence[Place], entrance: Entrance) -> None:
        messages: list[list[Place]] = []
        for place in places:
            if place.continues:
                messages[-1].append(place)
            elif place.key == "text" and place.use == "text":
                messages.append([place])
        for parts in messages:
            if len(parts) > 1:
                texts = rejoined(
                    [self._texts[part] for part in parts], entrance.finder(entrance.kinds)
                )
                self._texts.update(zip(parts, texts, strict=True))

    def _added(self, before: str, after: str) -> Iterable[Token]:
        """Return the tokens that masking put in. One that the client wrote gives no right."""
        had, has = ([m.token for m in self._syntax.find(text)] for text in (before, after))
        return Counter(has) - Counter(had) if had else has

    def _note(self, key: str, places: Sequence[Place]) -> None:
        changed = [(i, self._texts[p]) for i, p in enumerate(places) if self._texts[p] != p.text]
        self._memory.note(key, changed, (t for p in places for t in self._tokens.get(p, ())))
