"""Run the proxy against a real llama.cpp server, on all three chat APIs, streamed and not.

    python -m checks.llama_cpp --server PATH/llama-server --model MODEL.gguf

Any chat model will do. A tap between Garim and the server records every byte that the server gets.
A grammar makes the model write the token, so that a weak model still tests the restoring.
"""

import argparse
import http.client
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import anthropic
import openai

import garim
from tests.serving import key_for, serving

NAME, PHONE = "김민수", "010-2345-6789"
POLICY = """
roles: {{manager: {{reveal: all}}}}
users: {{mina: {{roles: [manager]}}}}
language: en
models:
  main: {{api: openai, base_url: "http://127.0.0.1:{port}/v1"}}
  local: {{api: anthropic, base_url: "http://127.0.0.1:{port}"}}
"""
QUESTION = {"role": "user", "content": f"{NAME} 고객님's number is {PHONE}. What is the number?"}
GRAMMAR = 'root ::= "Call [PHONE-1] today."'


def chat(client: openai.OpenAI, turns: list[Any], stream: bool) -> str:
    request: dict[str, Any] = {"model": "main", "messages": turns, "max_tokens": 40}
    if not stream:
        reply = client.chat.completions.create(**request)
        return str(reply.choices[0].message.content)
    with client.chat.completions.stream(**request) as events:
        return str(events.get_final_completion().choices[0].message.content)


def responses(client: openai.OpenAI, turns: list[Any], stream: bool) -> str:
    # llama.cpp wants an assistant's turn as a whole output item.
    items = [
        {**turn, "type": "message", "content": [{"type": "output_text", "text": turn["content"]}]}
        if turn["role"] == "assistant"
        else turn
        for turn in turns
    ]
    request: dict[str, Any] = {"model": "main", "input": items, "max_output_tokens": 40}
    if not stream:
        return str(client.responses.create(**request).output_text)
    events = list(client.responses.create(**request, stream=True))
    text = "".join(e.delta for e in events if e.type == "response.output_text.delta")
    assert text == events[-1].response.output_text
    return text


def messages(client: anthropic.Anthropic, turns: list[Any], stream: bool) -> str:
    request: dict[str, Any] = {"model": "local", "messages": turns, "max_tokens": 40}
    if not stream:
        return str(client.messages.create(**request).content[0].text)
    with client.messages.stream(**request) as events:
        return events.get_final_text()


@contextmanager
def llama_server(program: Path, model: Path) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [str(program), "-m", str(model), "--port", str(port), "-c", "2048", "-t", "1"]
    process = subprocess.Popen(
        [*command, "--log-disable", "--grammar", GRAMMAR, "--embeddings", "--pooling", "mean"]
    )
    try:
        while not _healthy(port):
            if process.poll() is not None:
                raise SystemExit("llama-server did not start")
            time.sleep(0.2)
        yield port
    finally:
        process.terminate()
        process.wait()


def _healthy(port: int) -> bool:
    with suppress(OSError):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@contextmanager
def tap(port: int, received: bytearray) -> Iterator[int]:
    """Relay connections to `port`, and keep what is sent to it."""

    def pump(source: socket.socket, target: socket.socket, kept: bytearray) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                kept += data
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def accept(listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for ends in ((near, far, received), (far, near, bytearray())):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield listener.getsockname()[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True)
    arguments, received = parser.parse_args(), bytearray()
    with ExitStack() as stack:
        port = stack.enter_context(llama_server(arguments.server, arguments.model))
        policy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "garim.yaml"
        policy.write_text(POLICY.format(port=stack.enter_context(tap(port, received))))
        gate = stack.enter_context(garim.Gate.open(policy))
        url, key = stack.enter_context(serving(gate)), key_for(gate, "mina")
        gpt = openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)
        claude = anthropic.Anthropic(base_url=url, api_key=key, max_retries=0)
        for ask, client in ((chat, gpt), (responses, gpt), (messages, claude)):
            for stream in (False, True):
                turns: list[Any] = [QUESTION]
                for _ in range(2):
                    answer = ask(client, turns, stream)
                    print(f"{ask.__name__:<10} stream={stream!s:<6} {answer!r}", flush=True)
                    assert PHONE in answer, "the token was not restored"
                    turns += [{"role": "assistant", "content": answer}, QUESTION]
        assert claude.messages.count_tokens(model="local", messages=[QUESTION]).input_tokens > 0
        assert gpt.embeddings.create(model="main", input=QUESTION["content"]).data[0].embedding
        print("models:", [model.id for model in gpt.models.list()])
    assert b"[PHONE-1]" in received and b"[PERSON-1]" in received
    assert not any(value.encode() in received for value in (NAME, PHONE, key))
    print(
        f"passed: no name, number or Garim key in the {len(received):,} bytes that the server got"
    )


if __name__ == "__main__":
    main()
