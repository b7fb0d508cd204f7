"""A chat model that masks whatever it is given, at the last step before its provider."""

from collections.abc import AsyncIterator, Iterator, Sequence
from functools import cache
from typing import Any, cast

from anyio import to_thread
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables import RunnableBinding

from garim.errors import InputRefused
from garim.gate.frameworks import UNLISTED, Target, Transcript
from garim.integrations.langchain.messages import Editing, masked, sealed
from garim.integrations.langchain.options import masked_options
from garim.integrations.langchain.sessions import Sessions, session_of

_SESSIONS = "_garim_sessions"


def guarded[Chat](model: Chat, sessions: Sessions) -> Chat:
    """Return a guarded copy. It is of the model's own class, which LangChain often asks about."""
    if isinstance(model, RunnableBinding):
        return cast(Chat, model.model_copy(update={"bound": guarded(model.bound, sessions)}))
    if not isinstance(model, BaseChatModel):
        raise InputRefused(
            f"expected one chat model, not {type(model).__name__}; name the model, and for "
            "fallbacks use ModelFallbackMiddleware"
        )
    copy = model.model_copy()
    if not isinstance(copy, _Guard):
        object.__setattr__(copy, "__class__", _guarded_class(type(model)))
    private = {**(copy.__pydantic_private__ or {}), _SESSIONS: sessions}
    object.__setattr__(copy, "__pydantic_private__", private)
    return cast(Chat, copy)


class _Call:
    """One call: its messages and options as the model may have them. Making one may block."""

    def __init__(
        self, model: Any, batch: Sequence[Sequence[BaseMessage]], options: dict[str, Any]
    ) -> None:
        if (sessions := (model.__pydantic_private__ or {}).get(_SESSIONS)) is None:
            raise InputRefused(
                "a guarded model was made anew, as configurable_fields does, and lost its "
                "session; guard each model that you configure, or use bind"
            )
        caller = session_of(sessions).caller
        self._transcript = transcript = Transcript(caller)
        self._route = transcript.route(_target(model, options))
        self.options, used = masked_options(transcript, options, self._route)
        editings = [Editing(transcript, masked(transcript, each), self._route) for each in batch]
        used = used.union(*(editing.places.used for editing in editings))
        detail: dict[str, object] = {"unchecked": sorted(used)} if used else {}
        name = type(model).__name__ if self._route is UNLISTED else self._route.name
        caller.record("model_request", "ran", model=name, **detail)
        if self._route.model.exempt:
            transcript.show([place for each in editings for place in each.places], self._route)
        self.batch = [editing.messages() for editing in editings]

    def keep(self, result: LLMResult) -> LLMResult:
        """Seal the replies, so that they go back to the model as it wrote them."""
        for generation in (each for choices in result.generations for each in choices):
            if isinstance(generation, ChatGeneration):
                message = generation.message
                if shown := self._route.model.exempt:
                    editing = Editing(self._transcript, [message], self._route)
                    self._transcript.take_back(editing.places, shown)
                    (message,) = editing.messages()
                generation.message = sealed(self._transcript, message)
                generation.text = message.text
        return result


class _Guard:
    """Overrides each way into a chat model. `invoke` and `batch` come in by `generate`."""

    __slots__ = ()

    @property
    def _unguarded(self) -> Any:
        return super()

    def generate(self, messages: Any, *args: Any, **kwargs: Any) -> LLMResult:
        call = _Call(self, messages, kwargs)
        return call.keep(self._unguarded.generate(call.batch, *args, **call.options))

    async def agenerate(self, messages: Any, *args: Any, **kwargs: Any) -> LLMResult:
        call = await to_thread.run_sync(_Call, self, messages, kwargs)
        result = await self._unguarded.agenerate(call.batch, *args, **call.options)
        return await to_thread.run_sync(call.keep, result)

    def stream(self, input: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
        call = self._call_with(input, kwargs)
        yield from self._unguarded.stream(call.batch[0], *args, **call.options)

    async def astream(self, input: Any, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        call = await to_thread.run_sync(self._call_with, input, kwargs)
        async for chunk in self._unguarded.astream(call.batch[0], *args, **call.options):
            yield chunk

    def stream_events(self, input: Any, *args: Any, **kwargs: Any) -> Any:
        call = self._call_with(input, kwargs)
        return self._unguarded.stream_events(call.batch[0], *args, **call.options)

    def astream_events(self, input: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("version") != "v3":  # The earlier versions come in by `astream`.
            return self._unguarded.astream_events(input, *args, **kwargs)

        async def started() -> Any:
            call = await to_thread.run_sync(self._call_with, input, kwargs)
            return await self._unguarded.astream_events(call.batch[0], *args, **call.options)

        return started()

    def _call_with(self, input: Any, options: dict[str, Any]) -> _Call:
        return _Call(self, [self._unguarded._convert_input(input).to_messages()], options)


@cache
def _guarded_class(plain: type) -> type:
    return type(plain.__name__, (_Guard, plain), {"__module__": plain.__module__})


def _target(model: Any, options: dict[str, Any]) -> Target:
    client = getattr(model, "root_client", model)
    address = getattr(client, "base_url", None) or getattr(model, "anthropic_api_url", None)
    name = options.get("model") or getattr(model, "model_name", None) or getattr(model, "model", "")
    return Target(str(address) if address else None, str(name))
