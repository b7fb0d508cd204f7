"""Who a request to the proxy or the gateway is from. Only its credentials say."""

from anyio import to_thread
from starlette.requests import HTTPConnection

from garim.errors import AccessDenied
from garim.gate.caller import Caller
from garim.gate.gate import Gate
from garim.gate.people import identity_of
from garim.policy.rights import Identity
from garim.server.oidc import provider_of
from garim.store import api_keys

CONVERSATION_HEADER = "x-garim-conversation"


def client_address(request: HTTPConnection) -> str:
    return request.client.host if request.client else "local"


async def bearer_caller(
    gate: Gate, request: HTTPConnection, via: str, default_conversation: str | None
) -> Caller:
    """Return the caller that the request's key or OIDC token stands for, or refuse."""
    scheme, _, credential = request.headers.get("authorization", "").partition(" ")
    key = credential.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")
    user: str | Identity | None
    if key.count(".") == 2:
        user = await _token_holder(gate, key)
    elif gate.store.database.postgresql:
        user = await to_thread.run_sync(api_keys.owner_of, gate.store, key)
    else:  # a read of a local file in WAL mode waits for nobody, and costs less than a thread
        user = api_keys.owner_of(gate.store, key)
    if user is None:
        raise AccessDenied("a valid Garim key is needed; make one with: garim user key USER")
    conversation = request.headers.get(CONVERSATION_HEADER) or default_conversation
    return Caller(gate, user, conversation, client_address(request), via)


async def _token_holder(gate: Gate, token: str) -> Identity | None:
    provider, settings = provider_of(gate), gate.policy.console.oidc
    if provider is None or settings is None or settings.audience is None:
        return None
    return identity_of(gate.policy, await provider.verify(token, settings.audience))
