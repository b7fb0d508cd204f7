"""Who someone is, and what their roles let them see."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from garim.errors import AccessDenied
from garim.kinds import DERIVED, LITERAL
from garim.policy.model import Policy


@dataclass(frozen=True)
class Identity:
    """A person, as the login vouches for them. Never build one from a request's content."""

    id: str
    name: str
    roles: tuple[str, ...] = ()
    attributes: Mapping[str, object] = field(default_factory=dict, hash=False)

    def may_use(self, roles: Collection[str] | None) -> bool:
        """Say whether a connection, connector or model that lists `roles` is open to them."""
        return roles is None or any(role in roles for role in self.roles)


def identify(policy: Policy, user: str | Identity) -> Identity:
    """Look a user up in the policy. An `Identity` from an outside login stands as it is."""
    if isinstance(user, Identity):
        return user
    entry = policy.users.get(user) if isinstance(user, str) else None
    if entry is None:
        # The name is left out: what arrives here by mistake may be a customer's.
        raise AccessDenied("unknown user; add them under users: in the policy, or name another")
    return Identity(user, entry.name or user, entry.roles, entry.attributes)


def maskable(policy: Policy) -> frozenset[str]:
    """Return the kinds that rights are given in."""
    return frozenset(policy.kinds) - {DERIVED.name, LITERAL.name}


def revealed(policy: Policy, identity: Identity) -> frozenset[str]:
    """Return the kinds that `identity` may see restored."""
    named = {
        k for role in identity.roles if role in policy.roles for k in policy.roles[role].reveal
    }
    return frozenset(
        name
        for name in maskable(policy)
        if name in named or ("all" in named and not policy.kinds[name].restricted)
    )


def is_admin(policy: Policy, identity: Identity) -> bool:
    """Say whether `identity` administers the gate, which gives no right to reveal."""
    return any(policy.roles[role].admin for role in identity.roles if role in policy.roles)
