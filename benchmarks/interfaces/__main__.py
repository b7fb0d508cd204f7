"""Each feature through each interface, on a small input, a usual one and ten times that.

    python -m benchmarks.interfaces [--rounds 3] [JOB ...]

Install benchmarks/peers/detect.txt first.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.harness import verdict
from benchmarks.interfaces.office import Office, Sample, open_office, sample
from benchmarks.interfaces.ways import WAYS, Trial

SIZES = (3, 1_000, 10_000)
"""In customers."""
ANSWER_SIZES = (3, 100, 1_000)
"""A model can write about as much as the largest, in one answer."""
PEERS = ("ko-pii CLI", "maskingtape CLI")


def best_times(
    office: Office, ways: Mapping[str, Callable[[Trial], None]], given: Sample, rounds: int
) -> dict[str, float]:
    """Return each way's best CPU time. Rounds interleave, so load hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, way in ways.items():
            way(trial := Trial(office, given))
            times[name].append(trial.spent)
    return {name: min(spent) for name, spent in times.items()}


def measure(office: Office, job: str, samples: list[Sample], rounds: int) -> None:
    times = [best_times(office, WAYS[job], given, rounds) for given in samples]
    for name in WAYS[job]:
        small, usual, large = (each[name] * 1000 for each in times)
        figures = f"{job}, {name}: {small:.1f}, {usual:.0f}, {large:.0f} ms; growth"
        verdict(figures, large / usual, at_most=None if name in PEERS else 13)
    if job == "mask":
        for given, each in zip(samples, times, strict=True):
            ratio = min(each[peer] for peer in PEERS) / each["CLI"]
            verdict(
                f"mask, CLI, {given.size:,} customers: speed to the faster peer", ratio, at_least=2
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=(2, 3, 4, 5))
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(WAYS)}; all by default")
    options = parser.parse_args()
    print(f"CPU time for {SIZES} customers, and in answers for {ANSWER_SIZES}")
    with tempfile.TemporaryDirectory() as scratch:
        # Every program starts with its bytecode cached, as an installed one does.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        samples = {size: sample(Path(scratch), size) for size in {*SIZES, *ANSWER_SIZES}}
        with open_office(Path(scratch), SIZES[-1]) as office:
            for job in options.jobs or WAYS:
                sizes = ANSWER_SIZES if job == "answer" else SIZES
                measure(office, job, [samples[size] for size in sizes], options.rounds)


main()
