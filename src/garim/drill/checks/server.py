"""The proxy and the MCP gateway, over HTTP."""

from collections.abc import Iterator
from typing import Any

import orjson

from garim.drill.report import Check, Verdict
from garim.drill.sandbox import Sandbox
from garim.drill.sandbox_policy import LOOK_UP, OPERATOR, models_of
from garim.formats.json_values import Json
from garim.gate.tools.tool import text_block
from garim.policy.models import Model

_TOOL = "read_notes"


def drill_proxy(box: Sandbox) -> None:
    text = box.dossier.text(box.dossier.everything)
    for name, model in models_of(box.policy).items():
        for path, request in _requests(model, text):
            subject = f"{name}: {path}{', streamed' if request.get('stream') else ''}"
            with box.report.check("proxy", subject) as check:
                _exchange(box, check, model, f"/v1/{path}", request | {"model": name})


def drill_gateway(box: Sandbox) -> None:
    with box.report.check("MCP gateway", "a connector's tool, through /mcp") as check:
        dossier, session = box.dossier, box.session()
        planted = box.issued(session)
        box.stand_ins.result = {"content": [text_block(dossier.text(dossier.everything))]}
        arguments = {
            "body": dossier.text(planted.tokens),
            "written_out": dossier.text(dossier.values),
        }
        for conversation in (session, box.session()):
            box.stand_ins.take()
            params = {"name": LOOK_UP, "arguments": arguments if conversation is session else {}}
            answer = box.post(
                OPERATOR,
                "/mcp",
                {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
                accept="application/json, text/event-stream",
                x_garim_conversation=str(conversation.caller.conversation),
            )
            calls = box.stand_ins.take()
            check.require(bool(calls), f"no call arrived: {answer}", Verdict.NOT_EXERCISED)
            box.entered(check, answer, "the client's model")
            check.search(planted, calls, "the connector")


def chat(text: str) -> Json:
    """The least request that both APIs take."""
    return {"max_tokens": 1024, "messages": [{"role": "user", "content": text}]}


def _requests(model: Model, text: str) -> Iterator[tuple[str, Json]]:
    """Yield a request for each endpoint, with `text` in every place where a history holds it."""
    asked = {"role": "user", "content": text}
    if model.api == "anthropic":
        used = {"type": "tool_use", "id": "toolu_a", "name": _TOOL, "input": {"about": text}}
        result = {"type": "tool_result", "tool_use_id": "toolu_a", "content": text}
        turns = [{"role": "assistant", "content": [used]}, {"role": "user", "content": [result]}]
        path, request = "messages", chat(text) | {"system": text}
    else:
        function = {"name": _TOOL, "arguments": orjson.dumps({"about": text}).decode()}
        call = {"id": "call_a", "type": "function", "function": function}
        turns = [
            {"role": "system", "content": text},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "call_a", "content": text},
        ]
        path, request = "chat/completions", chat(text)
    request["messages"] = [asked, *turns, asked]
    yield path, request
    yield path, request | {"stream": True}
    if model.api == "openai":
        yield "responses", {"instructions": text, "input": text, "store": False}
        yield "embeddings", {"input": text}


def _exchange(box: Sandbox, check: Check, model: Model, path: str, request: Json) -> None:
    exempt = dict.fromkeys(model.exempt, "the model is exempt")
    if "person" in exempt:
        strangers = box.dossier.everything.keys() - box.dossier.values.keys()
        exempt |= dict.fromkeys(strangers, exempt["person"])
    box.stand_ins.take()
    # Readers with the same rights get the same reply.
    for reader in {(it.kinds, it.may_use(model.roles)): it for it in box.readers}.values():
        if not reader.may_use(model.roles):
            box.refuses(box.post, reader.name, path, request)
            reached = box.stand_ins.take()
            check.require(not reached, f"{reader.name} used it, with no role for it", Verdict.LEAK)
            continue
        reply = box.post(reader.name, path, request)
        received = orjson.dumps(box.stand_ins.take()).decode().replace("\\n", "\n")
        box.entered(check, received, "the provider", exempt)
        box.facts_survived(check, received, "the provider")
        if not path.endswith("embeddings"):
            text = "".join(_streamed(reply)) if request.get("stream") else reply
            box.left(check, text, reader.name, reader.kinds, exempt)


def _streamed(reply: str) -> Iterator[str]:
    for line in reply.splitlines():
        if line.startswith("data: {"):
            event: Any = orjson.loads(line.removeprefix("data: "))
            for holder in event.get("choices", [event]):
                delta = holder.get("delta", {})
                yield delta.get("content") or delta.get("text") or ""
