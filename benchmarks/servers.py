"""A server as a process of its own, whose CPU time can be read."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Server:
    url: str
    key: str
    pid: int

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.pid)


def cpu_seconds(pid: int) -> float:
    """Return the user and system time of all of a process's threads. Linux only."""
    return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid gives


@contextmanager
def listening(
    command: list[str], folder: Path, settings: dict[str, str], key: str
) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = folder / f"{port}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--port", str(port)],
            cwd=folder,
            env=os.environ | settings,
            stdout=output,
            stderr=output,
        )
    try:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        else:
            raise SystemExit(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
        yield Server(f"http://127.0.0.1:{port}", key, process.pid)
    finally:
        process.terminate()
        process.wait()
