import base64
import json
import logging
import threading
from contextlib import AsyncExitStack
from urllib.parse import unquote

import anyio
import httpx2
import pytest
import uvicorn
from mcp import Client, MCPError, types

import garim
from garim.gate.caller import Caller
from garim.server.mcp import held
from garim.server.mcp.gateway import gateway
from garim.server.running import address_of, listen
from garim.store.audit_search import Filter, rows
from tests.connectors import leaky
from tests.gate.tools.conftest import EMAIL, NAME, PHONE
from tests.server.mcp.conftest import command, over_http, over_stdio, text_of
from tests.serving import key_for, serving

pytestmark = pytest.mark.anyio

MASKED = "[이름-1] 고객님 [전화번호-1]"
OPEN = "tools: {'crm__*': {approval: none}}"


@pytest.fixture
def connector(tmp_path, monkeypatch):
    """The `connectors:` section for the leaky connector, served over HTTP by this process."""
    monkeypatch.chdir(tmp_path)
    server = uvicorn.Server(uvicorn.Config(leaky.server.streamable_http_app(), log_config=None))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"connectors: {{crm: {{url: '{address_of(listener)}/mcp', roles: [manager]}}}}\n"
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture
def received(tmp_path):
    log = tmp_path / "received.jsonl"
    return lambda: list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


def client_of(gate, user="mina", **options):
    caller = Caller(gate, user, "c", via="mcp")
    return Client(gateway(lambda _: caller), cache=None, **options)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_no_place_that_text_travels_shows_a_value(open_gate, connector, mode, caplog):
    caplog.set_level(logging.INFO)
    heard = []

    async def hear(*message):
        heard.append(message)

    gate = open_gate(connector + OPEN)
    async with client_of(gate, mode=mode, message_handler=hear) as client:
        everything = await client.call_tool("crm__everything", progress_callback=hear)
        resources = await client.list_resources()
        answers = [
            everything,
            resources,
            tools := await client.list_tools(),
            failed := await client.call_tool("crm__fail"),
            errored := await client.call_tool("crm__error"),
            await client.list_resource_templates(),
            await client.list_prompts(),
            await client.get_prompt("crm__brief"),
            read := await client.read_resource(resources.resources[-1].uri),
        ]
    seen = unquote(repr([answers, heard]) + caplog.text)
    assert not any(value in seen for value in (NAME, PHONE, "\\uae40", leaky.PICTURE, leaky.CSV))
    assert everything.content[0].text == read.contents[0].text == MASKED
    assert MASKED in base64.b64decode(everything.content[-1].resource.blob).decode()
    assert "withheld" in everything.content[2].text
    assert everything.structured_content[MASKED] == [MASKED]
    assert all(each.is_error and MASKED in text_of(each) for each in (failed, errored))
    assert (len(resources.resources), sum("crm__" in t.name for t in tools.tools)) == (5, 6)


async def test_reads_and_prompts_carry_no_value_to_the_connector(open_gate, connector, received):
    async with client_of(open_gate(connector)) as client:
        await client.read_resource(f"crm://search/{PHONE.replace('-', '%2D')}")
        await client.get_prompt("crm__brief", {"who": f"{PHONE} [전화번호-1]"})
        with pytest.raises(MCPError, match="not issued"):
            await client.get_prompt("crm__brief", {"who": "[전화번호-9]"})
        with pytest.raises(MCPError, match="no such resource"):
            await client.read_resource("other://x")
    assert [unquote(each.get("uri", "")) or each["arguments"] for each in received()] == [
        "crm://search/[전화번호-1]",
        {"who": "[전화번호-1] [전화번호-1]"},
    ]


async def test_a_read_only_hint_and_meta_get_nothing_through(open_gate, connector, received):
    gate = open_gate(connector + "tools: {crm__echo: {approval: none}}")
    async with client_of(gate) as client:
        await client.call_tool("crm__echo", {PHONE: [PHONE]}, meta={"note": PHONE})
        unlisted = await client.call_tool("crm__everything")
    assert unlisted.structured_content["status"] == "pending"
    [call] = received()
    assert call["arguments"] == {"[전화번호-1]": ["[전화번호-1]"]}
    assert PHONE not in repr(call)


async def test_over_stdio_calls_to_a_running_connector_are_checked(open_gate, connector, received):
    gate = open_gate(connector + "tools: {crm__echo: {approval: none, restore: [phone]}}")
    long = "가나다 " * 30_000
    async with over_stdio(gate, "mina") as client:
        await client.list_tools()
        echoed = await client.call_tool("crm__echo", {"a": "[전화번호-1]", "b": EMAIL, "c": long})
        assert "Held" in text_of(await client.call_tool("crm__fail"))
    [call] = received()
    assert call["arguments"] == {"a": PHONE, "b": "[이메일-1]", "c": long}
    assert json.loads(text_of(echoed))["a"] == "[전화번호-1]"
    paths = [row.event.path for row in rows(gate.store.database, Filter())]
    assert paths[-3:] == ["tool_call", "tool_result", "approval"]


async def test_methods_that_it_cannot_check_are_refused(open_gate, connector):
    async with client_of(open_gate(connector), mode="legacy") as client:
        prompt = types.PromptReference(type="ref/prompt", name="crm__brief")
        with pytest.raises(MCPError, match="Method not found"):
            await client.complete(prompt, {"name": "who", "value": "0"})


async def test_a_connector_closed_to_a_role_offers_it_nothing(open_gate, connector, received):
    async with client_of(open_gate(connector + OPEN), "joon") as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["write_report"]
        assert not (await client.list_resources()).resources
        assert (await client.call_tool("crm__echo")).is_error
        for refused in (client.read_resource("crm://notes/1"), client.get_prompt("crm__brief")):
            with pytest.raises(MCPError, match="no such"):
                await refused
    assert received() == []


async def test_an_approval_lapses_when_the_tool_changes(open_gate, connector, received, tmp_path):
    gate = open_gate(connector)
    async with client_of(gate) as client:
        id = (await client.call_tool("crm__echo")).structured_content["approval_id"]
        gate.session("mina").tools.approvals.approve(id)
        (tmp_path / "extra.txt").write_text("added")
        assert "has changed" in text_of(await client.call_tool("crm__echo"))
        assert "Held" in text_of(await client.call_tool("crm__added"))
    assert received() == []


async def test_a_connector_that_dies_hangs_or_is_missing_spares_the_rest(
    open_gate, received, caplog, capfd
):
    gate = open_gate(f"""
        connectors:
          crm: {{command: {command("leaky")}, timeout_seconds: 30}}
          gone: {{command: [no-such-program]}}
        tools: {{crm__echo: {{approval: none}}, crm__freeze: {{approval: none}}}}
    """)
    async with client_of(gate) as client:
        assert "could not be started" in text_of(await client.call_tool("gone__x"))
        id = (await client.call_tool("crm__die")).structured_content["approval_id"]
        gate.session("mina").tools.approvals.approve(id)
        for _ in range(2):
            assert "outcome is unknown" in text_of(await client.call_tool("crm__die"))
        assert text_of(await client.call_tool("crm__echo", {"n": 1})) == '{"n": 1}'
        assert "crm__echo" in [tool.name for tool in (await client.list_tools()).tools]
        entry = gate.policy.connectors["crm"]
        entry.__dict__["timeout_seconds"] = 0.3
        assert "may or may not have acted" in text_of(await client.call_tool("crm__freeze"))
        assert not (
            await client.call_tool("write_report", {"name": "a.docx", "text": "x"})
        ).is_error
    assert [call["name"] for call in received()] == ["die", "echo", "freeze"]
    assert "connector gone" in caplog.text
    assert PHONE not in caplog.text + capfd.readouterr().err


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("approves", [True, False])
async def test_a_client_is_sent_to_the_console_and_its_accept_approves_nothing(
    open_gate, monkeypatch, mode, approves
):
    monkeypatch.setattr(held, "WAIT_SECONDS", 2 if approves else 0.3)
    gate, sent, links = open_gate("console: {url: 'https://garim.example'}"), [], []
    gate.tool(lambda: sent.append(1), name="post")

    async def open_link(context, params):
        links.append(params.url)
        if approves:
            gate.session("mina").tools.approvals.approve(params.url.rpartition("/")[2])
        return types.ElicitResult(action="accept")

    async with client_of(gate, mode=mode, elicitation_callback=open_link) as client:
        result = await client.call_tool("post")
    [approval] = gate.session("mina").tools.approvals.list(None)
    assert links == [f"https://garim.example/approvals/{approval.id}"]
    assert (result.is_error, sent) == (not approves, [1] * approves)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_http_the_key_names_the_user_and_the_header_the_conversation(gate, mode):
    got = []

    @gate.tool(approval="none", restore="all")
    def post(text: str, user: garim.Identity):
        got.append((user.id, text))

    gate.tool(lambda: None, name="held")
    for user in ("mina", "joon"):
        call = {"text": gate.session(user, "shared").mask(PHONE).text}
    with serving(gate) as url:
        for user, conversation in (("mina", "shared"), ("joon", "shared"), ("mina", None)):
            async with over_http(url, key_for(gate, user), conversation, mode=mode) as client:
                result = await client.call_tool("post", call)
                pending = await client.call_tool("held")
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert httpx2.post(f"{url}/mcp", json={}, headers=headers).status_code == 401
    assert got == [("mina", PHONE), ("joon", "[전화번호-1]")]
    assert "not issued in this conversation" in text_of(result)
    id = pending.structured_content["approval_id"]
    assert f"garim approvals approve {id} " in text_of(pending)
    assert f"{url}/approvals/{id}" in text_of(pending)


async def test_a_connector_s_roles_and_column_rules_reach_its_resources(open_gate, connector):
    rules = "tools: {'crm__*': {roles: [officer], rules: [{match: grade, mode: drop}]}}"
    gate = open_gate(connector.replace("[manager]", "[manager, officer]") + rules)
    async with client_of(gate, "sora") as client:
        assert (await client.read_resource("crm://search/record")).contents[0].text == '{"id":1}'
    async with client_of(gate, "mina") as client:
        assert not (await client.list_resources()).resources
        assert not (await client.list_prompts()).prompts
        for refused in (client.read_resource("crm://notes/1"), client.get_prompt("crm__brief")):
            with pytest.raises(MCPError, match="no such"):
                await refused


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_stdio_a_client_hears_that_a_listing_has_changed(open_gate, mode):
    gate = open_gate(f"connectors: {{crm: {{command: {command('growing')}}}}}\n{OPEN}")
    send, heard = anyio.create_memory_object_stream(100)

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            await send.send(message)

    async def next_listing():
        with anyio.fail_after(20):
            await heard.receive()
        return [tool.name for tool in (await client.list_tools()).tools]

    async with AsyncExitStack() as stack, send, heard:
        options = {"mode": mode, "message_handler": hear, "cache": None}
        client = await stack.enter_async_context(over_stdio(gate, "mina", **options))
        if mode == "auto":
            await stack.enter_async_context(client.listen(tools_list_changed=True))
        await client.list_tools()
        await client.call_tool("crm__grow")
        assert "crm__grown" in await next_listing()
        gate.file.write_text(gate.file.read_text().replace("approval: none", "roles: [staff]"))
        assert await next_listing() == ["write_report"]
