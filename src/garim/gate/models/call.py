"""One call to a model, from the client's request to the provider's reply. Everything may block."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Self

import orjson

from garim.errors import AccessDenied, GarimError, InputRefused, StoreError
from garim.formats.json_values import Json
from garim.formats.providers import responses
from garim.formats.providers.citations import Documents
from garim.formats.providers.endpoints import (
    CONVERSATIONS,
    RESPONSES,
    Endpoint,
    error_body,
    is_slow,
    last_typed,
    turns,
    wants_json,
)
from garim.formats.providers.events import MISSHAPEN, ProviderError, json_object
from garim.formats.providers.places import Value
from garim.formats.providers.shapes import Found
from garim.gate.caller import Caller
from garim.gate.models.exits import ReplyExit
from garim.gate.models.memory import Memory, stored
from garim.gate.models.reply import Reply
from garim.gate.models.request import PATH, RequestEntrance
from garim.gate.models.steps import Steps
from garim.gate.models.texts import checked
from garim.gate.names_log import note_typed
from garim.policy.models import Model, Route, is_model_name, route
from garim.prompt import TOKEN_INSTRUCTION

_LONGEST_ERROR = 4000


class ModelCall:
    """Made by `sending` or `fetching`, which commit the audit row before they return."""

    def __init__(self, caller: Caller, endpoint: Endpoint, chosen: Route) -> None:
        self.caller = caller
        self.endpoint = endpoint
        self.route = chosen
        self.memory = Memory(caller, chosen)
        self.reply = Reply(caller, self.memory, model=chosen.name)
        self.body: bytes | None = None
        """What to send."""
        self.slow = False
        """Whether the provider may be silent for long."""
        self.keeps = False
        """Whether the provider is to keep the reply under its id."""
        self._documents = Documents()

    @classmethod
    def sending(cls, caller: Caller, endpoint: Endpoint, request: Json) -> Steps[Self]:
        """Mask `request`, in place."""
        with refusal_audited(caller, PATH):
            chosen = _route(caller, endpoint, request)
            call = cls(caller, endpoint, chosen)
            call.reply.json = wants_json(request)
            found = call.found()
            history, others = turns(endpoint, request, found)
            for earlier in stored(caller, found.stored_ids):
                call.memory.continues(earlier)
            detail: dict[str, object] = {"model": chosen.name, "endpoint": endpoint.path}
            if found.used:
                detail["unchecked"] = sorted(found.used)
            yield None
            yield from RequestEntrance(caller, chosen, call.memory).mask(history, others, **detail)
            found.documents.to_model()
            note_typed(caller, last_typed(endpoint, request))
            if endpoint.instruct and caller.policy.proxy.instruction:
                endpoint.instruct(request, TOKEN_INSTRUCTION)
            yield from call._settle_storage(request)
            call.body, call.slow = _written(request), is_slow(endpoint, request)
            return call

    @classmethod
    def fetching(cls, caller: Caller, endpoint: Endpoint, id: str) -> Self:
        """Read, cancel or delete what the provider keeps for this user."""
        with refusal_audited(caller, PATH):
            (earlier,) = stored(caller, [(id, True)])
            chosen = route(caller.policy.models, caller.identity.may_use, earlier.entry, "openai")
            call = cls(caller, endpoint, chosen)
            call.memory.continues(earlier)
            call.keeps = call.slow = True
            caller.record(PATH, "read", model=chosen.name, endpoint=endpoint.path)
            return call

    def found(self) -> Found:
        return Found(self.route.model.allow, self.route.name, self._documents)

    def release(self, body: bytes) -> Steps[bytes]:
        """Return a whole reply as the user may have it."""
        if (reply := json_object(body)) is None:
            raise ProviderError("the model's provider did not answer in JSON; check its base_url")
        if reply.get("error") and "id" not in reply:
            return _written(self.error(502, body))
        with refusal_audited(self.caller, "model_reply"):
            self.received(reply)
            found = self.found()
            try:
                self.endpoint.reply([reply], 0, found)
            except MISSHAPEN:
                raise ProviderError("the provider's reply has an unknown shape") from None
            self.reply.fill(found)
            yield from self.reply.commit(at_least_one_row=bool(found))
            return _written(reply)

    def received(self, reply: Json) -> None:
        """Take note of a reply as the provider wrote it, before any of it is checked."""
        self.reply.json = self.reply.json or wants_json(reply)
        responses.uninstruct(reply, TOKEN_INSTRUCTION)
        if self.keeps:
            for id in responses.ids(reply):
                self.memory.bind(id)

    def error(self, status: int, body: bytes) -> Json:
        """Return a provider's error with no personal value, since errors end up in logs."""
        if key := os.environ.get(self.route.model.api_key_env or "", "").strip():
            body = body.replace(key.encode(), b"***") if len(key) > 7 else body
        error = json_object(body)
        as_text = error is None or not isinstance(error.get("error"), dict)
        place = Value([[body.decode(errors="replace")] if as_text else error], 0, "data")
        exit = ReplyExit(self.caller, "nothing", restore=(), answer=False)
        (said,) = checked(exit, [place], [place.text])
        exit.commit(model=self.route.name, status=status)
        result: Json = orjson.loads(said)
        if as_text:
            result = error_body(self.endpoint.api, status, orjson.loads(said)[0][:_LONGEST_ERROR])
        if status == 404 and self.route.provider_name == self.route.name:
            result["error"]["message"] = (
                f"{result['error'].get('message')} (Garim: if the provider has another name for "
                f"this model, set model: under models.{self.route.name})"
            )
        return result

    def _settle_storage(self, request: Json) -> Steps[None]:
        if self.endpoint is RESPONSES:
            implied = bool(request.get("conversation") or request.get("background"))
            if request.get("store") is None:
                request["store"] = implied
            self.keeps = bool(request["store"])
            if conversation := request.get("conversation"):
                self.memory.bind(responses.id_of(conversation))
                yield from self.memory.save()
        self.keeps = self.keeps or self.endpoint is CONVERSATIONS


@contextmanager
def refusal_audited(caller: Caller, path: str) -> Iterator[None]:
    try:
        yield
    except StoreError, ProviderError:
        raise
    except GarimError as error:
        with suppress(StoreError):  # The refusal stands either way, and says more.
            caller.record(path, "refused", error=type(error).__name__)
        raise


def _route(caller: Caller, endpoint: Endpoint, request: Json) -> Route:
    """Find the model, and put the provider's name for it in the request."""
    models, may_use = caller.policy.models, caller.identity.may_use
    if endpoint is CONVERSATIONS:
        usable = (n for n, m in models.items() if m.api == "openai" and may_use(m.roles))
        asked = request.pop("model", None) or next(usable, "")
        return route(models, may_use, str(asked), endpoint.api)
    asked = request.get("model")
    if not isinstance(asked, str) or not (_spelled_out(models, asked) or _is_clean(caller, asked)):
        raise InputRefused("model must be the name of a model")
    if any(request.get(key) for key in ("models", "fallbacks")):
        raise AccessDenied("a request names one model; fallbacks would go round the policy")
    chosen = route(models, may_use, asked, endpoint.api)
    request["model"] = chosen.provider_name
    return chosen


def _spelled_out(models: Mapping[str, Model], name: str) -> bool:
    return any(name in (entry, model.model) for entry, model in models.items())


def _is_clean(caller: Caller, name: str) -> bool:
    """The name goes to the provider unmasked. A long id in it may look like a secret."""
    screens = caller.gate.screens
    return is_model_name(name) and not screens.scanner(screens.kinds - {"secret"}).scan(name)


def _written(value: Json) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        raise InputRefused("the JSON is nested too deeply") from None
