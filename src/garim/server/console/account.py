"""One's own account, and the administrator's list of people."""

from starlette.responses import Response

from garim.errors import AccessDenied
from garim.gate.accounts import (
    INVITATION_HOURS,
    MIN_PASSWORD,
    WeakPassword,
    welcome_link,
)
from garim.gate.api_keys import new_key, revoke_key
from garim.gate.people import everyone
from garim.kinds import VALUE
from garim.policy.rights import Identity, is_admin, revealed
from garim.server.console.login import password_problem
from garim.server.console.routing import Page
from garim.server.console.visit import Visit
from garim.store import api_keys

_PEOPLE_SHOWN = 100


def show_account(
    visit: Visit, status: int = 200, problem: str | None = None, key: str | None = None
) -> Response:
    me = visit.caller.identity
    return visit.render(
        "account.html",
        status,
        kinds=_kinds(visit, me),
        local=me.id in visit.gate.policy.users,
        keys=api_keys.listed(visit.gate.store, me.id),
        key=key,
        problem=problem,
        least=MIN_PASSWORD,
    )


def change_password(visit: Visit) -> Response:
    user, new = visit.caller.identity.id, visit.field("password")
    if new != visit.field("again"):
        return show_account(visit, 400, visit.t("login.differ"))
    try:
        visit.secret = visit.accounts.change_password(user, visit.field("current"), new)
    except (AccessDenied, WeakPassword) as error:
        return show_account(visit, *password_problem(visit, error))
    return visit.redirect("/account", "login.password_done")


def make_key(visit: Visit) -> Response:
    return show_account(visit, key=new_key(visit.caller))


def revoke_own_key(visit: Visit) -> Response:
    revoke_key(visit.caller, visit.field("id"), anyones=False)
    return visit.redirect("/account", "account.revoke_done")


def show_people(visit: Visit, link: str | None = None) -> Response:
    policy, accounts = visit.gate.policy, visit.accounts
    invitable, with_password = accounts.invitable(visit.caller), accounts.with_password()
    logins = {user: "password" if user in with_password else "none" for user in policy.users}
    wanted = visit.request.query_params.get("find", "").strip()
    found = [p for p in everyone(visit.gate) if wanted.casefold() in f"{p.name} {p.id}".casefold()]
    people = [
        {
            "who": person,
            "admin": is_admin(policy, person),
            "kinds": _kinds(visit, person),
            "login": logins.get(person.id, "sso"),
            "invitable": person.id in invitable,
        }
        for person in found[:_PEOPLE_SHOWN]
    ]
    return visit.render(
        "people.html",
        people=people,
        wanted=wanted,
        more=len(found) - len(people),
        keys=api_keys.listed(visit.gate.store),
        link=link,
        hours=INVITATION_HOURS,
    )


def invite(visit: Visit) -> Response:
    secret = visit.accounts.invite_as_administrator(visit.field("user"), visit.caller)
    return show_people(visit, welcome_link(visit.origin, secret))


def end_logins(visit: Visit) -> Response:
    visit.accounts.log_out_everywhere(visit.field("user"), visit.caller)
    return visit.redirect("/people", "people.logout_done")


def revoke_any_key(visit: Visit) -> Response:
    revoke_key(visit.caller, visit.field("id"), anyones=True)
    return visit.redirect("/people", "account.revoke_done")


def _kinds(visit: Visit, person: Identity) -> list[str]:
    rights = revealed(visit.gate.policy, person) - {VALUE.name}
    return [visit.kind(name) for name in visit.gate.policy.kinds if name in rights]


PAGES = [
    Page("GET /account", show_account, "user"),
    Page("POST /account/password", change_password, "user"),
    Page("POST /account/keys", make_key, "user"),
    Page("POST /account/keys/revoke", revoke_own_key, "user"),
    Page("GET /people", show_people, "admin"),
    Page("POST /people/invite", invite, "admin"),
    Page("POST /people/logout", end_logins, "admin"),
    Page("POST /people/keys/revoke", revoke_any_key, "admin"),
]
