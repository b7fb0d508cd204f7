"""Opening the store for `garim audit` and `garim vault`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from garim.cli.options import open_operator
lazy from garim.gate.caller import Caller


@contextmanager
def open_store(config: Path | None, user: str | None = None) -> Iterator[Caller]:
    with open_operator(config, user) as caller:
        if caller.gate.file is None:  # In the wrong folder, success would mislead.
            print(
                "no garim.yaml here, so this is your personal store; see --config", file=sys.stderr
            )
        yield caller
