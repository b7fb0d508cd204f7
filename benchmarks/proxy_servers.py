"""The three proxies as processes of their own, and the provider behind them."""

import asyncio
import os
import re
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import orjson
from aiohttp import web

from benchmarks.servers import Server, listening

PIECE = 3
"""Characters in each streamed chunk, which is about one of a model's tokens in Korean."""

_ANSWER = (
    "확인했습니다. {name} 고객님의 문의는 오늘 접수되었고, 담당 부서에서 내용을 검토한 뒤 "
    "영업일 기준 이틀 안에 {phone} 번호로 연락드릴 예정입니다. 더 필요한 것이 있으면 말씀해 주세요."
)
_NAME, _PHONE = re.compile(r"\[이름-\d+\]"), re.compile(r"\[전화번호-\d+\]")


class Provider:
    """Answers with the name and the phone that it was sent last, as a model would."""

    url = ""
    pause = 0.0
    """Seconds between chunks. With none, the whole stream is written at once."""

    async def chat(self, request: web.Request) -> web.StreamResponse:
        asked = orjson.loads(await request.read())["messages"][-1]["content"]
        name, phone = (
            (_NAME.findall(asked) or ["[이름-1]"]),
            (_PHONE.findall(asked) or ["[전화번호-1]"]),
        )
        text = _ANSWER.format(name=name[0], phone=phone[0])
        deltas = [{"content": text[at : at + PIECE]} for at in range(0, len(text), PIECE)]
        events = [_chunk({"role": "assistant", "content": ""}), *map(_chunk, deltas)]
        events.append(_chunk({}, "stop") + b"data: [DONE]\n\n")
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for data in events if self.pause else [b"".join(events)]:
            await asyncio.sleep(self.pause)
            await response.write(data)
        return response


def _chunk(delta: dict[str, str], finish_reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
    head = {"id": "chatcmpl-B9MBs8Cjcv", "object": "chat.completion.chunk", "created": 1767225600}
    return b"data: %b\n\n" % orjson.dumps({**head, "model": "main", "choices": [choice]})


@asynccontextmanager
async def providing() -> AsyncIterator[Provider]:
    provider, app = Provider(), web.Application(client_max_size=2**26)
    app.router.add_post("/v1/chat/completions", provider.chat)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    provider.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield provider
    finally:
        await runner.cleanup()


@contextmanager
def garim(folder: Path, upstream: str) -> Iterator[Server]:
    """Every default but the rate limit, and a user who has the values restored."""
    (folder / "garim.yaml").write_text(
        "roles: {manager: {reveal: all}}\nusers: {mina: {roles: [manager]}}\n"
        f'models: {{main: {{base_url: "{upstream}/v1"}}}}\n'
        "server: {requests_per_minute: 10000000}\n"
    )
    command = [sys.executable, "-m", "garim"]
    key = subprocess.check_output([*command, "user", "key", "mina"], cwd=folder, text=True)
    with listening([*command, "serve"], folder, {}, key.strip()) as server:
        yield server


@contextmanager
def korean_pii_gateway(folder: Path, upstream: str, peers: Path) -> Iterator[Server]:
    command = [str(peers / "bin/uvicorn"), "--factory", "korean_pii_gateway.app:create_app"]
    settings = {"KPG_UPSTREAM_BASE_URL": upstream, "KPG_AUDIT_LOG": str(folder / "audit.jsonl")}
    with listening([*command, "--no-access-log"], folder, settings, "none") as server:
        yield server


@contextmanager
def litellm(folder: Path, upstream: str, peers: Path) -> Iterator[Server]:
    """With no guardrail and no database: it masks and records nothing."""
    (folder / "litellm.yaml").write_text(
        "model_list:\n- model_name: main\n"
        f'  litellm_params: {{model: openai/main, api_base: "{upstream}/v1", api_key: none}}\n'
    )
    key = f"sk-{os.urandom(24).hex()}"
    command = [str(peers / "bin/litellm"), "--config", "litellm.yaml", "--host", "127.0.0.1"]
    settings = {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOG": "ERROR",
        "LITELLM_MASTER_KEY": key,
    }
    with listening([*command, "--telemetry", "False"], folder, settings, key) as server:
        yield server
