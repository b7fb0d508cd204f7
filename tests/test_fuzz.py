"""Damaged input is refused or read; it never crashes a parser. `GARIM_FUZZ=2000` runs longer."""

import io
import json
import os
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

import garim
from garim.demo.data import create_demo
from garim.drill.binary_documents import BINARY_WRITERS
from garim.drill.documents import WRITERS
from garim.gate.entrance import Entrance
from garim.gate.files import file_text, rewrite_file
from garim.policy.parse import parse_policy
from tests.formats.documents import PACKAGES
from tests.formats.planting import Plants, parts
from tests.provider import recording
from tests.serving import key_for, serving

ROUNDS = int(os.environ.get("GARIM_FUZZ", 12))
TEXTS = {
    "a.json": r'{"a": [1, "010-2345-6789", {"b": "{\"x\": \"\u0041\"}"}]}',
    "a.html": "<p title='a@b.com'>010-<b>2345</b>-6789&amp;<script>x='a'</script><!-- c --></p>",
    "a.md": "---\na: b\n---\n|이름|b|\n|-|-|\n|김하늘|[x](http://a/b)|\n",
    "a.csv": '이름,b\n"김,""a",010-2345-6789\n',
    "a.xml": "<?xml version='1.0'?><a b='c'><![CDATA[a@b.com]]><d>e&#65;</d></a>",
    "a.eml": "To: =?utf-8?b?6rmA?= <a@b.com>\nContent-Transfer-Encoding: base64\n\nYUBiLmNvbQ==\n",
}
SQL = (
    "with k as (select customer_id, sum(premium) t from contract group by 1) "
    "select c.name, upper(c.email), rank() over (order by k.t desc) from customer c "
    "join k on k.customer_id = c.id where c.phone in ('[전화번호-1]', 'x') limit 3"
)
PHONE = "010-2345-6789"
CALL = {"name": "send", "arguments": json.dumps({"to": PHONE})}
REQUESTS = {
    "chat/completions": {
        "model": "m",
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": PHONE}]},
            {
                "role": "assistant",
                "tool_calls": [{"id": "a", "type": "function", "function": CALL}],
            },
            {"role": "tool", "tool_call_id": "a", "content": PHONE},
        ],
    },
    "responses": {
        "model": "m",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": PHONE}]},
            {"type": "function_call", "call_id": "a", **CALL},
            {"type": "function_call_output", "call_id": "a", "output": PHONE},
        ],
    },
    "messages": {
        "model": "m",
        "system": [{"type": "text", "text": PHONE}],
        "messages": [
            {"role": "assistant", "content": [{"type": "tool_use", "input": {"to": PHONE}}]},
            {"role": "user", "content": [{"type": "tool_result", "content": PHONE}]},
        ],
    },
}


def damaged(data, draw):
    data = bytearray(data)
    for _ in range(draw.choice([1, 2, 6])):
        at = draw.randrange(len(data) + 1)
        copied = data[draw.randrange(len(data) + 1) :][: draw.choice([3, 30])]
        new = draw.choice([b"", copied, bytes([draw.choice(b"09-<>\"'\\/ \xff\0&[](),:*")])])
        data[at : at + draw.choice([0, 1, 4, 40])] = new
    return bytes(data)


def damaged_inside(package, draw):
    members, packed = parts(package), io.BytesIO()
    victim = draw.choice(list(members))
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, damaged(data, draw) if name == victim else data)
    return packed.getvalue()


@pytest.mark.parametrize("name", [*TEXTS, *PACKAGES])
def test_a_damaged_file(session, name):
    draw = random.Random(name)
    whole = TEXTS[name].encode() if name in TEXTS else PACKAGES[name](Plants())
    assert rewrite_file(Entrance(session.caller, "file"), name, whole)[1] != whole
    for _ in range(ROUNDS * (8 if name in TEXTS else 1)):
        data = damaged(whole, draw) if name in TEXTS else damaged_inside(whole, draw)
        with suppress(garim.FileRefused):
            rewrite_file(Entrance(session.caller, "file"), name, data)


@pytest.mark.parametrize("extension", ["pdf", *BINARY_WRITERS])
def test_a_damaged_binary_file(session, extension):
    draw, name = random.Random(extension), f"a.{extension}"
    whole = (WRITERS | BINARY_WRITERS)[extension](["김하늘 고객", "010-2345-6789"])
    for action in (file_text, rewrite_file):
        for _ in range(ROUNDS * 4):
            # Overwritten in place, since these formats find their parts by offset.
            data = bytearray(whole)
            for at in draw.sample([at for at, byte in enumerate(whole) if 0 < byte < 255], 2):
                data[at] = draw.choice([0, 1, 48, 57, 127, 255])
            with suppress(garim.FileRefused):
                action(Entrance(session.caller, "file"), name, bytes(data))


def reshaped(node, draw):
    """Return JSON with one part, at any depth, of another type or gone."""
    if not (isinstance(node, dict | list) and node) or draw.random() < 0.15:
        return draw.choice([None, 7, -1, "", "x", [], {}, [None], [[]], {"type": 7}, True])
    node, at = node.copy(), draw.choice(list(node if isinstance(node, dict) else range(len(node))))
    node[at] = reshaped(node[at], draw)
    if draw.random() < 0.1:
        del node[at]
    return node


@pytest.mark.parametrize("path", REQUESTS)
def test_a_misshapen_request_or_reply(open_gate, path, caplog):
    draw, request = random.Random(path), REQUESTS[path]
    with recording() as provider, httpx2.Client(verify=False, timeout=60) as http:
        api = "anthropic" if path == "messages" else "openai"
        gate = open_gate(
            f"models: {{m: {{api: {api}, base_url: '{provider.url}'}}}}\n"
            "tools: {send: {approval: none, restore: []}}"
        )
        http.headers["authorization"] = f"Bearer {key_for(gate, 'joon')}"
        provider.say(f"To {PHONE}", [("send", {"to": PHONE})])
        provider.say(f"To {PHONE}", [("send", {"to": PHONE})])
        whole = http.post(f"{provider.url}/{path}", json=request).json()
        lines = http.post(f"{provider.url}/{path}", json=request | {"stream": True}).iter_lines()
        events = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
        provider.requests.clear()
        with serving(gate) as url:
            provider.raw(whole)
            assert "[전화번호-1]" in http.post(f"{url}/v1/{path}", json=request).text
            for _ in range(ROUNDS * 2):
                http.post(f"{url}/v1/{path}", json=reshaped(request, draw))
                provider.raw(json.dumps(reshaped(whole, draw)).encode())
                assert PHONE not in http.post(f"{url}/v1/{path}", json=request).text
                spoilt = draw.choice(events)
                sent = [reshaped(it, draw) if it is spoilt else it for it in events]
                provider.raw([f"data: {json.dumps(it)}\n\n".encode() for it in sent])
                reply = http.post(f"{url}/v1/{path}", json=request | {"stream": True})
                assert PHONE not in reply.text
    assert PHONE not in provider.everything
    own = (record for record in caplog.records if record.name.startswith(("garim", "uvicorn")))
    for crash in (record.exc_info[1] for record in own if record.exc_info):
        raise crash


def test_a_damaged_query_or_policy(tmp_path):
    draw, file = random.Random(1), create_demo(tmp_path)
    with garim.Gate.open(file) as gate:
        session = gate.session("mina")
        session.query("crm", "select phone from customer")
        assert len(session.query("crm", SQL).rows) == 1
        for _ in range(ROUNDS * 25):
            with suppress(garim.GarimError):
                table = session.query("crm", damaged(SQL.encode(), draw).decode(errors="replace"))
                assert "@example.com" not in table.text.lower()
    for _ in range(ROUNDS * 3):
        with suppress(garim.PolicyError):
            parse_policy(damaged(file.read_bytes(), draw).decode(errors="replace"), Path("a"), {})
