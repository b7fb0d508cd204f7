"""A tool call through the gateway, against a bare pass-through on the same SDK.

    python -m benchmarks.gateway

Both stand between the same client and the same connector, over stdio. Each is its own process,
so its CPU time is read from the operating system (Linux).
"""

import argparse
import json
import os
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from mcp.server import MCPServer, Server
from mcp.server.stdio import stdio_server

import garim
from benchmarks.harness import verdict

ROOT = Path(__file__).parents[1]
PLAIN = "다음 주 회의는 본사 3층에서 열립니다. 자료는 공유 폴더에 있습니다. "
CALLS = {
    "no personal data": ("notes", {"topic": "회의", "repeat": 3}),
    "one token out, one customer back": ("customers", {"phone": "[전화번호-1]", "count": 1}),
    "one token out, 100 customers back": ("customers", {"phone": "[전화번호-1]", "count": 100}),
}
POLICY = """
roles: {manager: {reveal: all}}
users: {mina: {roles: [manager]}}
connectors: {crm: {command: %s, cwd: %s}}
tools: {"crm__*": {approval: none, restore: [phone]}}
"""


def connector() -> None:
    server = MCPServer("crm", log_level="WARNING")

    @server.tool(structured_output=False)
    async def notes(topic: str, repeat: int) -> str:
        return PLAIN * repeat

    @server.tool(structured_output=False)
    async def customers(phone: str, count: int) -> str:
        rows = [
            {"id": n, "phone": f"010-2345-{6789 + n}", "email": f"c{n}@example.com", "memo": PLAIN}
            for n in range(count)
        ]
        return json.dumps(rows, ensure_ascii=False)

    server.run()


async def pass_through(policy: str | None) -> None:
    """With a `policy`, it also commits the two audit rows of a call, and still checks nothing."""
    caller = garim.Gate.open(policy).session("mina").caller if policy else None
    async with Client(_as("connector"), cache=None, validate_tool_results=False) as upstream:

        async def list_tools(ctx, params):
            return await upstream.list_tools()

        async def call_tool(ctx, params):
            if caller:
                caller.record("tool_call", "masked")
            result = await upstream.call_tool(params.name.removeprefix("crm__"), params.arguments)
            if caller:
                caller.record("tool_result", "read")
            return result

        server = Server("bare", on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())


def _as(role: str, *more: str) -> StdioServerParameters:
    words = ["-m", "benchmarks.gateway", "--role", role, *more]
    return StdioServerParameters(command=sys.executable, args=words, cwd=ROOT)


def _children(pid: int) -> set[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(child) for each in lists for child in each.read_text().split()}


def _cpu(pid: int) -> float:
    """Read another process's CPU clock, whose id Linux derives from its pid."""
    return time.clock_gettime((~pid << 3) | 2)


async def compare(calls: int, rounds: int, folder: Path) -> None:
    policy = folder / "garim.yaml"
    upstream = _as("connector")
    policy.write_text(POLICY % (json.dumps([upstream.command, *upstream.args]), ROOT))
    words = ["-m", "garim", "mcp", "--config", str(policy), "--user", "mina"]
    gateway = StdioServerParameters(command=sys.executable, args=words)
    audited = _as("bare", "--audit", str(policy))
    servers = {"bare": _as("bare"), "garim": gateway, "audited": audited}
    async with AsyncExitStack() as stack:
        entrants: dict[str, tuple[Client, int]] = {}
        for name, server in servers.items():
            before = _children(os.getpid())
            client = Client(server, cache=None, validate_tool_results=False)
            await stack.enter_async_context(client)
            await client.call_tool("crm__customers", {"phone": "", "count": 100})
            entrants[name] = client, (_children(os.getpid()) - before).pop()
        for label, (tool, arguments) in CALLS.items():
            times: dict[str, list[list[float]]] = {name: [] for name in entrants}
            for _ in range(rounds):
                for name, (client, pid) in entrants.items():
                    times[name].append(await _timed(client, pid, tool, arguments, calls))
            bare, ours, floor = (
                [min(column) for column in zip(*times[n], strict=True)] for n in times
            )
            print(label)
            measures = ("CPU, whole call", "CPU, middle process alone", "elapsed")
            for measure, theirs, mine in zip(measures, bare, ours, strict=True):
                said = f"  {measure}: {mine:.2f} ms against {theirs:.2f} ms"
                verdict(said, mine / theirs, at_most=None if "alone" in measure else 1.3)
            verdict("  pass-through with the audit alone, CPU", floor[0] / bare[0])
            verdict("  pass-through with the audit alone, elapsed", floor[2] / bare[2])


async def _timed(client: Client, pid: int, tool: str, arguments: dict, calls: int) -> list[float]:
    """Return milliseconds a call: CPU of all three processes, CPU of the middle one, elapsed."""
    everyone = [os.getpid(), pid, *_children(pid)]

    def clocks() -> list[float]:
        return [sum(map(_cpu, everyone)), _cpu(pid), time.perf_counter()]

    start = clocks()
    for _ in range(calls):
        result = await client.call_tool(f"crm__{tool}", arguments)
        if result.is_error:
            raise SystemExit(f"the call failed: {result.content}")
    return [(end - begun) * 1000 / calls for begun, end in zip(start, clocks(), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--data", help="not needed: the calls are made up")
    parser.add_argument("--role", choices=["connector", "bare"], help=argparse.SUPPRESS)
    parser.add_argument("--audit", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.role == "connector":
        connector()
    elif options.role == "bare":
        anyio.run(pass_through, options.audit)
    else:
        with tempfile.TemporaryDirectory() as folder:
            anyio.run(compare, options.calls, options.rounds, Path(folder))


if __name__ == "__main__":
    main()
