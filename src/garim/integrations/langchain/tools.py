"""One of an agent's tool calls, through the gate's executor."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeGuard

from langchain.agents.middleware import ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command, interrupt

from garim.errors import ApprovalRequired, GarimError, PolicyError, StoreError, ToolError
from garim.gate.frameworks import Transcript
from garim.gate.session import Session
from garim.gate.tools import Outside
from garim.integrations.langchain.messages import masked, sealed
from garim.integrations.langchain.sql import SqlTool

type Outcome = ToolMessage | Command[Any]


class ToolCall:
    """`handler` runs the tool. It is called only once the gate has let the arguments out."""

    def __init__(
        self,
        session: Session,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], Any],
        local: Collection[str],
    ) -> None:
        self._session = session
        self._transcript = Transcript(session.caller)
        self._request = request
        self._call = request.tool_call
        self._handler = handler
        self._is_local = self._call["name"] in local
        self._outcome: Any = None
        self._signal: GraphBubbleUp | None = None

    def outcome(self) -> Outcome:
        """Return the masked result, or interrupt the graph for as long as the call is held."""
        while True:
            try:
                return self._attempt()
            except ApprovalRequired as held:
                id = held.id
            # The value that resumes the graph is no approval: the gate is asked again.
            link = self._session.tools.approvals.link(id)
            name, arguments = self._call["name"], self._call["args"]
            interrupt({"approval": id, "tool": name, "arguments": arguments, "link": link})

    def _attempt(self) -> Outcome:
        if isinstance(self._request.tool, SqlTool):
            answer: ToolMessage = self._handler(self._request)
            return sealed(self._transcript, answer)
        outside = Outside(self._call["name"], self._run, outbound=not self._is_local)
        try:
            text = self._session.tools.call(outside, self._call["args"], key=self._key()).text
            status = "success"
        except ApprovalRequired, PolicyError, StoreError:
            raise
        except GarimError as refusal:
            text, status = str(refusal), "error"
        if self._signal:
            raise self._signal
        own = self._own_message()
        message = ToolMessage(
            text,
            tool_call_id=self._call["id"],
            name=self._call["name"],
            status=status,
            artifact=own.artifact if own else None,
        )
        message = sealed(self._transcript, message)
        return self._with(self._outcome, message) if self._outcome else message

    def _run(self, arguments: dict[str, Any]) -> object:
        try:
            self._outcome = self._handler(
                self._request.override(tool_call={**self._call, "args": arguments})
            )
        except GraphBubbleUp as signal:  # The tool interrupts the graph, or hands over.
            self._signal = signal
            return ""
        own = self._own_message()
        text = _text_of(own) if own else ""
        if own and own.status == "error":
            raise ToolError(text)
        return self._session.mask(text) if self._is_local else text

    def _key(self) -> str:
        """Some providers number each reply's calls from zero, so the reply's id is part of it."""
        state, id = self._request.state, self._call["id"]
        history = state.get("messages", ()) if isinstance(state, dict) else ()
        replies = (message for message in reversed(history) if isinstance(message, AIMessage))
        reply = next((m.id for m in replies if any(c["id"] == id for c in m.tool_calls)), "")
        return f"{reply} {id}"

    def _own_message(self) -> ToolMessage | None:
        parts = self._outcome if isinstance(self._outcome, list) else [self._outcome]
        messages = (m for part in parts for m in _messages_in(part) or [part])
        return next(filter(self._is_own, messages), None)

    def _is_own(self, message: object) -> TypeGuard[ToolMessage]:
        return isinstance(message, ToolMessage) and message.tool_call_id == self._call["id"]

    def _with(self, outcome: Any, message: ToolMessage) -> Any:
        """Return what the tool gave, with `message` for its own and any other message masked."""
        if isinstance(outcome, list):
            return [self._with(part, message) for part in outcome]
        if not isinstance(outcome, Command):
            return message
        if not (added := _messages_in(outcome)):
            return outcome
        checked = masked(self._transcript, (message if self._is_own(m) else m for m in added))
        return replace(outcome, update={**(outcome.update or {}), "messages": checked})


def _messages_in(outcome: object) -> list[BaseMessage]:
    update = outcome.update if isinstance(outcome, Command) else None
    return convert_to_messages(update.get("messages", ())) if isinstance(update, dict) else []


def _text_of(message: ToolMessage) -> str:
    return "\n".join(
        block["text"] if block["type"] == "text" else "(content that is not text was withheld)"
        for block in message.content_blocks
    )
