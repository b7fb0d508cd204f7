"""`garim serve`."""

import gc
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from garim.cli.options import Config, open_gate
lazy from garim.demo.console import prepare
lazy from garim.demo.data import create_demo
lazy from garim.server.console.login import first_link
lazy from garim.server.logs import log_as_json
lazy from garim.server.running import address_of, listen, server_for


def serve(
    config: Config = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8400,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    demo: Annotated[bool, typer.Option("--demo", help="Serve made-up data.")] = False,
    trusted_proxies: Annotated[
        str | None, typer.Option(help="Addresses whose X-Forwarded-* headers are believed.")
    ] = None,
    log_requests: Annotated[
        bool, typer.Option("--log-requests", help="Log a line for every request.")
    ] = False,
) -> None:
    """Serve the model proxy at /v1, the MCP gateway at /mcp and the console at /."""
    if demo and config:
        raise typer.BadParameter("--demo brings its own policy", param_hint="--config")
    log_as_json(log_requests)
    with ExitStack() as stack:
        if demo:
            config = create_demo(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        gate = stack.enter_context(open_gate(config, needs_policy=True))
        listener = stack.enter_context(listen(host, port))
        gate.address = address_of(listener)
        if demo:
            prepare(gate)
        elif link := first_link(gate, gate.address):
            print(link, file=sys.stderr)
        server = server_for(gate, trusted_proxies)
        print(f"Garim is listening on {gate.address}", file=sys.stderr, flush=True)
        # Uvicorn raises the signal again once it has stopped, which would skip the clean-up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        gc.freeze()  # What is loaded by now stays, and walking it would slow every full collection.
        gc.set_threshold(20_000, 20, 20)  # Requests make many objects, and few cycles.
        server.run([listener])
        if not server.started:
            raise typer.Exit(1)
