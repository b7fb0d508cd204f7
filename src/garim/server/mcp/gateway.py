"""The MCP server. It has a handler for each method that the gate can check, and no others."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from anyio import CapacityLimiter, to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from garim.errors import ApprovalRequired, GarimError
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.tools import ToolResult, Tools
from garim.gate.tools.resources import Resources
from garim.gate.tools.tool import text_block
from garim.prompt import NAMING_INSTRUCTION, TOKEN_INSTRUCTION
from garim.server.mcp import held

type Context = ServerRequestContext[Any, Any]

log = logging.getLogger("garim")

_MOST_CALLS = 256
"""Threads of the gateway's own, so that a hung connector cannot starve the rest of the server."""


def gateway(
    caller_of: Callable[[Context], Caller], *, beside_connectors: bool = False
) -> Server[Any]:
    """Return a server that acts as whoever `caller_of` says a request is from.

    One that runs `beside_connectors`, on their loop, spares most calls four changes of thread.
    """
    threads = CapacityLimiter(_MOST_CALLS)

    async def through[T](ctx: Context, act: Callable[[Caller], T]) -> T:
        with _only_refusals():
            return await to_thread.run_sync(act, caller_of(ctx), limiter=threads)

    async def call(ctx: Context, name: str, arguments: Json | None) -> ToolResult:
        with _only_refusals():
            tools = Tools(caller_of(ctx))
            ready = await tools.call_if_ready(name, arguments) if beside_connectors else None
        return ready or await through(ctx, lambda _: tools.call(name, arguments))

    def handler(act: Callable[[Caller, Any], Json]) -> Any:
        async def handle(ctx: Context, params: Any) -> Json:
            try:
                return await through(ctx, lambda caller: act(caller, params))
            except GarimError as refusal:
                raise MCPError(types.INVALID_PARAMS, str(refusal)) from None

        return handle

    async def call_tool(ctx: Context, params: types.CallToolRequestParams) -> Any:
        async def attempt() -> Json | ApprovalRequired:
            try:
                return _answer(await call(ctx, params.name, params.arguments))
            except ApprovalRequired as required:
                return required
            except GarimError as refusal:
                return {"content": [text_block(str(refusal))], "isError": True, **_COMPLETE}

        outcome = await attempt()
        if isinstance(outcome, ApprovalRequired):
            return await held.answer(ctx, caller_of(ctx), params, outcome.id, attempt)
        return outcome

    server = Server(
        "garim",
        version=version("garim"),
        instructions=f"{TOKEN_INSTRUCTION} {NAMING_INSTRUCTION}",
        # Mcp-Param headers are never read, so no listing is needed to check them.
        get_tool_input_schema=lambda name: None,
        on_call_tool=call_tool,
        on_list_tools=handler(lambda caller, _: _listing(tools=_tools(caller))),
        on_list_prompts=handler(lambda caller, _: _listing(prompts=Resources(caller).prompts())),
        on_list_resources=handler(
            lambda caller, _: _listing(resources=Resources(caller).resources())
        ),
        on_list_resource_templates=handler(
            lambda caller, _: _listing(resourceTemplates=Resources(caller).templates())
        ),
        on_read_resource=handler(
            lambda caller, p: _listing(contents=Resources(caller).read(p.uri))
        ),
        on_get_prompt=handler(
            lambda caller, p: Resources(caller).prompt(p.name, p.arguments) | _COMPLETE
        ),
    )
    # The SDK's tracing would put a request's own words into spans.
    server.middleware.clear()
    return server


_COMPLETE = {"resultType": "complete"}


def _listing(**entries: object) -> Json:
    """Each user has their own, and it is never kept: rights and connectors change."""
    return {**entries, **_COMPLETE, "ttlMs": 0, "cacheScope": "private"}


def _tools(caller: Caller) -> list[Json]:
    # No output schema is passed on, since a token may stand where it promised a number.
    return [
        {"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}
        | ({"annotations": dict(tool.annotations)} if tool.annotations else {})
        for tool in Tools(caller).list()
    ]


def _answer(result: ToolResult) -> Json:
    structured = {"structuredContent": result.data} if isinstance(result.data, dict) else {}
    return {"content": list(result.content), "isError": False, **structured, **_COMPLETE}


@contextmanager
def _only_refusals() -> Iterator[None]:
    """The SDK would log and return the text of an unforeseen error, which may quote data."""
    try:
        yield
    except GarimError:
        raise
    except Exception as error:
        where = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s in the gateway\n%s", type(error).__name__, where)
        raise GarimError("Garim failed, and gives nothing back; its log says where") from None
