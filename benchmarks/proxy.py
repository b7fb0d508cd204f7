"""Streamed requests per CPU-second beside korean-pii-gateway and LiteLLM, and the cost of history.

    python -m benchmarks.proxy --data DATA --peers VENV [--without-litellm] [streams] [history]

Install benchmarks/peers/proxy.txt in VENV first.
"""

import argparse
import asyncio
import random
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from itertools import count
from pathlib import Path

import aiohttp
import orjson

from benchmarks import proxy_servers
from benchmarks.accuracy import read_set
from benchmarks.harness import race, verdict
from benchmarks.servers import Server

CLIENTS = 32
SYSTEM = {"role": "system", "content": "당신은 보험사 상담원입니다. 짧고 정중하게 답하세요."}
PACES = {"written at once": 0.0, "a chunk every 20 ms": 0.02}
TARGETS = {"korean-pii-gateway": 2, "LiteLLM": 15}
Messages = list[dict[str, str]]


def questions(data: Path) -> Iterator[tuple[str, str]]:
    """Yield a message and its phone number. No message or number comes twice."""
    chance = random.Random(7)
    lines = [line for row in read_set(data, "clean_chat") for line in row.text.splitlines()]
    names = [f"{a}{b}{c}" for a in "김이박최정" for b in "민서지현수" for c in "준연우호아"]
    for number in count(23_450_000):
        phone = f"010-{number // 10_000}-{number % 10_000:04}"
        said = " ".join(chance.sample(lines, 8))
        yield f"{chance.choice(names)} 고객님({phone}) 문의입니다. {said}", phone


class Load:
    """Sends requests, and adds up the CPU time that the servers spend on each."""

    def __init__(
        self, runner: asyncio.Runner, http: aiohttp.ClientSession, data: Path, rounds: int
    ) -> None:
        self.rounds = rounds
        self._runner = runner
        self._http = http
        self._questions = questions(data)
        self.spent = 0.0

    def time(self, server: Server, requests: int, job: Callable[[], Awaitable[object]]) -> None:
        """Run `job` that many times, from several clients at once."""
        waiting = iter(range(requests))

        async def client() -> None:
            for _ in waiting:
                await job()

        async def clients() -> None:
            await asyncio.gather(*(client() for _ in range(CLIENTS)))

        before = server.cpu_seconds()
        self._runner.run(clients())
        self.spent += (server.cpu_seconds() - before) / requests

    async def turn(self, server: Server, history: Messages, restores: bool) -> Messages:
        question, phone = next(self._questions)
        messages = [*history, {"role": "user", "content": question}]
        async with self._http.post(
            f"{server.url}/v1/chat/completions",
            data=orjson.dumps({"model": "main", "messages": messages, "stream": True}),
            headers={"authorization": f"Bearer {server.key}", "content-type": "application/json"},
        ) as response:
            *events, done = (await response.read()).strip().split(b"\n\n")
        assert done == b"data: [DONE]", done
        deltas = (orjson.loads(event[5:])["choices"][0]["delta"] for event in events)
        answer = "".join(delta.get("content") or "" for delta in deltas)
        assert answer.endswith("주세요.") and (phone in answer or not restores), answer
        return [*messages, {"role": "assistant", "content": answer}]


def streams(load: Load, provider: proxy_servers.Provider, servers: dict[str, Server]) -> None:
    for pace, provider.pause in PACES.items():
        entrants = {
            name: partial(
                load.time,
                server,
                2 * CLIENTS if name == "LiteLLM" else 10 * CLIENTS,
                partial(load.turn, server, [SYSTEM], name == "Garim"),
            )
            for name, server in servers.items()
        }
        best = race(entrants, load.rounds, lambda: load.spent)
        for name, seconds in best.items():
            verdict(f"{pace}: {name}, requests per CPU-second", 1 / seconds)
        for name in best.keys() & TARGETS:
            verdict(f"{pace}: times {name}", best[name] / best["Garim"], at_least=TARGETS[name])


def history(load: Load, provider: proxy_servers.Provider, servers: dict[str, Server]) -> None:
    """Time one more turn of conversations that have reached each length."""
    provider.pause, garim = 0.0, servers["Garim"]
    chats: list[Messages] = [[SYSTEM] for _ in range(CLIENTS)]

    async def extend() -> None:
        chat = chats.pop(0)
        chats.append(await load.turn(garim, chat, True))

    def spent(server: Server, requests: int, job: Callable[[], Awaitable[object]]) -> float:
        before = load.spent
        load.time(server, requests, job)
        return 1000 * (load.spent - before)

    peer = servers["korean-pii-gateway"]
    for turns in (1, 10, 50):
        load.time(garim, CLIENTS * max(turns - len(chats[0]) // 2, 1), extend)
        label = f"after {turns} turns ({len(orjson.dumps(chats[0])) / 1000:.0f} kB), CPU ms"
        theirs = partial(load.turn, peer, chats[0], False)
        times = [
            (spent(garim, 2 * CLIENTS, extend), spent(peer, 2 * CLIENTS, theirs)) for _ in "123"
        ]
        verdict(f"{label}: Garim", min(mine for mine, _ in times))
        verdict(f"{label}: korean-pii-gateway", min(other for _, other in times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--without-litellm", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("parts", nargs="*", default=["streams", "history"])
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        runner, inside = stack.enter_context(asyncio.Runner()), AsyncExitStack()
        stack.callback(lambda: runner.run(inside.aclose()))

        async def opened() -> tuple[proxy_servers.Provider, aiohttp.ClientSession]:
            provider = await inside.enter_async_context(proxy_servers.providing())
            connector = aiohttp.TCPConnector(keepalive_timeout=2)
            session = aiohttp.ClientSession(connector=connector)
            return provider, await inside.enter_async_context(session)

        provider, http = runner.run(opened())
        where = (folder, provider.url, arguments.peers.absolute())
        starting = {
            "Garim": proxy_servers.garim(*where[:2]),
            "korean-pii-gateway": proxy_servers.korean_pii_gateway(*where),
        }
        if not arguments.without_litellm:
            starting["LiteLLM"] = proxy_servers.litellm(*where)
        servers = {name: stack.enter_context(server) for name, server in starting.items()}
        load = Load(runner, http, arguments.data, arguments.rounds)
        for part in arguments.parts:
            {"streams": streams, "history": history}[part](load, provider, servers)


if __name__ == "__main__":
    main()
