import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.gate.tools.conftest import crm  # noqa: F401


@pytest.fixture
def anyio_backend():
    return "asyncio"


def command(connector):
    """The `command:` of one of the connectors in tests/connectors."""
    return json.dumps(
        [sys.executable, str(Path(__file__).parents[2] / f"connectors/{connector}.py")]
    )


def over_stdio(gate, user, **options):
    words = ["-m", "garim", "mcp", "--config", str(gate.file), "--user", user]
    return Client(StdioServerParameters(command=sys.executable, args=words), **options)


@asynccontextmanager
async def over_http(url, key, conversation=None, **options):
    headers = {"Authorization": f"Bearer {key}"}
    headers |= {"X-Garim-Conversation": conversation} if conversation else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client,
    ):
        yield client


def text_of(result):
    return "\n".join(block.text for block in result.content if block.type == "text")
