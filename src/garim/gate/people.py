"""Everyone who can log in: the policy's users, and those that an OIDC provider vouches for."""

from collections.abc import Mapping
from typing import Any

from garim.errors import AccessDenied
from garim.policy.console import Oidc
from garim.policy.model import Policy
from garim.policy.rights import Identity, identify
from garim.store.accounts import remembered_claims
lazy from garim.gate.gate import Gate

OUTSIDE = "sso:"
"""Starts the id of an outside login, so that no claim can name a policy user's vault."""


def identity_of(policy: Policy, claims: Mapping[str, Any]) -> Identity:
    """Return who verified `claims` describe. Whoever they give no role is refused."""
    oidc = policy.console.oidc
    if oidc is None or claims.get("iss") != oidc.issuer:
        raise AccessDenied("the login is from a provider that the policy does not name")
    subject = _claim(claims, oidc.user_claim)
    if type(subject) not in (str, int) or not subject or not str(subject).isprintable():
        raise AccessDenied(f'the provider sent no "{oidc.user_claim}" claim; check user_claim:')
    if oidc.user_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise AccessDenied("the provider has not verified this mail address")
    if f"{OUTSIDE}{subject}" in policy.users:
        raise AccessDenied(f'a user under users: has this id; ids that start "{OUTSIDE}" are kept')
    groups = _claim(claims, oidc.roles_claim)
    held = map(str, groups if isinstance(groups, list) else [] if groups is None else [groups])
    roles = tuple(dict.fromkeys(role for group in held for role in oidc.roles.get(group, ())))
    if not roles:
        raise AccessDenied(
            f'nothing in the "{oidc.roles_claim}" claim gives a role; ask an administrator'
        )
    name = _claim(claims, oidc.name_claim)
    attributes = {
        attribute: tuple(value) if isinstance(value, list) else value
        for attribute, claim in oidc.attributes.items()
        if _is_attribute(value := _claim(claims, claim))
    }
    shown = name if isinstance(name, str) and name and name.isprintable() else str(subject)
    return Identity(f"{OUTSIDE}{subject}", shown, roles, attributes)


def needed_claims(oidc: Oidc, claims: Mapping[str, Any]) -> dict[str, Any]:
    """Return only the claims that `identity_of` reads."""
    named = (oidc.user_claim, oidc.name_claim, oidc.roles_claim, *oidc.attributes.values())
    return {name: _claim(claims, name) for name in ("iss", "email_verified", *named)}


def find_person(gate: Gate, id: str) -> str | Identity | None:
    """Return what a `Caller` takes as its user, if `id` may still use the gate."""
    if id in gate.policy.users:
        return id
    return next(iter(_outside(gate, id)), None)


def name_of(gate: Gate, id: str) -> str:
    """Return a person's name or, if they have left, their id."""
    person = find_person(gate, id)
    return id if person is None else identify(gate.policy, person).name


def everyone(gate: Gate) -> list[Identity]:
    """Return the policy's users, and whoever has logged in from outside and still has a role."""
    policy = gate.policy
    return [*(identify(policy, user) for user in policy.users), *_outside(gate, None)]


def _outside(gate: Gate, id: str | None) -> list[Identity]:
    people = []
    for owner, claims in remembered_claims(gate.store, id).items():
        try:
            identity = identity_of(gate.policy, claims)
        except AccessDenied:
            continue
        if identity.id == owner:
            people.append(identity)
    return people


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    if name in claims:
        return claims[name]
    value: Any = claims
    for key in name.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_attribute(value: object) -> bool:
    return all(type(v) in (str, int) for v in (value if isinstance(value, list) else [value]))
