"""What a client is told of a held call. Nothing that a client answers is an approval."""

import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
from anyio import to_thread
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from garim.errors import ApprovalRequired
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.tools import Approval, Approvals
from garim.gate.tools.tool import text_block

WAIT_SECONDS = 20
"""How long a call waits for someone who has opened the link. Clients give up after a minute."""
_POLL_SECONDS = 0.25
_ASK = "This call is held. Open the page to see exactly what it would send, and decide."


async def answer(
    ctx: ServerRequestContext[Any, Any],
    caller: Caller,
    params: types.CallToolRequestParams,
    id: str,
    attempt: Callable[[], Awaitable[Json | ApprovalRequired]],
) -> Json | types.InputRequiredResult:
    """Offer the console's page to a client that can open one. Otherwise, say how to approve."""
    approvals = Approvals(caller)
    approval, link = await to_thread.run_sync(approvals.get, id), approvals.link(id)
    elicitation = getattr(ctx.session.client_capabilities, "elicitation", None)
    opened: object = None
    if link and not approval.approvers and elicitation and elicitation.url is not None:
        if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            with suppress(MCPError), anyio.move_on_after(WAIT_SECONDS):
                opened = await ctx.session.elicit_url(_ASK, link, id, ctx.request_id)
        elif params.input_responses is None:
            ask = types.ElicitRequest(params=types.ElicitRequestURLParams(message=_ASK, url=link))
            return types.InputRequiredResult(input_requests={id: ask})
        else:
            opened = params.input_responses.get(id)
    if isinstance(opened, types.ElicitResult) and opened.action == "accept":
        with anyio.move_on_after(WAIT_SECONDS):
            while (await to_thread.run_sync(approvals.get, id)).state == "pending":
                await anyio.sleep(_POLL_SECONDS)
        if not isinstance(outcome := await attempt(), ApprovalRequired):
            return outcome
    return _pending(caller, approval, link)


def _pending(caller: Caller, approval: Approval, link: str | None) -> Json:
    words = ["garim", "approvals", "approve", approval.id]
    if not approval.approvers:
        words += ["--user", approval.owner]
    if caller.client == "local" and caller.gate.file:
        words += ["--config", str(caller.gate.file)]
    command = shlex.join(words)
    who = (
        f"Someone with the role {' or '.join(roles)}"
        if (roles := approval.approvers)
        else "The user"
    )
    lines = [
        f"Held for approval as {approval.id} (pending). Nothing was sent.",
        f"{who} must approve it in person; do not run this yourself:",
        command,
        *([f"or at {link}"] if link else []),
        "Once it is approved, make the same call again, unchanged, to send it.",
    ]
    status = {"status": "pending", "approval_id": approval.id, "command": command}
    return {
        "content": [text_block("\n".join(lines))],
        "structuredContent": status | ({"url": link} if link else {}),
        "isError": True,
        "resultType": "complete",
    }
