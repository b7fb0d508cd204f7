"""The table of commands. A command's module loads only when the command is run."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperGroup
from typer.main import get_command, get_group

from garim.errors import GarimError

COMMANDS = {
    "demo": "demo:demo",
    "init": "init:init",
    "query": "query:query",
    "mask": "files:mask",
    "release": "files:release",
    "scan": "files:scan",
    "policy": "policy:app",
    "audit": "audit:app",
    "vault": "vault:app",
    "user": "user:app",
    "approvals": "approvals:app",
    "serve": "serve:serve",
    "mcp": "mcp:mcp",
    "run": "run:run",
    "check": "check:check",
    "drill": "drill:drill",
}
"""Each is a function, or a `typer.Typer` of subcommands."""


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module, _, attribute = COMMANDS[cmd_name].partition(":")
        target = getattr(import_module(f"garim.cli.{module}"), attribute)
        if isinstance(target, typer.Typer):
            group = get_group(target)
            group.name = cmd_name
            return group
        single = typer.Typer(add_completion=False)
        single.command(cmd_name)(target)
        return get_command(single)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except GarimError as error:
            print(error, file=sys.stderr)
            raise typer.Exit(1) from None


# A traceback that shows local variables would print the data that is being masked.
app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _version(asked: bool) -> None:
    if asked:
        print(version("garim"))
        raise typer.Exit


@app.callback()
def _garim(
    version: bool = typer.Option(False, "--version", callback=_version, help="Print the version."),
) -> None:
    """A privacy gate for AI agents that work on customer data."""


def main() -> None:
    # Imports and tables make many objects and few cycles, and nothing needs collecting at the end.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # The name model's matrices are small, so further threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="garim")
