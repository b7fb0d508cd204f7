"""`garim check`."""

from pathlib import Path
from typing import Annotated

import typer

lazy from garim.check import check_paths


def check(
    paths: Annotated[
        list[Path], typer.Argument(exists=True, metavar="PATH...", help="Python files or folders.")
    ],
) -> None:
    """Fail if code calls a model round the gate, or forges a Masked."""
    findings = check_paths(paths)
    for finding in findings:
        print(finding)
    if findings:
        raise typer.Exit(1)
