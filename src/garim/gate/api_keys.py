"""Making, listing and revoking API keys. Each change commits with its audit row."""

from garim.errors import AccessDenied, InputRefused
from garim.gate.caller import Caller
from garim.policy.rights import Identity
from garim.store import api_keys


def new_key(caller: Caller, by: Identity | None = None) -> str:
    """Return a key that acts as the caller, shown this once. `by` is an operator who asks."""
    if caller.identity.id not in caller.policy.users:
        raise AccessDenied("keys are for users in the policy; use your provider's access token")
    id = api_keys.new_key_id()
    event = caller.event("account", "changed", detail={"key_created": id}, by=by)
    return api_keys.create(caller.gate.store, id, caller.identity.id, event)


def revoke_key(caller: Caller, id: str, *, anyones: bool) -> None:
    """Revoke one of the caller's own keys or, for an operator, `anyones`."""
    store = caller.gate.store
    keys = api_keys.listed(store, None if anyones else caller.identity.id)
    event = caller.event("account", "changed", detail={"key_revoked": id})
    if all(key.id != id for key in keys) or not api_keys.revoke(store, id, event):
        raise InputRefused("no key has that id; see: garim user keys")
