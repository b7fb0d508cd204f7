"""Each way to do each job. It returns the CPU seconds that Garim took, and checks the result."""

import resource
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.request import Request, urlopen
from zipfile import ZipFile

import orjson

import garim
from benchmarks.interfaces.office import GARIM, Office, Sample, pieces
from garim.gate.api_keys import new_key


class Trial:
    """One new user's go at one sample. `spent` adds up the CPU time of what is measured."""

    def __init__(self, office: Office, sample: Sample) -> None:
        self.office, self.sample = office, sample
        self.user = next(office.users)
        self.session = office.gate.session(self.user)
        self.spent = 0.0

    def library(self, call: Callable[[], object]) -> str:
        start = time.process_time()
        result = call()
        self.spent += time.process_time() - start
        return str(getattr(result, "text", result))

    def program(self, *command: object, typed: str = "") -> str:
        start = _children_seconds()
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.office.folder,
            input=typed,
            capture_output=True,
            encoding="utf-8",
        )
        self.spent += _children_seconds() - start
        if done.returncode:
            raise SystemExit(f"{command} failed: {done.stderr}")
        return done.stdout

    def cli(self, *arguments: object, typed: str = "") -> str:
        return self.program(*GARIM, *arguments, "--user", self.user, typed=typed)

    def http(self, path: str, body: object) -> bytes:
        server = self.office.server
        headers = {
            "authorization": f"Bearer {new_key(self.session.caller)}",
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
        }
        start = server.cpu_seconds()
        with urlopen(Request(server.url + path, orjson.dumps(body), headers)) as response:
            reply: bytes = response.read()
        self.spent += server.cpu_seconds() - start
        return reply

    def mcp(self, tool: str, **arguments: object) -> str:
        call = {"name": tool, "arguments": arguments}
        reply = self.http(
            "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        )
        result = orjson.loads(reply.rpartition(b"data: ")[2])["result"]
        assert not result.get("isError"), result
        return "".join(block["text"] for block in result["content"])

    def is_masked(self, result: str) -> None:
        assert self.sample.phone not in result and "[전화번호-" in result

    def is_released(self, result: str) -> None:
        assert self.sample.phone in result and "[전화번호-" not in result


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _text_of(file: Path) -> str:
    if file.suffix != ".xlsx":
        return file.read_text("utf-8")
    with ZipFile(file) as book:
        return "".join(book.read(name).decode() for name in book.namelist() if ".xml" in name)


def scan_library(trial: Trial) -> None:
    assert "phone" in trial.library(partial(garim.detect, trial.sample.text))


def scan_cli(trial: Trial) -> None:
    assert "phone" in trial.cli("scan", typed=trial.sample.text)


def mask_library(trial: Trial) -> None:
    trial.is_masked(trial.library(partial(trial.session.mask, trial.sample.text)))


def mask_cli(trial: Trial) -> None:
    trial.is_masked(trial.cli("mask", typed=trial.sample.text))


def mask_peer(command: list[object], trial: Trial) -> None:
    assert trial.sample.phone not in trial.program(*command, typed=trial.sample.text)


def answer_library(trial: Trial) -> None:
    session, text = trial.session, trial.sample.text
    assert trial.library(lambda: session.release(session.mask(text))) == text


def answer_library_streamed(trial: Trial) -> None:
    answer = pieces(trial.library(partial(trial.session.mask, trial.sample.text)))
    assert trial.library(lambda: "".join(trial.session.release_stream(answer))) == trial.sample.text


def answer_cli(trial: Trial) -> None:
    masked = trial.cli("mask", typed=trial.sample.text)
    assert trial.cli("release", typed=masked) == trial.sample.text


def answer_proxy(stream: bool, trial: Trial) -> None:
    messages = [{"role": "user", "content": trial.sample.text}]
    body = {"model": "main", "stream": stream, "messages": messages}
    lines = trial.http("/v1/chat/completions", body).splitlines()
    events = [orjson.loads(line.removeprefix(b"data: ")) for line in lines if line.endswith(b"}")]
    parts = [event["choices"][0]["delta" if stream else "message"] for event in events]
    trial.is_masked(trial.office.model_read)
    assert "".join(part.get("content") or "" for part in parts) == trial.sample.text


def query_library(trial: Trial) -> None:
    trial.is_masked(trial.library(lambda: trial.session.query("crm", trial.sample.sql).text))


def query_cli(trial: Trial) -> None:
    trial.is_masked(trial.cli("query", "crm", trial.sample.sql))


def query_mcp(trial: Trial) -> None:
    trial.is_masked(trial.mcp("query", sql=trial.sample.sql, max_rows=trial.sample.size))


def report_library(trial: Trial) -> None:
    session, sql = trial.session, trial.sample.sql
    path = trial.library(lambda: session.files.report("고객.xlsx", session.query("crm", sql)))
    trial.is_masked(_text_of(Path(path)))


def report_mcp(trial: Trial) -> None:
    written = orjson.loads(trial.mcp("write_report", name="고객.xlsx", sql=trial.sample.sql))
    trial.is_masked(_text_of(trial.session.caller.folder / written["name"]))


def file_both_ways(suffix: str, by_cli: bool, trial: Trial) -> None:
    masked, released = (trial.office.folder / f"{trial.user}-{n}.{suffix}" for n in (1, 2))
    for command, call, source, target in (
        ("mask", trial.session.mask_file, trial.sample.files[suffix], masked),
        ("release", trial.session.release_file, masked, released),
    ):
        if by_cli:
            trial.cli(command, source, "-o", target)
        else:
            trial.library(partial(call, source, target))
    trial.is_masked(_text_of(masked))
    trial.is_released(_text_of(released))


WAYS: dict[str, dict[str, Callable[[Trial], None]]] = {
    "scan": {"library": scan_library, "CLI": scan_cli},
    "mask": {
        "library": mask_library,
        "CLI": mask_cli,
        "ko-pii CLI": partial(mask_peer, ["ko-pii", "--max-text-chars", 10**8, "-"]),
        "maskingtape CLI": partial(mask_peer, ["maskingtape"]),
    },
    "answer": {
        "library": answer_library,
        "library, streamed": answer_library_streamed,
        "CLI": answer_cli,
        "proxy": partial(answer_proxy, False),
        "proxy, streamed": partial(answer_proxy, True),
    },
    "query": {"library": query_library, "CLI": query_cli, "/mcp": query_mcp},
    "report": {"library": report_library, "/mcp": report_mcp},
    **{
        suffix: {
            "library": partial(file_both_ways, suffix, False),
            "CLI": partial(file_both_ways, suffix, True),
        }
        for suffix in ("csv", "xlsx")
    },
}
