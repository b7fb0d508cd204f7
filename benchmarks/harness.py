"""Side-by-side timing, shared by every benchmark."""

import gc
import time
from collections.abc import Callable, Mapping


def race(
    entrants: Mapping[str, Callable[[], object]],
    rounds: int = 5,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Return each entrant's best time in seconds. Rounds interleave, so load hits all alike."""
    best = dict.fromkeys(entrants, float("inf"))
    for _ in range(rounds):
        for name, run in entrants.items():
            gc.collect()
            start = clock()
            run()
            best[name] = min(best[name], clock() - start)
    return best


def verdict(
    measure: str, value: float, *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Print a figure beside its target."""
    if at_least is not None:
        target = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    elif at_most is not None:
        target = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    else:
        target = ""
    print(f"{measure:<72}{value:>10.3f}  {target}", flush=True)
