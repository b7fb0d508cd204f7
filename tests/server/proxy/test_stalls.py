"""A provider that falls silent costs one clear error, and holds up nobody else."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from garim.sources import providers
from tests.provider import HANG
from tests.server.proxy.conftest import MODELS, SDK_ERRORS, user


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(providers, "SILENT_SECONDS", 1)


@pytest.mark.parametrize("size", [1, 12_000_000], ids=["read", "unread"])
def test_a_provider_that_sends_no_headers_is_hung_up_on(start, chat, size):
    with socket.create_server(("127.0.0.1", 0)) as deaf, ThreadPoolExecutor() as pool:
        entry = (
            f'{{base_url: "http://127.0.0.1:{deaf.getsockname()[1]}", model: d, allow: [images]}}'
        )
        proxy = start(models=f"{MODELS}  deaf: {entry}\n")
        picture = {"type": "image_url", "image_url": {"url": "A" * size}}
        request = {"model": "deaf", "messages": [user([picture])], "stream": True}
        proxy.key("mina")
        stalled = pool.submit(proxy.post, "chat/completions", request, timeout=30)
        with deaf.accept()[0] as connection:
            assert chat.ask(proxy, "still served").text == "still served"
            assert stalled.result().status_code == 504
            assert "sent nothing for 1 s" in stalled.result().json()["error"]["message"]
            connection.settimeout(10)
            while connection.recv(2**20):
                pass


def test_a_stream_that_stops_ends_in_an_error_without_its_tail(proxy, provider, streamed):
    provider.say(["번호는 ", "010-2345-", HANG])
    with pytest.raises(SDK_ERRORS, match="timeout_seconds"):
        streamed.ask(proxy, "hi", user="joon")
    assert "".join(streamed.pieces) == "번호는 "
    assert provider.hung_up.wait(5)
    assert streamed.ask(proxy, "again").text == "again"


@pytest.mark.parametrize("asked", [{}, {"stream": True, "reasoning_effort": "high"}])
def test_a_model_that_works_unheard_is_given_longer(proxy, provider, monkeypatch, asked):
    monkeypatch.setattr(providers, "SLOW_SECONDS", 0.3)
    provider.say([HANG])
    said = proxy.post("chat/completions", {"model": "main", "messages": [user("hi")], **asked})
    assert "sent nothing for 0.3 s" in said.text
