"""The one executor: built-in, Python and connector tools are all called here."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

from garim.errors import ApprovalError, ApprovalRequired, GarimError, PolicyError, ToolError
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.tools import listing
from garim.gate.tools.approvals import holding
from garim.gate.tools.approvals.decisions import Approvals
from garim.gate.tools.connectors import Connected
from garim.gate.tools.running import RUNNING, Running
from garim.gate.tools.screening.arguments import freeze, plain
from garim.gate.tools.screening.frozen import Frozen
from garim.gate.tools.screening.results import Incoming
from garim.gate.tools.tool import Outside, Reply, Tool, ToolInfo, ToolResult, text_block
from garim.policy.tools import ToolRule
from garim.store import approvals as stored
from garim.store.approvals import Held, State

_MOST_NESTED = 16


class Tools:
    """`session.tools`. The message of every error raised here is fit for a model."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller

    @cached_property
    def approvals(self) -> Approvals:
        return Approvals(self.caller)

    def list(self) -> list[ToolInfo]:
        """Return the tools that the caller may use. A connector that is down is left out."""
        return listing.offered(self.caller)

    def call(
        self,
        name: str | Outside,
        arguments: Mapping[str, object] | None = None,
        *,
        key: str | None = None,
    ) -> ToolResult:
        """Call a tool and return its masked result, or raise `ApprovalRequired`.

        The same call, made again after approval, sends what was approved. Made once more it is a
        new request, unless it has a `key`: then it is answered with the stored result.
        """
        caller, outer = self.caller, RUNNING.get()
        tool, rule = listing.find(caller, name)
        given = plain({} if arguments is None else arguments)
        call = f"{tool.name} {json.dumps(given, sort_keys=True)}"
        kept = key is not None
        if outer is not None and not kept:
            key = outer.key_for(call)
        running = Running(caller, f"{key or ''} {call}", outer.answered if outer else [])
        running.depth = outer.depth + 1 if outer else 0
        if running.depth > _MOST_NESTED:
            raise ToolError(f"tools call each other at most {_MOST_NESTED} deep")
        try:
            if rule.needs_approval:
                held = self._held_for(tool, rule, given, running, key is not None)
                if held.state == "approved":
                    self._send_approved(name, held, running)
                    held = self._held(held.id)
                if not kept and held.is_over:
                    running.answered.append(held.id)
                result = holding.answer(caller, held)
            else:
                final = self._released(tool, rule, given)
                result = _delivered(tool, *self._send(tool, rule, running, final))
        except ApprovalRequired:
            running.answered = []
            raise
        finally:
            if outer is None and running.answered:
                stored.retire(caller.gate.store, running.answered)
        if outer:
            outer.results.append(result.text)
        return result

    def reach(self, name: str) -> None:
        """Raise `ConnectorDown` unless the tool's connector, if it has one, answers now."""
        listing.find(self.caller, name, fresh=True)

    def resume(self, id: str, outside: Outside | None = None) -> ToolResult:
        """Send one's own approved call, or return what came of it."""
        caller, approval = self.caller, self.approvals.get(id)
        if (approval.owner, approval.conversation) != (caller.identity.id, caller.conversation):
            raise ApprovalError("a held call is resumed by its caller, in its own conversation")
        if approval.state == "approved":
            if outside and outside.name != approval.tool:
                raise ApprovalError(f"approval {id} is for another tool")
            self._send_approved(outside or approval.tool, self._held(id), Running(caller, id, []))
        held = self._held(id)
        if held.answering and held.is_over and not held.facts["keyed"]:
            stored.retire(caller.gate.store, [id])
        return holding.answer(caller, held)

    async def call_if_ready(self, name: str, arguments: Json | None) -> ToolResult | None:
        """`call`, on the connectors' loop and with no thread, or None if only `call` will do.

        It serves a running connector's tool that takes no approval and no files. Masking and the
        audit block the loop meanwhile, so this is for a loop that serves one person.
        """
        tool = Connected(self.caller).ready(name)
        if tool is None:
            return None
        tool, rule = listing.governed(self.caller, tool)
        if tool.ask is None or rule.needs_approval or rule.files:
            return None
        final = self._released(tool, rule, plain(arguments or {}))
        return _delivered(tool, *self._masked(tool, rule, await tool.ask(final)))

    def _released(self, tool: Tool, rule: ToolRule, arguments: Json) -> Json:
        frozen = self._checked(tool, rule, arguments)
        frozen.record(self.caller)
        return frozen.arguments

    def _held_for(
        self, tool: Tool, rule: ToolRule, arguments: Json, running: Running, keyed: bool
    ) -> Held:
        """Return the request that answers this call. If there is none, hold the call."""
        caller, store = self.caller, self.caller.gate.store
        owner = (caller.identity.id, caller.conversation or "")
        fingerprint = store.digest("call", *owner, running.call)
        held = next(iter(stored.of_call(store, fingerprint)), None)
        if held is None or not held.answering:
            frozen = self._checked(tool, rule, arguments)
            raise ApprovalRequired(holding.hold(caller, tool, rule, frozen, fingerprint, keyed))
        return held

    def _send_approved(self, name: str | Outside, held: Held, running: Running) -> None:
        # Asking a connector afresh shows that it is up and unchanged, before the approval is spent.
        tool, rule = listing.find(self.caller, name, fresh=True)
        holding.send_once(self.caller, tool, rule, held, partial(self._send, tool, rule, running))

    def _checked(self, tool: Tool, rule: ToolRule, arguments: Json) -> Frozen:
        caller = self.caller
        try:
            frozen = (
                freeze(caller, tool.name, rule, arguments) if tool.outbound else Frozen(arguments)
            )
            if objection := tool.objection(caller, frozen.arguments):
                said = Incoming(caller, tool.name).result(
                    Reply([text_block(objection)], None, "failed")
                )
                raise ToolError(f"{tool.name} was not called: {said.text}")
        except GarimError as refusal:
            caller.record("tool_call", "refused", tool=tool.name, reason=type(refusal).__name__)
            raise
        return frozen

    def _send(
        self, tool: Tool, rule: ToolRule, running: Running, arguments: Json
    ) -> tuple[State, ToolResult]:
        before = RUNNING.set(running)
        try:
            reply = tool.run(self.caller, arguments)
        finally:
            RUNNING.reset(before)
        if isinstance(reply, Reply):
            # What has passed the exit may hold restored text that only looks like a token.
            own = [] if tool.outbound else [json.dumps(arguments, ensure_ascii=False)]
            given = [*reply.given, *running.results, *own]
            return self._masked(tool, rule, replace(reply, given=given))
        if self.caller.policy.tools.get(tool.name, tool.rule).has_rules:
            raise PolicyError(
                f"{tool.name} was called, but its column rules cannot apply to what is masked "
                "already; give them to the query or the table that it returns"
            )
        return "sent", reply

    def _masked(self, tool: Tool, rule: ToolRule, reply: Reply) -> tuple[State, ToolResult]:
        seen = Connected(self.caller).uri_keeper(tool.name)
        try:
            return reply.state, Incoming(self.caller, tool.name, rule, seen).result(reply)
        except GarimError as refusal:
            why = str(refusal)
        raise ToolError(f"{tool.name} was called, but its result is withheld: {why}")

    def _held(self, id: str) -> Held:
        held = stored.get(self.caller.gate.store, id)
        if held is None:
            raise ApprovalError(f"approval {id} was erased")
        return held


def _delivered(tool: Tool, state: State, result: ToolResult) -> ToolResult:
    if state != "sent":
        went = "failed" if state == "failed" else "may or may not have acted"
        raise ToolError(f"{tool.name} {went}: {result.text}")
    return result
