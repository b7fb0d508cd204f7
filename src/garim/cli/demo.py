"""`garim demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from garim.errors import InputRefused
lazy from garim.demo.data import create_demo
lazy from garim.demo.walk import walk
lazy from garim.gate.gate import Gate


def demo(
    keep: Annotated[
        Path | None,
        typer.Option(help="Build it in this new folder, to try commands on afterwards."),
    ] = None,
) -> None:
    """Walk the whole path on a made-up insurer's database. Needs no model and no network."""
    if keep:
        try:
            keep.mkdir(parents=True)
        except OSError as error:
            raise InputRefused(f"cannot make {keep}: {error.strerror}") from None
    with (
        tempfile.TemporaryDirectory() as scratch,
        Gate.open(create_demo(keep or Path(scratch))) as gate,
    ):
        walk(gate)
