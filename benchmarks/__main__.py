"""Rerun every benchmark, each in an environment that has its peers. Needs uv."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

PEERS = Path(__file__).with_name("peers")
BENCHMARKS = {
    # name: (its file of peers, whether it reads the data folder)
    "accuracy": (None, True),
    "detect": ("detect", True),
    "dictionary": (None, True),
    "columns": ("sql", False),
    "sql": ("sql", True),
    "sql_defog": (None, True),
    "files": ("files", False),
    "gateway": (None, False),
    "proxy": ("proxy", True),
    "audit": (None, False),
    "console": (None, False),
    "interfaces": ("detect", False),
}


def run(name: str, data: Path) -> int:
    peers, reads_data = BENCHMARKS[name]
    arguments = ["-m", f"benchmarks.{name}", *(["--data", str(data)] if reads_data else [])]
    requirements = str(PEERS / f"{peers}.txt")
    if name != "proxy":
        beside = ["--with-requirements", requirements] if peers else []
        return subprocess.call(["uv", "run", *beside, "python", *arguments])
    # These peers are servers, whose pins conflict with the project's. LiteLLM needs 3.14.
    with tempfile.TemporaryDirectory() as own:
        subprocess.check_call(["uv", "venv", "-q", "--python", "3.14", own])
        subprocess.check_call(["uv", "pip", "install", "-q", "--python", own, "-r", requirements])
        return subprocess.call(["uv", "run", "python", *arguments, "--peers", own])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    failed = []
    for name in options.names or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        if run(name, options.data):
            failed.append(name)
    sys.exit(f"did not finish: {', '.join(failed)}" if failed else 0)


main()
