"""What an administrator does: edit the rules and question the audit. Neither shows a value."""

from garim.errors import AccessDenied
from garim.gate.caller import Caller
from garim.policy.rights import is_admin


def require_admin(caller: Caller) -> Caller:
    if not is_admin(caller.policy, caller.identity):
        raise AccessDenied("this is for administrators; it needs a role with admin: true")
    return caller
