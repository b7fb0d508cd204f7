"""The console on the real server, with logged-in clients and browsers."""

import re
import secrets
import select
import shutil
import socket
import socketserver
import threading
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import pytest

from garim.store import accounts
from tests.serving import serving


class Client(httpx2.Client):
    """Keeps cookies, follows no redirect, and `submit`s forms with the CSRF token."""

    def csrf(self):
        return re.search(r'name="csrf" content="(\w+)"', self.get("/welcome/none").text)[1]

    def submit(self, path, data=None, **options):
        return self.post(path, data={"csrf": self.csrf(), **(data or {})}, **options)


class Wire(socketserver.ThreadingTCPServer):
    """Stands between one browser and the server, and keeps what goes to the browser."""

    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.received = []
        self._port = httpx2.URL(url).port
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, browser, _):
        self.received.append(kept := bytearray())
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as server:
            while True:
                for side in select.select([browser, server], [], [])[0]:
                    if not (data := side.recv(2**16)):
                        return
                    if side is server:
                        kept += data
                    (browser if side is server else server).sendall(data)

    def server_close(self):
        self.shutdown()
        super().server_close()


class Console:
    def __init__(self, gate, url, stack, request):
        self.gate, self.url, self._stack, self._request = gate, url, stack, request
        self.errors = []
        """Script errors and breaches of the content policy, from every page."""

    def client(self, user=None):
        client = self._stack.enter_context(Client(base_url=self.url, verify=False, timeout=30))
        for name, value in self._cookies(user).items():
            client.cookies.set(name, value, "127.0.0.1")
        return client

    def page(self, user=None, language=None, width=1280, height=800):
        """Open a Playwright page. `page.received()` is every byte the server has sent it."""
        wire = self._stack.enter_context(Wire(self.url))
        context = self._request.getfixturevalue("chromium").new_context(
            base_url=wire.url, viewport={"width": width, "height": height}
        )
        self._stack.callback(context.close)
        cookies = self._cookies(user, language).items()
        context.add_cookies([{"name": n, "value": v, "url": self.url} for n, v in cookies])
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda m: "Content Security" in m.text and self.errors.append(m.text))
        page.received = lambda: b"".join(wire.received).decode(errors="replace")
        return page

    def _cookies(self, user, language=None):
        """Log in without a password, since hashing one is slow by design."""
        store = self.gate.store
        prefix = f"garim_{store.digest('cookies').hex()[:8]}_"
        cookies = {f"{prefix}language": language} if language else {}
        if user:
            secret = cookies[f"{prefix}login"] = secrets.token_urlsafe()
            with store.database.write() as transaction:
                accounts.add_login(store, transaction, secret, user, 3600)
        return cookies


@pytest.fixture
def open_console(request):
    """Serve a gate. A script error on any page fails the test."""
    consoles = []
    with ExitStack() as stack:

        def opened(gate):
            consoles.append(Console(gate, stack.enter_context(serving(gate)), stack, request))
            return consoles[-1]

        yield opened
    assert [error for console in consoles for error in console.errors] == []


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def chromium():
    """Per module, since Playwright keeps an event loop running in the test's thread."""
    with launched() as browser:
        yield browser
