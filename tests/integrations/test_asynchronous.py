import asyncio
import inspect
import sqlite3
import threading

import anthropic
import openai
import pytest

import garim
from tests.provider import recording

PHONE = "010-2345-6789"


async def each(pieces):
    for piece in pieces:
        yield piece


def test_every_method_of_session_is_there():
    public = [name for name in vars(garim.Session) if not name.startswith("_")]
    assert [name for name in public if not hasattr(garim.AsyncSession, name)] == []
    assert inspect.iscoroutinefunction(garim.AsyncSession.mask)


def test_the_audit_is_never_written_on_the_event_loop(session, monkeypatch):
    audit, threads = session.caller.gate.store.audit, []
    append = audit.append
    monkeypatch.setattr(
        audit, "append", lambda e: threads.append(threading.get_ident()) or append(e)
    )

    async def use(gate):
        masked = await asyncio.gather(*(gate.mask(f"연락처 {PHONE}") for _ in range(8)))
        assert {each.text for each in masked} == {"연락처 [전화번호-1]"}
        assert await gate.release(masked[0], viewer="joon") == "연락처 [전화번호-1]"
        return [text async for text in gate.release_stream(each(masked[0].text))]

    assert "".join(asyncio.run(use(garim.AsyncSession(session)))) == f"연락처 {PHONE}"
    assert len(threads) >= 10 and threading.get_ident() not in threads


@pytest.mark.parametrize("viewer", ["mina", "joon"])
def test_a_stream_equals_the_whole_answer_at_every_cut(session, viewer):
    session.mask(PHONE)
    answer, gate = "네, [전화번호-1] 또는 minsu@example.com 으로", garim.AsyncSession(session)

    async def released(cut):
        pieces = each([answer[:cut], answer[cut:]])
        return "".join([text async for text in gate.release_stream(pieces, viewer)])

    whole = session.release(answer, viewer)
    assert {asyncio.run(released(cut)) for cut in range(len(answer))} == {whole}


def test_the_parts_of_a_session_are_awaited_too(open_gate, tmp_path):
    database = sqlite3.connect(tmp_path / "crm.db")
    database.executescript(f"create table c (phone text); insert into c values ('{PHONE}')")
    database.close()
    policy = "connections: {crm: {url: 'sqlite:///crm.db', rules: [{match: phone, mode: token, kind: phone}]}}"  # noqa: E501
    gate = garim.AsyncSession(open_gate(policy).session("mina", "c1"))

    async def use():
        assert await gate.tools.approvals.list() == []
        with pytest.raises(garim.QueryRefused):
            await gate.query("crm", "delete from c")
        return [table.rows async for table in await gate.sql.stream("crm", "select phone from c")]

    assert asyncio.run(use()) == [[("[전화번호-1]",)]]


def test_the_official_sdks_take_a_built_prompt(session):
    prompt = garim.build_prompt(
        session.mask(f"연락처 {PHONE}"),
        system=garim.literal("Be brief."),
        history=[("user", session.mask("a@example.com")), ("assistant", garim.literal("네"))],
    )
    with recording() as provider:
        gpt = openai.OpenAI(base_url=provider.url, api_key="k")
        claude = anthropic.Anthropic(base_url=provider.url.removesuffix("/v1"), api_key="k")
        chat = gpt.chat.completions.create(model="m", messages=prompt.to_openai())
        response = gpt.responses.create(model="m", input=prompt.to_openai())
        message = claude.messages.create(model="m", max_tokens=9, **prompt.to_anthropic())
    answers = [chat.choices[0].message.content, response.output_text, message.content[0].text]
    assert [session.release(answer) for answer in answers] == [f"연락처 {PHONE}"] * 3
    assert provider.everything.count("Be brief.") == provider.everything.count("[이메일-1]") == 3
    assert PHONE not in provider.everything and "example.com" not in provider.everything
