"""What one caller's earlier requests and replies left behind, so that history is never redone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import orjson

from garim.errors import AccessDenied, InputRefused
from garim.formats.providers.places import Place
from garim.gate.caller import Caller
from garim.gate.models.steps import Shared, Steps
from garim.policy.models import Route
from garim.store import replay
from garim.store.store import Store
from garim.tokens.numbers import Run
from garim.tokens.syntax import Token


class Stored(NamedTuple):
    """Something that a provider keeps, and the tokens that its chain was issued."""

    entry: str
    audience: str
    conversation: str | None
    runs: Sequence[Run]


class UnknownId(AccessDenied):
    """The provider may hold something under the id, but not for this user."""

    def __init__(self) -> None:
        super().__init__(
            "that id is not one of your stored responses or conversations; to continue from a "
            "response, create it through this proxy with store: true"
        )


class Memory:
    """Keys are keyed digests of text, so only someone who holds a text can recall by it."""

    def __init__(self, caller: Caller, route: Route) -> None:
        self._caller = caller
        self._route = route
        self._store = caller.gate.store
        self._owner = caller.identity.id
        self._scope = (self._owner, caller.conversation or "")
        self._audience = repr((route.model.server, sorted(route.model.exempt)))
        self._unsaved: dict[str, object] = {}

    def turn_keys(self, turns: Iterable[Sequence[Place]]) -> list[str]:
        """A change to what the policy detects gives new keys, so it reaches old turns at once."""
        detects = self._caller.gate.screens.fingerprint
        secret = self._store.digest("turn", *self._scope, self._audience, detects)
        keys: dict[str, None] = {}
        for places in turns:
            texts = orjson.dumps([place.text for place in places])
            key = blake2b(texts, digest_size=18, key=secret).hexdigest()
            if key in keys:  # The same words again are another turn, perhaps masked otherwise.
                key += f"-{len(keys)}"
            keys[key] = None
        return list(keys)

    def reply_key(self, use: str, text: str) -> str:
        """Signed text goes back unchecked, so only to a model that may see the same."""
        if use == "arguments":
            return replay.key_of(self._store, use, *self._scope, _canonical(text))
        audience = self._audience if use == "signed" else ""
        return replay.key_of(self._store, "reply", *self._scope, audience, text)

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        return {key: found.value for key, found in replay.recall(self._store, keys).items()}

    def note(self, key: str, text: object, tokens: Iterable[Token]) -> None:
        self._unsaved[key] = (text, [tuple(token) for token in set(tokens)])

    def adopt(self, tokens: Iterable[Sequence[Any]]) -> None:
        """Count tokens as issued in this request, which holds their values."""
        if self._caller.conversation is None:
            self._caller.scope.adopt(runs_of(tokens))

    def bind(self, id: object) -> None:
        """Note that what the provider keeps under `id` is this user's."""
        caller, route = self._caller, self._route
        runs = [] if caller.conversation else sorted(set(map(tuple, caller.scope.runs)))
        bound = (route.name, self._audience, caller.conversation, runs)
        self._unsaved[_id_key(caller, id)] = bound

    def continues(self, earlier: Stored) -> None:
        """Join a stored chain, whose text the provider puts before this request's."""
        if earlier.audience != self._audience:
            raise InputRefused(
                f'that id was stored by model "{earlier.entry}"; continue with the same model'
            )
        if earlier.conversation != self._caller.conversation:
            raise InputRefused("that id was stored under another X-Garim-Conversation, or none")
        self._caller.scope.adopt(Run(*run) for run in earlier.runs)

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved)

    def save(self) -> Steps[None]:
        if unsaved := self._unsaved:
            self._unsaved = {}
            yield Shared(_remember, [(self._store, self._owner, unsaved)])


def _remember(notes: list[tuple[Store, str, dict[str, object]]]) -> None:
    by_owner: dict[tuple[Store, str], dict[str, object]] = defaultdict(dict)
    for store, owner, values in notes:
        by_owner[store, owner] |= values
    for (store, owner), values in by_owner.items():
        replay.remember(store, owner, values)


def stored(caller: Caller, ids: Sequence[tuple[str, bool]]) -> list[Stored]:
    """Look ids up. Another user's is refused, and so is an unknown one that must be known."""
    keys = {_id_key(caller, id) for id, _ in ids}
    found = replay.recall(caller.gate.store, list(keys))
    missing = any(known and _id_key(caller, id) not in found for id, known in ids)
    if missing or any(owner != caller.identity.id for owner, _ in found.values()):
        raise UnknownId
    return [Stored(*found[_id_key(caller, id)].value) for id, known in ids if known]


def runs_of(tokens: Iterable[Sequence[Any]]) -> list[Run]:
    return sorted({Run(kind, number, number) for kind, number in tokens})


def _id_key(caller: Caller, id: object) -> str:
    return replay.key_of(caller.gate.store, "id", str(id))


def _canonical(arguments: str) -> str | bytes:
    """Clients parse a call's arguments and write them anew."""
    try:
        return orjson.dumps(orjson.loads(arguments), option=orjson.OPT_SORT_KEYS)
    except orjson.JSONDecodeError, orjson.JSONEncodeError:
        return arguments
