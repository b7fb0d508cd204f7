"""The one middleware: an agent's state holds tokens, and its models and tools pass the gate."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from anyio import CapacityLimiter, from_thread, to_thread
from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.messages import SystemMessage

from garim.errors import InputRefused
from garim.formats.providers.chat import appended
from garim.gate.frameworks import Transcript
from garim.integrations.langchain.graphs import (
    refuse_unguarded_checkpoints,
    with_masked_input,
)
from garim.integrations.langchain.messages import masked
from garim.integrations.langchain.models import guarded
from garim.integrations.langchain.sessions import Sessions, session_of
from garim.integrations.langchain.tools import Outcome, ToolCall
from garim.prompt import TOKEN_INSTRUCTION

type Update = dict[str, Any] | None


class GarimMiddleware(AgentMiddleware[Any, Any, Any]):
    """List it last, so that no other middleware stands between it and a model or a tool.

    `session` is a session, or a function that makes one from a run's `context`. `local` names the
    tools that send nothing out: they are given tokens, may return them, and need no approval.
    """

    def __init__(self, session: Sessions, *, local: Iterable[str] = ()) -> None:
        if isinstance(local, str):
            raise InputRefused("local is a list of tool names")
        self._sessions = session
        self._local = frozenset(local)

    def guard[Chat](self, model: Chat) -> Chat:
        """Return a copy of a chat model that masks its input, for use outside the agent's loop."""
        return guarded(model, self._sessions)

    def guard_input[Graph](self, agent: Graph) -> Graph:
        """Return a copy of an agent that masks its input before a checkpoint or a trace has it."""
        return with_masked_input(agent, self._sessions)

    def before_agent(self, state: AgentState[Any], runtime: Any) -> Update:
        """Mask the input before any middleware, such as a summariser, can show it to a model."""
        refuse_unguarded_checkpoints()
        before = state["messages"]
        after = masked(self._transcript(), before)
        changed = [new for old, new in zip(before, after, strict=True) if new is not old]
        return {"messages": changed} if changed else None

    async def abefore_agent(self, state: AgentState[Any], runtime: Any) -> Update:
        return await to_thread.run_sync(self.before_agent, state, runtime)

    before_model = before_agent
    abefore_model = abefore_agent

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._checked(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await to_thread.run_sync(self._checked, request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]
    ) -> Outcome:
        return ToolCall(session_of(self._sessions), request, handler, self._local).outcome()

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        async def run(final: ToolCallRequest) -> Outcome:
            return await handler(final)

        # The thread waits for the tool, which may need threads itself, so it takes no shared slot.
        return await to_thread.run_sync(
            self.wrap_tool_call,
            request,
            lambda final: from_thread.run(run, final),
            limiter=CapacityLimiter(1),
        )

    def _transcript(self) -> Transcript:
        return Transcript(session_of(self._sessions).caller)

    def _checked(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        """Mask here as well as in the model, which a later middleware may swap for another."""
        system = request.system_message or SystemMessage("")
        system = system.model_copy(update={"content": appended(system.content, TOKEN_INSTRUCTION)})
        transcript = self._transcript()
        (system,) = masked(transcript, [system])
        messages = masked(transcript, request.messages)
        model = self.guard(request.model)
        return request.override(model=model, system_message=system, messages=messages)
