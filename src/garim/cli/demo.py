"""`garim demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from garim.errors import InputRefused


def demo(
    keep: Annotated[
        Path | None,
        typer.Option(help="Build it in this new folder, to try commands on afterwards."),
    ] = None,
) -> None:
    """Walk the whole path on a made-up insurer's database. Needs no model and no network."""
    from garim.demo.data import create_demo
    from garim.demo.walk import walk
    from garim.gate.gate import Gate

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
