"""Logging in and out, and the one-time link."""

from starlette.responses import Response

from garim.errors import AccessDenied
from garim.gate.accounts import (
    MIN_PASSWORD,
    THROTTLE_MINUTES,
    Accounts,
    TooManyAttempts,
    WeakPassword,
    welcome_link,
)
from garim.gate.gate import Gate
from garim.server.console.routing import Page
from garim.server.console.visit import Visit


def first_link(gate: Gate, url: str) -> str | None:
    """Return the lines that invite the administrator, until one has set a password."""
    invitation = Accounts(gate, via="server").first_invitation()
    if invitation is None:
        return None
    user, secret = invitation
    link = welcome_link(gate.policy.console.url or url, secret)
    return f"Set the console password for {user} with this one-time link:\n  {link}"


def show_login(visit: Visit) -> Response:
    back = visit.request.query_params.get("next", "/")
    return visit.redirect(back) if visit.login else _login_page(visit, back)


def log_in(visit: Visit) -> Response:
    try:
        visit.secret = visit.accounts.log_in(visit.field("user").strip(), visit.field("password"))
    except AccessDenied as error:
        status, problem = password_problem(visit, error)
        return _login_page(visit, visit.field("next"), status, problem)
    return visit.redirect(visit.field("next"))


def log_out(visit: Visit) -> Response:
    visit.accounts.log_out(visit.caller, visit.secret)
    return visit.redirect("/login", "login.logout_done")


def show_welcome(visit: Visit, problem: str | None = None) -> Response:
    user = visit.accounts.invited(visit.request.path_params["secret"])
    status = 404 if user is None else 400 if problem else 200
    return visit.render("welcome.html", status, user=user, problem=problem, least=MIN_PASSWORD)


def accept(visit: Visit) -> Response:
    secret, password = visit.request.path_params["secret"], visit.field("password")
    if visit.accounts.invited(secret) is None or password != visit.field("again"):
        return show_welcome(visit, visit.t("login.differ"))
    try:
        visit.secret = visit.accounts.accept(secret, password)
    except WeakPassword as error:
        return show_welcome(visit, password_problem(visit, error)[1])
    return visit.redirect("/", "login.password_done")


def choose_language(visit: Visit) -> Response:
    response = visit.redirect(visit.field("next"))
    language = "en" if visit.field("language") == "en" else "ko"
    visit.set_cookie(response, "language", language, 365 * 86400)
    return response


def password_problem(visit: Visit, error: AccessDenied | WeakPassword) -> tuple[int, str]:
    """Return the status and the words for a refused password."""
    if isinstance(error, WeakPassword):
        return 400, visit.t("login.weak", least=MIN_PASSWORD)
    if isinstance(error, TooManyAttempts):
        return 429, visit.t("login.throttled", minutes=THROTTLE_MINUTES)
    return 401, visit.t("login.wrong")


def _login_page(visit: Visit, back: str, status: int = 200, problem: str | None = None) -> Response:
    settings = visit.gate.policy.console
    return visit.render("login.html", status, back=back, problem=problem, settings=settings)


PAGES = [
    Page("GET /login", show_login, "anyone"),
    Page("POST /login", log_in, "anyone"),
    Page("POST /logout", log_out, "user"),
    Page("GET /welcome/{secret}", show_welcome, "anyone"),
    Page("POST /welcome/{secret}", accept, "anyone"),
    Page("POST /language", choose_language, "anyone"),
]
