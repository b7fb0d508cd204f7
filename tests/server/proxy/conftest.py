"""The real server between the official SDKs and a recording provider."""

import json
import textwrap
from contextlib import ExitStack
from dataclasses import dataclass

import anthropic
import httpx2
import openai
import pytest

from garim.store.audit_search import Filter, rows
from tests.provider import recording
from tests.serving import key_for, serving

PROVIDER_KEY = "provider-key-abcdef"
MODELS = """
models:
  main: {api: openai, base_url: "URL", api_key_env: PROVIDER_KEY, SETTINGS}
  claude: {api: anthropic, base_url: "URL", api_key_env: PROVIDER_KEY, SETTINGS}
"""
PHONE, OTHER_PHONE, EMAIL = "010-2345-6789", "010-9876-5432", "minsu@example.com"
RRN = "900101-1234568"


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def turns_of(received):
    return received.json.get("messages") or received.json["input"]


class Proxy:
    def __init__(self, gate, url, stack):
        self.gate, self.url = gate, url
        self.http = stack.enter_context(httpx2.Client(verify=False))
        self._keys = {}

    def key(self, user):
        if user not in self._keys:
            self._keys[user] = key_for(self.gate, user)
        return self._keys[user]

    def _options(self, user, conversation):
        headers = {"X-Garim-Conversation": conversation} if conversation else {}
        options = {"max_retries": 0, "default_headers": headers, "http_client": self.http}
        return {"api_key": self.key(user), **options}

    def openai(self, user="mina", conversation=None):
        return openai.OpenAI(base_url=f"{self.url}/v1", **self._options(user, conversation))

    def anthropic(self, user="mina", conversation=None):
        return anthropic.Anthropic(base_url=self.url, **self._options(user, conversation))

    def post(self, path, body=None, user="mina", headers=(), **options):
        headers = {"authorization": f"Bearer {self.key(user)}", **dict(headers)}
        return self.http.post(f"{self.url}/v1/{path}", json=body, headers=headers, **options)

    def audit(self):
        found = sorted(rows(self.gate.store.database, Filter()), key=lambda row: row.seq)
        return [row.event for row in found if row.event.path.startswith("model_")]


@pytest.fixture
def provider():
    with recording() as provider:
        yield provider


@pytest.fixture
def start(open_gate, provider, monkeypatch):
    """Start a server. Each call starts another on the same store."""
    monkeypatch.setenv("PROVIDER_KEY", PROVIDER_KEY)
    with ExitStack() as stack:

        def started(policy="", settings="", models=MODELS):
            models = textwrap.dedent(models).replace("URL", provider.url)
            gate = open_gate(models.replace("SETTINGS", settings) + textwrap.dedent(policy))
            return Proxy(gate, stack.enter_context(serving(gate)), stack)

        yield started


@pytest.fixture
def proxy(start):
    return start()


@dataclass
class Answer:
    text: str
    calls: list
    history: list
    """The reply, as an app would send it back."""


class Api:
    """One way to chat, so that a test holds for all three APIs, streamed or not."""

    def __init__(self, name, streamed):
        self.name, self.streamed = name, streamed
        self.model = "claude" if name == "messages" else "main"
        self.pieces = []

    def ask(self, proxy, turns, user="mina", conversation=None, on_piece=None, **options):
        turns = [{"role": "user", "content": turns}] if isinstance(turns, str) else turns
        sdk = proxy.anthropic if self.name == "messages" else proxy.openai
        self.pieces.clear()

        def took(piece):
            self.pieces.append(piece)
            if on_piece and piece:
                on_piece(piece)

        return getattr(self, f"_{self.name}")(sdk(user, conversation), turns, took, **options)

    def result(self, answer, text):
        """Return the turns that answer the reply's tool call."""
        last = answer.history[-1]
        if self.name == "chat":
            return [{"role": "tool", "tool_call_id": last["tool_calls"][0]["id"], "content": text}]
        if self.name == "responses":
            return [{"type": "function_call_output", "call_id": last["call_id"], "output": text}]
        block = {"type": "tool_result", "tool_use_id": last["content"][-1]["id"], "content": text}
        return [{"role": "user", "content": [block]}]

    def _chat(self, client, turns, took, **options):
        options = {"model": self.model, "messages": turns, **options}
        if self.streamed:
            with client.chat.completions.stream(**options) as stream:
                for event in stream:
                    if event.type == "content.delta":
                        took(event.delta)
                message = stream.get_final_completion().choices[0].message
        else:
            message = client.chat.completions.create(**options).choices[0].message
        said = {"role": "assistant", "content": message.content}
        calls = [(c.id, c.function.name, c.function.arguments) for c in message.tool_calls or ()]
        if calls:
            said["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": given}}
                for id, name, given in calls
            ]
        return Answer(message.content or "", [(n, json.loads(a)) for _, n, a in calls], [said])

    def _responses(self, client, turns, took, **options):
        options = {"model": self.model, "input": turns, **options}
        if self.streamed:
            events = []
            for event in client.responses.create(stream=True, **options):
                events.append(event)
                if event.type == "response.output_text.delta":
                    took(event.delta)
            response = events[-1].response
            assert "".join(self.pieces) == response.output_text
            assert [event.sequence_number for event in events] == list(range(len(events)))
            deltas = [e.delta for e in events if e.type.endswith("arguments.delta")]
            assert deltas == [i.arguments for i in response.output if i.type == "function_call"]
        else:
            response = client.responses.create(**options)
        calls = [(i.name, json.loads(i.arguments)) for i in response.output if hasattr(i, "name")]
        return Answer(response.output_text, calls, [item.to_dict() for item in response.output])

    def _messages(self, client, turns, took, **options):
        options = {"model": self.model, "messages": turns, "max_tokens": 99, **options}
        if self.streamed:
            with client.messages.stream(**options) as stream:
                for piece in stream.text_stream:
                    took(piece)
                content = stream.get_final_message().content
        else:
            content = client.messages.create(**options).content
        text = "".join(block.text for block in content if block.type == "text")
        calls = [(block.name, block.input) for block in content if block.type == "tool_use"]
        blocks = [block.model_dump(exclude_none=True) for block in content]
        return Answer(text, calls, [{"role": "assistant", "content": blocks}])


NAMES = ("chat", "responses", "messages")
SDK_ERRORS = (openai.APIError, anthropic.APIError)


@pytest.fixture(params=[f"{name}{form}" for name in NAMES for form in ("", "-streamed")])
def api(request):
    return Api(request.param.partition("-")[0], "-" in request.param)


@pytest.fixture(params=NAMES)
def streamed(request):
    return Api(request.param, True)


@pytest.fixture(params=NAMES)
def whole(request):
    return Api(request.param, False)


@pytest.fixture
def chat():
    return Api("chat", False)
