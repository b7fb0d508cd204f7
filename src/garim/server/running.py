"""Listening on a port."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from garim.errors import GarimError
from garim.gate.gate import Gate
from garim.server.app import create_app

SHUTDOWN_SECONDS = 25
"""How long requests under way get to finish, inside the 30 s that most supervisors allow."""


def listen(host: str, port: int) -> socket.socket:
    """Bind first, so that a port in use is a plain refusal and port 0 is known at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise GarimError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(gate: Gate, trusted_proxies: str | None = None) -> uvicorn.Server:
    """Return a server that believes `X-Forwarded-For` from `trusted_proxies` alone."""
    config = uvicorn.Config(
        create_app(gate),
        log_config=None,
        access_log=False,  # its lines hold paths and query strings
        server_header=False,
        lifespan="on",
        proxy_headers=trusted_proxies is not None,
        forwarded_allow_ips=trusted_proxies,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


@contextmanager
def in_background(gate: Gate) -> Iterator[str]:
    """Serve on a free loopback port from a thread, and yield the address."""
    with listen("127.0.0.1", 0) as listener:
        gate.address = address_of(listener)
        server = server_for(gate)
        server.config.timeout_graceful_shutdown = 2  # Its only client has left the block.
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            if not thread.is_alive():
                raise GarimError("the server did not start")
            time.sleep(0.005)
        try:
            yield gate.address
        finally:
            server.should_exit = True
            thread.join(SHUTDOWN_SECONDS)
