"""`/mcp`. It keeps no sessions, so each request is judged by its own key, on any replica."""

import sys
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from garim.errors import AccessDenied, GarimError, InputRefused
from garim.gate.caller import DEFAULT_CONVERSATION, Caller
from garim.gate.gate import Gate
from garim.server.auth import bearer_caller
from garim.server.mcp.gateway import Context, gateway
from garim.server.part import Part

_CALLER = "garim.caller"


class _Endpoint:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self.requests = StreamableHTTPSessionManager(
            gateway(_caller_of),
            stateless=True,
            json_response=True,
            # The server's own limit has been applied already.
            max_request_body_size=sys.maxsize,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            caller = await bearer_caller(
                self._gate, HTTPConnection(scope), "mcp", DEFAULT_CONVERSATION
            )
        except GarimError as refusal:
            await _refused(refusal)(scope, receive, send)
            return
        await self.requests.handle_request({**scope, _CALLER: caller}, receive, send)


def part(gate: Gate) -> Part:
    endpoint = _Endpoint(gate)
    return Part([Route("/mcp", endpoint), Route("/mcp/", endpoint)], endpoint.requests.run)


def _caller_of(ctx: Context) -> Caller:
    request: Any = ctx.request
    caller: Caller = request.scope[_CALLER]
    return caller


def _refused(refusal: GarimError) -> JSONResponse:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": str(refusal)}}
    if isinstance(refusal, AccessDenied):
        return JSONResponse(body, 401, {"WWW-Authenticate": "Bearer"})
    return JSONResponse(body, 400 if isinstance(refusal, InputRefused) else 503)
