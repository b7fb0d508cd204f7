"""The real server, on a free loopback port."""

from garim.server.running import in_background as serving
from garim.store import api_keys

__all__ = ["key_for", "serving"]


def key_for(gate, user):
    event = gate.session(user).caller.event("account", "changed")
    return api_keys.create(gate.store, api_keys.new_key_id(), user, event)
