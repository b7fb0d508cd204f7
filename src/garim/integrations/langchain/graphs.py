"""A graph that masks its input first. LangGraph records the input before any middleware runs."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, suppress
from dataclasses import is_dataclass, replace
from typing import Any, cast

from anyio import to_thread
from langchain_core.messages import convert_to_messages
from langgraph.config import get_config
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.pregel import Pregel
from langgraph.runtime import get_runtime
from langgraph.types import Command, StateUpdate
from pydantic import BaseModel

from garim.errors import InputRefused
from garim.gate.frameworks import Transcript
from garim.integrations.langchain.messages import masked
from garim.integrations.langchain.sessions import Sessions, session_for

_GUARDED = "__garim_guards_the_input"


def with_masked_input[Graph](graph: Graph, sessions: Sessions) -> Graph:
    """Return a copy. LangGraph's own copies keep the class alone, so that holds `sessions`."""
    if not isinstance(graph, Pregel):
        raise InputRefused(f"expected an agent or a compiled graph, not {type(graph).__name__}")
    copy, plain = graph.with_config(configurable={_GUARDED: True}), type(graph)
    bases = (plain,) if isinstance(graph, _Guard) else (_Guard, plain)
    guarded = type(plain.__name__, bases, {"_sessions": staticmethod(lambda: sessions)})
    return cast(Graph, guarded(**vars(copy)))


def refuse_unguarded_checkpoints() -> None:
    """Stop every run of an agent whose checkpointer would be given raw text."""
    settings = get_config().get("configurable", {})
    if settings.get(CONFIG_KEY_CHECKPOINTER) and not settings.get(_GUARDED):
        raise InputRefused(
            "LangGraph saves a run's input before any middleware can mask it; with a "
            "checkpointer, run middleware.guard_input(agent) in place of the agent"
        )


class _Guard:
    """Overrides each way into a graph. `invoke`, `batch` and the event streams use `stream`."""

    _sessions: Any
    context_schema: Any

    @property
    def _unguarded(self) -> Any:
        return super()

    def stream(self, input: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
        given = self._masked(input, kwargs.get("context"))
        yield from self._unguarded.stream(given, *args, **kwargs)

    async def astream(self, input: Any, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        given = await to_thread.run_sync(self._masked, input, kwargs.get("context"))
        async with aclosing(self._unguarded.astream(given, *args, **kwargs)) as events:
            async for event in events:
                yield event

    def bulk_update_state(self, config: Any, supersteps: Any) -> Any:
        return self._unguarded.bulk_update_state(config, self._masked_steps(supersteps))

    async def abulk_update_state(self, config: Any, supersteps: Any) -> Any:
        steps = await to_thread.run_sync(self._masked_steps, supersteps)
        return await self._unguarded.abulk_update_state(config, steps)

    def _masked_steps(self, supersteps: Any) -> list[list[Any]]:
        updates = (values for step in supersteps for values, *_ in step)
        if callable(self._sessions()) and any("messages" in (each or ()) for each in updates):
            raise InputRefused(
                "update_state has no context to tell the user by; add messages with "
                "invoke(Command(update=...), config, context=...)"
            )
        return [
            [StateUpdate(self._masked(values, None), *rest) for values, *rest in step]
            for step in supersteps
        ]

    def _masked(self, given: Any, context: Any) -> Any:
        if isinstance(given, Command):
            return replace(given, update=self._masked(given.update, context))
        if given is None or (isinstance(given, dict) and not given.get("messages")):
            return given
        if not isinstance(given, dict):
            raise InputRefused('give the input or the update as a dict: {"messages": ...}')
        said = given["messages"]
        messages = convert_to_messages(said if isinstance(said, list) else [said])
        transcript = Transcript(session_for(self._sessions(), self._typed(context)).caller)
        return {**given, "messages": masked(transcript, messages)}

    def _typed(self, context: Any) -> Any:
        """Return the context as the run will have it."""
        if context is None:
            with suppress(RuntimeError, AttributeError):  # A graph inside a run has that run's.
                return get_runtime().context
        schema = self.context_schema
        built = is_dataclass(schema) or (isinstance(schema, type) and issubclass(schema, BaseModel))
        return schema(**context) if built and isinstance(context, dict) else context
