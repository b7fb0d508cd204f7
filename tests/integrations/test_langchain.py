"""Real agents and ChatOpenAI, against a provider that records what reaches it."""

import ast
import asyncio
import base64
import sqlite3
from dataclasses import make_dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelFallbackMiddleware,
    SummarizationMiddleware,
    TodoListMiddleware,
    dynamic_prompt,
)
from langchain.tools import ToolRuntime
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

import garim
from garim.integrations.langchain import GarimMiddleware, sql_tools
from garim.store.audit_search import Filter, rows
from tests.provider import recording

PHONE, OTHER, NAME, TOKEN = "010-2345-6789", "010-9876-5432", "김민수", "[전화번호-1]"
THREAD = {"configurable": {"thread_id": "1"}}
both_ways = pytest.mark.parametrize("way", ["sync", "async"])


@pytest.fixture
def provider():
    with recording() as provider:
        yield provider


@pytest.fixture
def gate(open_gate, provider, tmp_path):
    database = sqlite3.connect(tmp_path / "crm.db")
    database.executescript(
        "create table customer (id integer, name text, phone text, desk text);"
        f"insert into customer values (1, '{NAME}', '{PHONE}', '박서준 과장')"
    )
    database.close()
    return open_gate(f"""
        models:
          inhouse: {{base_url: "{provider.url}", model: ours, exempt: [person], allow: [images]}}
          closed: {{base_url: "{provider.url}/closed", roles: [officer]}}
        tools:
          look_up: {{approval: none, restore: [phone]}}
        connections:
          crm:
            url: sqlite:///crm.db
            unknown_column_action: pass
            rules:
              - {{match: name, mode: token, kind: person}}
              - {{match: phone, mode: token, kind: phone}}
              - {{match: desk, mode: pass}}
    """)


@pytest.fixture
def chat(provider):
    def made(name="outside", path="", **options):
        url = provider.url + path
        return ChatOpenAI(model=name, base_url=url, api_key="k", max_retries=0, **options)

    return made


@pytest.fixture
def agent(chat, session):
    def made(*tools, model=None, before=(), after=(), local=(), **options):
        guard = GarimMiddleware(session, local=local)
        options |= {"middleware": [*before, guard, *after], "checkpointer": InMemorySaver()}
        return guard.guard_input(create_agent(model or chat(), tools, **options))

    return made


LOOP = asyncio.Runner(loop_factory=asyncio.new_event_loop)
"""One for all the tests, since ChatOpenAI shares its connections between models."""


def teardown_module():
    LOOP.close()


def run(agent, said, way="sync", **options):
    given = said if isinstance(said, Command) else {"messages": said}
    if way == "sync":
        return agent.invoke(given, THREAD, **options)
    return LOOP.run(agent.ainvoke(given, THREAD, **options))


def recorded(name, got, answer=f"담당자 {OTHER}"):
    @tool(name)
    def call(phone: str) -> str:
        """Act on a phone number."""
        got.append(phone)
        if isinstance(answer, Exception):
            raise answer
        return answer

    return call


@both_ways
def test_the_model_sees_tokens_and_the_tool_sees_values(agent, provider, session, way):
    got = []
    provider.say(calls=[("look_up", {"phone": TOKEN})])
    provider.say("[전화번호-2]로 연락하세요")
    state = run(agent(recorded("look_up", got)), f"{PHONE} 조회", way)
    assert got == [PHONE]
    assert provider.last.json["messages"][-1]["content"] == "담당자 [전화번호-2]"
    assert "010-" not in provider.everything + str(state)
    assert session.release(state["messages"][-1].text) == f"{OTHER}로 연락하세요"
    first, second = (request.json["messages"] for request in provider.requests)
    assert second[: len(first)] == first


class Traces(BaseCallbackHandler):
    def __init__(self):
        self.inputs = []

    def on_chain_start(self, serialized, inputs, **_):
        self.inputs.append(inputs)


def saved(agent):
    saver = agent.checkpointer
    return str([*saver.list(None), saver.blobs, saver.writes])


@pytest.mark.filterwarnings("ignore:.*(beta|experimental|deprecated)")
def test_no_checkpoint_or_trace_holds_typed_text_by_any_way_in(agent, provider):
    traces = Traces()
    made, said = agent().with_config(callbacks=[traces]), {"messages": [("user", PHONE)]}

    async def asynchronously():
        await made.ainvoke(said, THREAD)
        [_ async for _ in made.astream_events(said, THREAD, version="v2")]
        await made.aupdate_state(THREAD, said)

    made.invoke({"messages": PHONE}, THREAD), made.batch([said], THREAD)
    list(made.stream_events(said, THREAD, version="v3"))
    made.update_state(THREAD, {"messages": HumanMessage(PHONE)})
    made.invoke(Command(update=said), THREAD)
    LOOP.run(asynchronously())
    messages = made.get_state(THREAD).values["messages"]
    assert [message.text for message in messages if message.type == "human"] == [TOKEN] * 8
    assert TOKEN in str(traces.inputs)
    assert PHONE not in saved(made) + str(traces.inputs) + provider.everything


@both_ways
def test_a_checkpointer_with_unguarded_input_is_refused_at_once(chat, session, provider, way):
    bare = create_agent(chat(), middleware=[GarimMiddleware(session)], checkpointer=InMemorySaver())
    with pytest.raises(garim.InputRefused, match="guard_input"):
        run(bare, "안녕", way)
    assert provider.requests == []


def test_guarded_input_finds_the_user_in_a_typed_context(gate, chat):
    login = make_dataclass("Login", ["user"])
    guard = GarimMiddleware(lambda context: gate.session(context.user, "c1"))
    options = {"middleware": [guard], "checkpointer": InMemorySaver(), "context_schema": login}
    shared = guard.guard_input(create_agent(chat(), **options))
    assert run(shared, PHONE, context={"user": "joon"})["messages"][-1].text == TOKEN
    with pytest.raises(garim.InputRefused, match="no context"):
        shared.update_state(THREAD, {"messages": PHONE})
    assert PHONE not in saved(shared)


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_summary_call_and_its_summary_hold_tokens_only(agent, chat, provider, side):
    summariser = SummarizationMiddleware(
        chat("brief"), trigger=("messages", 4), keep=("messages", 1)
    )
    history = [
        HumanMessage(f"고객 {NAME}, {PHONE}"),
        AIMessage("", tool_calls=[{"id": "c", "name": "look_up", "args": {"phone": PHONE}}]),
        {"role": "tool", "tool_call_id": "c", "content": "minsu@example.com"},
        AIMessage(f"{PHONE} 확인했습니다"),
        HumanMessage("고마워요"),
    ]
    state = run(agent(**{side: [summariser]}), history)
    assert [request.json["model"] for request in provider.requests] == ["brief", "outside"]
    assert TOKEN in str(provider.requests[0].json) and TOKEN in state["messages"][0].text
    assert not [v for v in (PHONE, NAME, "minsu@") if v in provider.everything + str(state)]


@pytest.mark.parametrize("side", ["before", "after"])
def test_text_that_other_middleware_adds_is_masked(agent, provider, side):
    run(agent(**{side: [dynamic_prompt(lambda request: f"고객 번호는 {PHONE}")]}), "안녕")
    assert TOKEN in provider.last.json["messages"][0]["content"]
    assert PHONE not in provider.everything


@both_ways
def test_a_held_call_interrupts_and_is_sent_once_after_approval(agent, provider, session, way):
    got = []
    provider.say(calls=[("send", {"phone": TOKEN})])
    sender = agent(recorded("send", got))
    [held] = run(sender, f"{PHONE}에 문자", way)["__interrupt__"]
    assert held.value["arguments"] == {"phone": TOKEN}
    [again] = run(sender, Command(resume="approved"), way)["__interrupt__"]
    assert (again.value, got) == (held.value, [])
    session.tools.approvals.approve(held.value["approval"])
    assert "__interrupt__" not in run(sender, Command(resume=True), way)
    assert got == [PHONE] and "010-" not in provider.everything


def test_a_rejected_call_is_never_run_and_the_model_is_told(agent, provider, session):
    got = []
    provider.say(calls=[("send", {"phone": TOKEN})])
    sender = agent(recorded("send", got))
    [held] = run(sender, PHONE)["__interrupt__"]
    session.tools.approvals.reject(held.value["approval"], "밤에는 안 됩니다")
    run(sender, Command(resume=True))
    assert got == [] and "밤에는" in provider.last.json["messages"][-1]["content"]


def test_an_unknown_token_blocks_the_call(agent, provider):
    got = []
    provider.say(calls=[("look_up", {"phone": "[전화번호-9]"})])
    state = run(agent(recorded("look_up", got)), PHONE)
    assert (got, state["messages"][2].status) == ([], "error")


def test_what_a_tool_raises_is_masked(agent, provider):
    provider.say(calls=[("look_up", {"phone": TOKEN})])
    run(agent(recorded("look_up", [], KeyError(f"no row for {PHONE}"))), PHONE)
    assert f"no row for {TOKEN}" in provider.everything and PHONE not in provider.everything


def test_a_tool_s_own_interrupt_still_works(agent, provider):
    @tool
    def look_up() -> str:
        """Ask the user."""
        return interrupt("which number?")

    provider.say(calls=[("look_up", {})])
    asking = agent(look_up)
    assert run(asking, "조회")["__interrupt__"][0].value == "which number?"
    assert run(asking, Command(resume=PHONE))["messages"][2].text == TOKEN


def test_a_local_tool_keeps_its_tokens_and_its_state_update(agent, provider, session):
    todos = [{"content": f"{TOKEN}에 전화", "status": "pending"}]
    provider.say(calls=[("write_todos", {"todos": todos})])
    state = run(agent(before=[TodoListMiddleware()], local=["write_todos"]), PHONE)
    assert state["todos"] == todos
    assert f"{PHONE}에 전화" in session.release(state["messages"][2].text)


def test_an_exempt_model_sees_its_kinds_and_the_state_does_not(agent, chat, provider, gate):
    state = run(agent(model=chat("ours")), f"{NAME} 고객님 {PHONE}")
    assert provider.last.json["messages"][-1]["content"] == f"{NAME} 고객님 {TOKEN}"
    assert state["messages"][-1].text == f"[이름-1] 고객님 {TOKEN}"
    details = [row.event.detail for row in rows(gate.store.database, Filter())]
    assert ("inhouse", ["person"]) in [(each.get("model"), each.get("exempt")) for each in details]


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_fallback_model_does_not_inherit_an_exemption(agent, chat, provider, side):
    provider.raw({"error": {"message": "down"}}, status=500)
    run(agent(model=chat("ours"), **{side: [ModelFallbackMiddleware(chat())]}), f"{NAME} 고객님")
    assert [NAME in str(request.json) for request in provider.requests] == [True, False]


def test_an_exemption_belongs_to_the_address_not_the_name(agent, chat, provider):
    provider.raw({"error": {"message": "no"}}, status=404)
    with pytest.raises(Exception, match="404"):
        run(agent(model=chat("ours", "/elsewhere")), f"{NAME} 고객님")
    assert "[이름-1]" in provider.everything and NAME not in provider.everything


def test_what_cannot_be_checked_or_is_closed_is_refused(agent, chat, provider):
    picture = [
        HumanMessage([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}])
    ]
    with pytest.raises(garim.InputRefused, match="images"):
        run(agent(), picture)
    with pytest.raises(garim.InputRefused, match="hosted_tools"):
        run(agent({"type": "web_search"}), "안녕")
    with pytest.raises(garim.AccessDenied):
        run(agent(model=chat(path="/closed")), "안녕")
    assert provider.requests == []
    run(agent(model=chat("ours")), picture)
    assert "base64,AA" in provider.everything


def test_an_inline_file_is_masked(agent, provider):
    data = base64.b64encode(f"메모 {PHONE}".encode()).decode()
    block = {"type": "file", "base64": data, "mime_type": "text/plain", "filename": "a.txt"}
    run(agent(), [HumanMessage([block])])
    sent = provider.last.json["messages"][-1]["content"][0]["file"]["file_data"]
    assert base64.b64decode(sent.partition(",")[2]).decode() == f"메모 {TOKEN}"


def test_an_edited_message_loses_its_seal(agent, provider):
    [_, reply] = run(agent(), "안녕")["messages"]
    run(agent(), [reply.model_copy(update={"content": PHONE}), "다시"])
    assert TOKEN in provider.everything and PHONE not in provider.everything


def test_nothing_is_sent_when_the_audit_cannot_be_written(agent, provider, gate, monkeypatch):
    def fail(event):
        raise garim.StoreError("the disk is full")

    monkeypatch.setattr(gate.store.audit, "append", fail)
    with pytest.raises(garim.StoreError):
        run(agent(), "안녕")
    assert provider.requests == []


@both_ways
def test_one_agent_serves_each_user_by_their_own_rights(gate, chat, provider, way):
    got, guard = [], GarimMiddleware(lambda user: gate.session(user, "c1"))
    shared = create_agent(chat(), [recorded("look_up", got)], middleware=[guard])
    for user in ("mina", "joon"):
        provider.say(calls=[("look_up", {"phone": TOKEN})])
        provider.say("끝")
        run(shared, PHONE, way, context=user)
    assert got == [PHONE, TOKEN]


@pytest.mark.parametrize("responses", [False, True])
def test_a_streamed_answer_is_released_as_it_arrives(agent, chat, provider, session, responses):
    streaming = agent(model=chat(use_responses_api=responses))
    for _ in range(2):
        provider.say(["번호는 [전화", "번호-", "1]입니다"])
        events = streaming.stream({"messages": PHONE}, THREAD, stream_mode="messages")
        pieces = (chunk.text for chunk, at in events if at["langgraph_node"] == "model")
        assert "".join(session.release_stream(pieces)) == f"번호는 {PHONE}입니다"
    assert PHONE not in provider.everything


@pytest.mark.filterwarnings("ignore:.*(beta|experimental)")
def test_every_way_into_a_guarded_model_is_masked(chat, provider, session):
    model = GarimMiddleware(session).guard(chat().bind(temperature=0))

    async def asynchronously():
        await model.ainvoke(PHONE)
        [_ async for _ in model.astream(PHONE)]
        [_ async for _ in model.astream_events(PHONE, version="v2")]
        [_ async for _ in await model.bound.astream_events(PHONE, version="v3")]

    model.invoke(PHONE), model.batch([PHONE]), list(model.stream(PHONE))
    model.bound.generate([[HumanMessage(PHONE)]])
    list(model.bound.stream_events(PHONE, version="v3"))
    LOOP.run(asynchronously())
    assert [request.json["messages"][0]["content"] for request in provider.requests] == [TOKEN] * 9


def test_the_sql_tools_keep_the_toolkit_s_shapes(session):
    query, schema, tables, checker = sql_tools(session)
    assert tables.invoke("") == "customer"
    assert ast.literal_eval(query.invoke("select id, name from customer")) == [(1, "[이름-1]")]
    assert query.invoke("select id from customer where id = 2") == ""
    assert query.invoke("delete from customer").startswith("Error: ")
    assert checker.invoke("select id from customer") == "select id from customer"
    assert checker.invoke("select nothing from customer").startswith("Error: ")
    described = schema.invoke("customer")
    assert described.startswith("\nCREATE TABLE customer (\n\tid ")
    assert described.endswith(f"id\tname\tphone\tdesk\n1\t[이름-1]\t{TOKEN}\t박서준 과장\n*/")


@both_ways
def test_an_agent_finds_a_row_by_token_and_the_column_rules_decide(agent, provider, session, way):
    sql = f"select name, desk from customer where phone = '{TOKEN}'"
    provider.say(calls=[("sql_db_query", {"query": sql})])
    run(agent(*sql_tools(session)), f"{PHONE} 누구?", way)
    assert provider.last.json["messages"][-1]["content"] == "[('[이름-1]', '박서준 과장')]"


@pytest.mark.parametrize(
    "options",
    [
        {"user": PHONE},
        {"stop": [PHONE]},
        {"prediction": {"type": "content", "content": f"연락처 {PHONE}"}},
        {"extra_body": {"documents": [{"text": PHONE}], "logit_bias": {7: 1}}},
        {"response_format": {"type": "json_schema", "json_schema": {"description": PHONE}}},
    ],
)
def test_a_calls_options_are_masked(session, chat, provider, options):
    provider.say("{}")
    GarimMiddleware(session).guard(chat()).invoke("안녕", prompt_cache_key="desk-7", **options)
    assert PHONE not in provider.everything
    assert TOKEN in provider.everything
    assert provider.last.json["prompt_cache_key"] == "desk-7"


def test_a_tool_may_answer_with_a_command_that_holds_plain_dicts(agent, provider):
    @tool
    def look_up(runtime: ToolRuntime) -> Command:
        """Look up."""
        said = {"role": "tool", "content": PHONE, "tool_call_id": runtime.tool_call_id}
        return Command(update={"messages": [said]})

    provider.say(calls=[("look_up", {})])
    assert run(agent(look_up), "찾아줘")["messages"][2].text == TOKEN
    assert PHONE not in provider.everything
