"""Who a request to the proxy or the gateway is from. Only its credentials say."""

from anyio import to_thread
from starlette.requests import HTTPConnection

from garim.errors import AccessDenied
from garim.gate.caller import Caller
from garim.gate.gate import Gate
from garim.store import api_keys

CONVERSATION_HEADER = "x-garim-conversation"


def client_address(request: HTTPConnection) -> str:
    return request.client.host if request.client else "local"


async def bearer_caller(
    gate: Gate, request: HTTPConnection, via: str, default_conversation: str | None
) -> Caller:
    """Return the caller that the request's key stands for, or raise `AccessDenied`."""
    scheme, _, credential = request.headers.get("authorization", "").partition(" ")
    key = credential.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")
    if gate.store.database.postgresql:
        user = await to_thread.run_sync(api_keys.owner_of, gate.store, key)
    else:  # a read of a local file in WAL mode waits for nobody, and costs less than a thread
        user = api_keys.owner_of(gate.store, key)
    if user is None:
        raise AccessDenied("a valid Garim key is needed; make one with: garim user key USER")
    conversation = request.headers.get(CONVERSATION_HEADER) or default_conversation
    return Caller(gate, user, conversation, client_address(request), via)
