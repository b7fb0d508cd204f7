"""Messages that an agent framework keeps and sends. They hold tokens for as long as it has them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from garim.formats.providers.places import Place
from garim.formats.providers.shapes import Found
from garim.gate.caller import Caller
from garim.gate.exit import Exit
from garim.gate.models.call import refusal_audited
from garim.gate.models.memory import Memory
from garim.gate.models.request import PATH, RequestEntrance
from garim.gate.models.steps import alone
from garim.gate.models.texts import checked
from garim.gate.names_log import note_typed
from garim.gate.tools.screening.results import masked_listing
from garim.policy.models import Model, Route, UnknownModel, route

UNLISTED = Route("NAME", Model(), "")
"""A model that the policy does not have: no exemption, and nothing that cannot be checked."""


class Target(NamedTuple):
    """The model that a framework is about to call, as far as its client says."""

    address: str | None
    name: str


class Transcript:
    """Edits places in place. Each method that does so commits before it returns."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        detects = caller.gate.screens.fingerprint
        self._context = (caller.identity.id, caller.conversation or "", detects)

    def seal(self, message: object) -> str:
        """A keyed digest that marks a message as masked, for this conversation and policy."""
        text = orjson.dumps(message, default=str, option=orjson.OPT_SORT_KEYS).decode()
        return self._caller.gate.store.digest("transcript", *self._context, text).hex()

    def route(self, target: Target) -> Route:
        """Find the policy's entry by where the call really goes. Refuse one that is closed."""
        models, may_use = self._caller.policy.models, self._caller.identity.may_use
        there = {name: m for name, m in models.items() if _is_at(m, target.address)}
        with refusal_audited(self._caller, PATH):
            with suppress(UnknownModel):
                chosen = route(there, may_use, target.name)
                if chosen.provider_name == target.name:
                    return chosen
            if not all(may_use(model.roles) for model in there.values()):
                raise UnknownModel("no model of that name is open to you at that address")
        return UNLISTED

    def places(self, walk: Callable[[Found], object], chosen: Route | None) -> Found:
        """Refuse what the model may not be sent; with none chosen yet, what no model may."""
        models = [chosen.model] if chosen else self._caller.policy.models.values()
        allowed = {word for model in models for word in model.allow}
        found = Found(allowed, (chosen or UNLISTED).name)
        with refusal_audited(self._caller, PATH):
            walk(found)
        return found

    def mask(self, places: Sequence[Place], **detail: object) -> None:
        """Mask every kind, whichever model is next: a later one may have no exemption."""
        self._mask(places, UNLISTED, detail)

    def described(self, schemas: list[Any]) -> list[Any]:
        """Return masked copies of tools' and replies' schemas, sparing their ordinary words."""
        return masked_listing(self._caller, schemas)

    def typed(self, masked_text: str) -> None:
        note_typed(self._caller, masked_text)

    def show(self, places: Sequence[Place], chosen: Route) -> None:
        """Restore the kinds that the model is exempt from, as far as the user may see them."""
        exit = Exit(self._caller, PATH, restore=chosen.model.exempt)
        readable = [place for place in places if place.use != "file"]
        texts = checked(exit, readable, [place.text for place in readable])
        exit.commit(model=chosen.name, exempt=sorted(chosen.model.exempt))
        for place, text in zip(readable, texts, strict=True):
            place.put(text)

    def take_back(self, places: Sequence[Place], shown: Collection[str]) -> None:
        """Mask the kinds that a model was `shown` in its reply, and leave its tokens as written."""
        others = tuple(self._caller.gate.screens.kinds.difference(shown))
        for place in places:
            place.use = place.use if place.use == "file" else "signed"
        self._mask(places, UNLISTED._replace(model=Model.model_construct(exempt=others)), {})

    def _mask(self, places: Sequence[Place], chosen: Route, detail: Mapping[str, Any]) -> None:
        with refusal_audited(self._caller, PATH):
            memory = Memory(self._caller, chosen)
            alone(RequestEntrance(self._caller, chosen, memory).mask([], places, **detail))


def _is_at(model: Model, address: str | None) -> bool:
    if address is None:
        return False
    return model.model_copy(update={"base_url": address}).url("") == model.url("")
