"""A tool call through the gateway, against a bare pass-through on the same SDK.

    python -m benchmarks.gateway

Both stand between the same client and the same connector, over stdio and over HTTP. Each is its
own process, so its CPU time is read from the operating system (Linux). Held calls have no peer,
so they are timed through the library at two sizes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import anyio
import httpx2
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.server import MCPServer, Server
from mcp.server.stdio import stdio_server

import garim
from benchmarks.harness import race, verdict
from benchmarks.servers import cpu_seconds, listening

ROOT = Path(__file__).parents[1]
PLAIN = "다음 주 회의는 본사 3층에서 열립니다. 자료는 공유 폴더에 있습니다. "
TOKEN = "[전화번호-1]"
GARIM = [sys.executable, "-m", "garim"]


class Call(NamedTuple):
    tool: str
    arguments: dict
    times: int
    rounds: int


CALLS = {
    "no personal data": Call("notes", {"topic": "회의", "repeat": 3}, 50, 9),
    "one token out, one customer back": Call("customers", {"phone": TOKEN, "count": 1}, 50, 9),
    "100 customers back": Call("customers", {"phone": TOKEN, "count": 100}, 20, 7),
    "1,000 customers back": Call("customers", {"phone": TOKEN, "count": 1000}, 2, 3),
    "10,000 customers back": Call("customers", {"phone": TOKEN, "count": 10_000}, 1, 3),
    "1 MB of prose back": Call("notes", {"topic": "회의", "repeat": 11_000}, 1, 3),
    "10 MB of prose back": Call("notes", {"topic": "회의", "repeat": 110_000}, 1, 2),
}
POLICY = """
roles: {manager: {reveal: all}}
users: {mina: {roles: [manager]}}
connectors: {crm: {command: %s, cwd: %s}}
tools: {"crm__*": {approval: none, restore: [phone]}}
"""


def customer(n: int) -> dict:
    phone = f"010-{2345 + n // 1000}-{6789 + n % 1000}"
    return {"id": n, "phone": phone, "email": f"c{n}@example.com", "memo": f"{PLAIN}({n % 97})"}


def connector() -> None:
    server = MCPServer("crm", log_level="WARNING")

    @server.tool(structured_output=False)
    async def notes(topic: str, repeat: int) -> str:
        return PLAIN * repeat

    @server.tool(structured_output=False)
    async def customers(phone: str, count: int) -> str:
        return json.dumps(list(map(customer, range(count))), ensure_ascii=False)

    server.run()


async def pass_through(policy: str | None, port: int | None) -> None:
    """With a `policy`, it also commits the two audit rows of a call, and still checks nothing."""
    caller = garim.Gate.open(policy).session("mina").caller if policy else None
    async with Client(_stdio(_as("connector")), cache=None, validate_tool_results=False) as crm:

        async def list_tools(ctx, params):
            return await crm.list_tools()

        async def call_tool(ctx, params):
            if caller:
                caller.record("tool_call", "masked")
            result = await crm.call_tool(params.name.removeprefix("crm__"), params.arguments)
            if caller:
                caller.record("tool_result", "read")
            return result

        server = Server(
            "bare",
            on_list_tools=list_tools,
            on_call_tool=call_tool,
            get_tool_input_schema=lambda name: None,
        )
        if port:
            app = server.streamable_http_app(stateless_http=True, json_response=True)
            await uvicorn.Server(uvicorn.Config(app, port=port, log_level="warning")).serve()
            return
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())


def _as(role: str, *more: str) -> list[str]:
    return [sys.executable, "-m", "benchmarks.gateway", "--role", role, *more]


def _stdio(command: list[str]) -> StdioServerParameters:
    return StdioServerParameters(command=command[0], args=command[1:], cwd=ROOT)


def _children(pid: int) -> set[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(child) for each in lists for child in each.read_text().split()}


@asynccontextmanager
async def _client(command: list[str], key: str | None, folder: Path) -> AsyncIterator[tuple]:
    """Yield a client and the middle process. With a `key` it is reached over HTTP."""
    before = _children(os.getpid())
    async with AsyncExitStack() as stack:
        transport = _stdio(command)
        if key:
            server = stack.enter_context(listening(command, folder, {"PYTHONPATH": str(ROOT)}, key))
            http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=120)
            await stack.enter_async_context(http)
            transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
        client = Client(transport, cache=None, validate_tool_results=False)
        await stack.enter_async_context(client)
        await client.call_tool("crm__customers", {"phone": "", "count": 100})
        yield client, (_children(os.getpid()) - before).pop()


async def compare(transport: str, folder: Path, most: int) -> None:
    policy = folder / "garim.yaml"
    policy.write_text(POLICY % (json.dumps(_as("connector")), ROOT))
    ours, key = [*GARIM, "mcp", "--config", str(policy), "--user", "mina"], None
    if transport == "http":
        ours = [*GARIM, "serve", "--config", str(policy)]
        made = [*GARIM, "user", "key", "mina", "--config", str(policy)]
        key = subprocess.check_output(made, text=True, stderr=subprocess.DEVNULL).strip()
    commands = [_as("bare"), ours, _as("bare", "--audit", str(policy))]
    async with AsyncExitStack() as stack:
        entrants = [await stack.enter_async_context(_client(c, key, folder)) for c in commands]
        for label, call in list(CALLS.items())[:most]:
            rounds = [[await _timed(*each, call) for each in entrants] for _ in range(call.rounds)]
            bare, mine, floor = (
                [min(column) for column in zip(*own, strict=True)]
                for own in zip(*rounds, strict=True)
            )
            print(f"{transport}: {label}")
            measures = ("CPU, whole call", "CPU, middle process alone", "elapsed")
            for measure, theirs, taken in zip(measures, bare, mine, strict=True):
                said = f"  {measure}: {taken:.2f} ms against {theirs:.2f} ms"
                verdict(said, taken / theirs, at_most=None if "alone" in measure else 1.3)
            verdict("  pass-through with the audit alone, CPU", floor[0] / bare[0])


async def _timed(client: Client, pid: int, call: Call) -> list[float]:
    """Return milliseconds a call: CPU of all three processes, CPU of the middle one, elapsed."""
    everyone = [os.getpid(), pid, *_children(pid)]

    def clocks() -> list[float]:
        return [sum(map(cpu_seconds, everyone)), cpu_seconds(pid), time.perf_counter()]

    start = clocks()
    for _ in range(call.times):
        result = await client.call_tool(f"crm__{call.tool}", call.arguments)
        if result.is_error:
            raise SystemExit(f"the call failed: {result.content}")
    return [(end - begun) * 1000 / call.times for begun, end in zip(start, clocks(), strict=True)]


def held_calls(folder: Path) -> None:
    """Hold, show, approve and send a call whose tokens are all restored."""
    policy = folder / "held.yaml"
    policy.write_text(POLICY.partition("connectors")[0])
    with garim.Gate.open(policy) as gate:
        gate.tool(lambda body=None, file=None: "sent", name="mail", files={"file": "base64"})
        session = gate.session("mina", "held")
        rules = [{"match": kind, "mode": "token", "kind": kind} for kind in ("phone", "email")]

        def calls(count: int) -> dict[str, dict]:
            records = list(map(customer, range(count)))
            table = session.mask_table(records, rules, unknown_column_action="pass")
            return {
                "records": {"body": [dict(zip(table.columns, r, strict=True)) for r in table.rows]},
                "lines of text": {"body": "\n".join(" ".join(r[1:]) for r in table.rows)},
                "rows attached": {"file": session.files.report(f"{count}.xlsx", table).name},
            }

        def whole_life(arguments: dict) -> None:
            with suppress(garim.ApprovalRequired):
                session.tools.call("mail", arguments)
            [held] = session.tools.approvals.list()
            session.tools.approvals.show(held.id)
            session.tools.approvals.approve(held.id)
            session.tools.call("mail", arguments)

        small, large = calls(5000), calls(50_000)
        print("held, shown, approved and sent: 50,000 against 5,000")
        for label in small:
            best = race(
                {
                    size: partial(whole_life, made[label])
                    for size, made in enumerate((small, large))
                },
                rounds=2,
            )
            verdict(f"  {label}: {best[1]:.2f} s against {best[0]:.2f} s", best[1] / best[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["stdio", "http", "held"])
    parser.add_argument("--rows", type=int, default=len(CALLS), help="how many of the calls")
    parser.add_argument("--data", help="not needed: the calls are made up")
    parser.add_argument("--role", choices=["connector", "bare"], help=argparse.SUPPRESS)
    parser.add_argument("--audit", help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.role == "connector":
        connector()
    elif options.role == "bare":
        anyio.run(pass_through, options.audit, options.port)
    else:
        for part in [options.only] if options.only else ["stdio", "http", "held"]:
            with tempfile.TemporaryDirectory() as folder:
                if part == "held":
                    held_calls(Path(folder))
                else:
                    anyio.run(compare, part, Path(folder), options.rows)


if __name__ == "__main__":
    main()
