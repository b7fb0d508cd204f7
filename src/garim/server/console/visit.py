"""One request to the console: who sent it, in which language, and how to answer."""

import secrets
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote

from markupsafe import Markup
from starlette.datastructures import URL, FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Match

from garim.errors import AccessDenied, InputRefused
from garim.gate.accounts import Accounts
from garim.gate.caller import Caller
from garim.gate.gate import Gate
from garim.policy.rights import is_admin
from garim.server.auth import client_address
from garim.server.console.navigation import navigation
from garim.server.console.refusals import in_korean
from garim.server.console.rendering import templates
from garim.server.console.strings import Language, strings, translate
from garim.sources.providers import Providers


@dataclass
class Visit:
    """`secret` is the browser's cookie, which names a login once there is one."""

    gate: Gate
    providers: Providers
    request: Request
    form: FormData = field(default_factory=FormData)
    login: Caller | None = None

    @property
    def caller(self) -> Caller:
        """Who is logged in, in no conversation."""
        if self.login is None:
            raise AccessDenied("log in first")
        return self.login

    @property
    def admin(self) -> bool:
        return self.login is not None and is_admin(self.gate.policy, self.login.identity)

    @property
    def accounts(self) -> Accounts:
        return Accounts(self.gate, client_address(self.request))

    @property
    def origin(self) -> str:
        """The address that people open."""
        return self.gate.policy.console.url or str(self.request.base_url).rstrip("/")

    @property
    def here(self) -> str:
        """The page to come back to. What was posted to may not be one that can be opened."""
        url = self.request.url
        if self.request.method == "POST":
            url = URL(self.request.headers.get("referer", "/"))
            opening = {"type": "http", "method": "GET", "path": url.path, "headers": []}
            if all(r.matches(opening)[0] != Match.FULL for r in self.request.app.routes):
                return "/"
        return f"{url.path}?{url.query}" if url.query else url.path

    @cached_property
    def secret(self) -> str:
        return self.cookie("login") or secrets.token_urlsafe(32)

    @property
    def csrf(self) -> str:
        return self.gate.store.digest("csrf", self.secret).hex()

    @cached_property
    def language(self) -> Language:
        """The reader's choice, or else the policy's language."""
        chosen = self.cookie("language")
        return "ko" if chosen == "ko" else "en" if chosen == "en" else self.gate.policy.language

    def t(self, key: str, /, **values: object) -> str:
        return translate(self.language, key, **values)

    def label(self, labelled: Any) -> str:
        """Return the reader's side of anything with `.ko` and `.en`."""
        return str(getattr(labelled, self.language))

    def kind(self, name: str) -> str:
        """Return a kind's name as people read it."""
        if f"kinds.{name}" in strings():
            return self.t(f"kinds.{name}")
        pattern = self.gate.policy.patterns.get(name)
        return (pattern and pattern.label) or name

    def explain(self, refusal: object) -> str:
        """Return one of the gate's messages in the reader's language, as far as that is known."""
        return in_korean(str(refusal)) if self.language == "ko" else str(refusal)

    def tool(self, name: str) -> str:
        """Return a built-in tool's name as people read it, and any other as it is."""
        return self.t(key) if (key := f"chat.tool_{name}") in strings() else name

    def field(self, name: str) -> str:
        """Return a posted text field, or nothing."""
        value = self.form.get(name)
        return value if isinstance(value, str) else ""

    def fields(self, name: str) -> list[str]:
        return [value for value in self.form.getlist(name) if isinstance(value, str)]

    def number(self, name: str) -> int | None:
        """Return a number in the address, if it has one by that name."""
        text = self.request.query_params.get(name)
        if text and not (text.isdecimal() and len(text) < 19):
            raise InputRefused(f"{name} in the address is not a number")
        return int(text) if text else None

    def cookie(self, name: str) -> str | None:
        return self.request.cookies.get(self._cookie_name(name))

    def set_cookie(
        self, response: Response, name: str, value: str, seconds: int | None = None
    ) -> None:
        """Set a cookie that scripts cannot read. With `seconds=0`, remove it."""
        response.set_cookie(
            self._cookie_name(name), value, seconds, secure=self._secure, httponly=True
        )

    def html(self, template: str, /, **context: object) -> str:
        token = Markup('<input type="hidden" name="csrf" value="{}">').format(self.csrf)
        shared = {"visit": self, "t": self.t, "label": self.label, "kind": self.kind}
        return templates().get_template(template).render({**shared, "csrf": token, **context})

    def render(self, template: str, /, status: int = 200, **context: object) -> Response:
        """Answer with a page that extends `base.html`."""
        notice = self.cookie("notice") or ""
        known = notice.endswith("_done") and notice in strings()
        page = self.html(
            template,
            navigation=navigation(self.login, self.admin) if self.login and status < 500 else [],
            notice=self.t(notice) if known else None,
            **context,
        )
        response = HTMLResponse(page, status)
        if notice:
            self.set_cookie(response, "notice", "", 0)
        return response

    def redirect(self, path: str, notice: str | None = None) -> Response:
        """Go on to a page of ours. `notice` is the key, ending in `_done`, of a line to show."""
        ours = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
        response = RedirectResponse(path if ours else "/", 303)
        if notice:
            self.set_cookie(response, "notice", notice, 60)
        return response

    def download(self, name: str, data: bytes) -> Response:
        """Answer with a file that the browser saves and never shows."""
        disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
        headers = {"Content-Disposition": disposition}
        return Response(data, headers=headers, media_type="application/octet-stream")

    @property
    def _secure(self) -> bool:
        return self.origin.startswith("https:")

    def _cookie_name(self, name: str) -> str:
        # Cookies ignore ports, so two gates on one host need different names.
        gate = self.gate.store.digest("cookies").hex()[:8]
        return f"{'__Host-' if self._secure else ''}garim_{gate}_{name}"
