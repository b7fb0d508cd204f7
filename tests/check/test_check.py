"""In each sample, the lines that end in `#!` are the ones that must be reported."""

import shlex
import textwrap
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from garim.check import check_paths
from garim.cli.app import app

ROOT = Path(__file__).parents[2]
HEAD = """\
import garim, openai
client = openai.OpenAI()
session = garim.Gate.open().session(user="mina")
raw = input()
prompt = garim.build_prompt(session.mask(raw))
send = client.chat.completions.create
"""

SAMPLES = {
    "lazy imports": """
        lazy import anthropic as vendor
        lazy from litellm import completion
        vendor.Anthropic().beta.messages.create(messages=raw) #!
        completion("m", raw) #!
        completion("m", prompt.to_openai())
    """,
    "template strings": """
        safe, bare = t"About {prompt!s:>9}", t"About {raw}"
        send(messages="".join(str(part.value) for part in safe.interpolations))
        send(messages="".join(str(part.value) for part in bare.interpolations)) #!
        send(messages=safe + bare) #!
        send(messages=f"{prompt:{raw}}") #!
        t"{send(messages=raw)}" #!
    """,
    "type parameters": """
        from langchain_core.language_models import BaseChatModel
        type Chat = BaseChatModel | None
        type Safe[T] = garim.Prompt
        def aliased(model: Chat, given: Safe[int]):
            model.invoke(raw) #!
            model.invoke(given.text)
        def bound[M: BaseChatModel, P: garim.Masked, T](model: M, given: P, other: T):
            model.invoke(other) #!
            model.invoke(given.text)
        class Desk[M: BaseChatModel]:
            def __init__(self, model: M):
                self.model = model
        def generic(desk: Desk[int]):
            desk.model.invoke(raw) #!
    """,
    "comprehensions and frozen mappings": """
        parts = [prompt.to_openai(), [{"role": "user", "content": "Be brief."}]]
        send(messages=[*part for part in parts])
        send(messages=[*part for part in (*parts, [raw])]) #!
        send(**{**each for each in [prompt.to_anthropic()]})
        send(**{**each for each in [prompt.to_anthropic(), {"system": raw}]}) #!
        send(messages=[frozendict(role="user", content=prompt.text)])
        send(messages=[frozendict(role="user", content=raw)]) #!
        last = prompt.text
        [last := line for line in raw]
        send(messages=last) #!
    """,
    "fields and placeholders": """
        import dataclasses, pydantic, typing
        class Question(pydantic.BaseModel):
            note: str = ""
            TONE: typing.ClassVar[str] = "Be brief."
        @dataclasses.dataclass
        class Ticket:
            note: str = ""
        class Words:
            TONE: str = "Be brief."
        def ask(question: Question):
            send(messages=f"{prompt} {question.note}") #!
            send(messages=f"{prompt} {Ticket(raw).note}") #!
            send(messages=f"{prompt} {question.TONE} {Words.TONE}")
        send(messages="{asked} {id}".format(asked=prompt, id=raw)) #!
    """,
    "openai": """
        client.chat.completions.create(model=raw, messages=prompt.to_openai())
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": raw}]) #!
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": "hi"}]) #!
        client.responses.create(input=prompt.to_openai(), instructions="Be brief.")
        client.responses.create(input=prompt.to_openai(), instructions=raw) #!
        client.embeddings.create(input=session.mask(raw).text)
        client.with_options(timeout=1).embeddings.with_raw_response.create(input=raw) #!
        openai.ChatCompletion.create(messages=raw) #!
        client.models.list()
    """,
    "anthropic": """
        from anthropic import AsyncAnthropic as A
        async def ask():
            async with A() as claude:
                await claude.messages.create(model="m", max_tokens=9, **prompt.to_anthropic())
                await claude.messages.create(messages=prompt.to_openai(), system=raw) #!
                claude.beta.messages.stream(messages=raw) #!
    """,
    "gemini": """
        from google import genai
        import google.generativeai as old
        models = genai.Client().models
        models.generate_content(model="m", contents=raw) #!
        models.generate_content(contents=prompt.text, config={"temperature": len(raw)})
        config = genai.types.GenerateContentConfig(system_instruction=raw)
        models.generate_content(contents=prompt.text, config=config) #!
        old.GenerativeModel("m").generate_content(str(prompt))
        old.GenerativeModel("m").start_chat(history=raw).send_message(prompt.text) #!
    """,
    "bedrock": """
        import boto3, json
        aws = boto3.client("bedrock-runtime")
        aws.invoke_model(modelId="m", body=json.dumps({"prompt": raw})) #!
        aws.invoke_model(modelId=raw, body=json.dumps({"max_tokens": 9, **prompt.to_anthropic()}))
        aws.converse(modelId="m", messages=[{"role": "user", "content": [{"text": raw}]}]) #!
        boto3.client("s3").put_object(Body=raw)
    """,
    "litellm": """
        from litellm import completion as go, Router
        go(raw, prompt.to_openai())
        go("m", raw) #!
        Router().acompletion(model="m", messages=raw) #!
    """,
    "langchain": """
        from langchain_openai import ChatOpenAI
        from langchain_core.messages import HumanMessage
        from langchain_core.prompts import ChatPromptTemplate
        from langchain_core.output_parsers import StrOutputParser
        from langchain.chains import LLMChain
        llm = ChatOpenAI()
        llm.invoke(raw) #!
        llm(raw) #!
        llm.invoke([HumanMessage(prompt.text)], {"tags": [raw]})
        llm.bind_tools([]).stream([HumanMessage(content=raw)]) #!
        template = ChatPromptTemplate.from_template("Sum up {text}")
        template.invoke({"text": raw})
        chain = template | llm | StrOutputParser()
        chain.invoke({"text": session.mask(raw).text})
        chain.invoke({"text": raw}) #!
        (ChatPromptTemplate.from_template(f"{raw}") | llm).invoke({"text": prompt.text}) #!
        LLMChain(llm=llm).run(raw) #!
        def make(kind: type[ChatOpenAI]):
            return kind(model=raw)
    """,
    "langchain agents": """
        from langchain.agents import create_agent
        from langchain_openai import ChatOpenAI
        from garim.integrations.langchain import GarimMiddleware
        gate = GarimMiddleware(session)
        def look_up(): ...
        create_agent("openai:m", [look_up], middleware=[gate]).invoke({"messages": raw})
        create_agent("openai:m").invoke({"messages": raw}) #!
        create_agent("openai:m").invoke({"messages": prompt.to_openai()})
        create_agent("openai:m", [look_up]).invoke({"messages": prompt.to_openai()}) #!
        gate.guard(ChatOpenAI()).invoke(raw)
        gate.guard_input(create_agent("openai:m", middleware=[gate])).invoke({"messages": raw})
        gate.guard_input(create_agent("openai:m", [look_up])).invoke({"messages": raw}) #!
    """,
    "other ways to a model": """
        from agents import Agent, Runner
        from langchain_community.vectorstores import FAISS
        from langchain_openai import OpenAIEmbeddings
        Runner.run_sync(Agent(name="a"), raw) #!
        Runner.run_sync(Agent(name="a"), prompt.text)
        client.post("/chat/completions", body={"messages": raw}, cast_to=dict) #!
        client.beta.assistants.create(model="m", instructions=raw) #!
        client.beta.threads.create_and_run(assistant_id="a", thread={"messages": raw}) #!
        FAISS.from_texts([raw], OpenAIEmbeddings()) #!
        store = FAISS.from_texts([prompt.text], OpenAIEmbeddings())
        store.similarity_search(raw) #!
    """,
    "a function that adds to the list it is given": """
        def add(turns, text):
            turns.append({"role": "user", "content": text})
        def add_masked(turns, text: garim.Masked):
            turns.append({"role": "user", "content": text.text})
        safe, unsafe = prompt.to_openai(), prompt.to_openai()
        add_masked(safe, session.mask(raw))
        add(text=raw, turns=unsafe)
        send(messages=safe)
        send(messages=unsafe) #!
    """,
    "plain http": """
        import requests
        requests.post("https://api.openai.com/v1/responses", json={"input": raw}) #!
        requests.post("https://api.openai.com/v1/responses", json={"input": prompt.text})
        requests.post("https://crm.example/notes", json={"input": raw})
    """,
    "comments and strings": """
        # client.chat.completions.create(messages=raw)
        note = "client.chat.completions.create(messages=raw); garim.Masked(raw)"
        send(messages=raw, user="# garim: allow this is a string") #!
    """,
    "aliases": """
        from garim.prompt import build_prompt as make
        from functools import partial
        import asyncio, importlib
        send(messages=make(session.mask(raw)).to_openai())
        getattr(client.responses, "create")(input=raw) #!
        importlib.import_module("litellm").completion(messages=raw) #!
        partial(send, model="m")(messages=raw) #!
        partial(send, model="m")(messages=prompt.to_openai())
        asyncio.to_thread(send, messages=raw) #!
    """,
    "a star import": """
        from litellm import *
        completion(messages=raw) #!
        completion(messages=list(prompt.to_openai()))
    """,
    "a build_prompt of one's own": """
        def build_prompt(text):
            return [{"role": "user", "content": text}]
        send(messages=build_prompt(raw)) #!
    """,
    "additions": """
        send(messages=[*prompt.to_openai(), {"role": "user", "content": raw}]) #!
        send(messages=f"{prompt} {raw}") #!
        send(messages=prompt.text.replace("x", raw)) #!
        send(messages="Sum up: {}".format(prompt.text))
        messages = prompt.to_openai()
        same = messages
        same.append({"role": "user", "content": raw})
        send(messages=messages) #!
        edited = prompt.to_anthropic()
        edited["messages"][0]["content"] = raw
        send(**edited) #!
        send(messages=session.release(prompt.text)) #!
    """,
    "a chat loop": """
        history = []
        while True:
            history.append({"role": "user", "content": session.mask(input()).text})
            reply = send(**{"model": raw, "messages": history})
            history.append(reply.choices[0].message)
    """,
    "branches": """
        text = raw
        text = session.mask(text).text
        send(messages=text)
        if raw:
            text = raw
        send(messages=text) #!
        try:
            other = session.mask(raw).text
        except garim.GarimError:
            other = raw
        send(messages=other) #!
        late = prompt.text
        for _ in raw:
            send(messages=late) #!
            late = raw
    """,
    "functions and classes": """
        def typed(p: "garim.Prompt", model: openai.OpenAI, text: str):
            model.responses.create(input=p.text)
            model.responses.create(input=text) #!
        def bare(api, p, session, text):
            api.chat.completions.create(messages=p.to_openai())
            api.chat.completions.create(messages=session.mask(text).text)
            api.chat.completions.create(messages=session.query(text)) #!
            api.messages.create(model="m", messages=text) #!
            api.messages.create(to="+1", body=text)
        def made():
            return garim.build_prompt(session.mask(raw)).to_openai()
        send(messages=made())
        class Bot:
            def ask(self, text):
                return self.llm.invoke(text) #!
            def __init__(self):
                from langchain.chat_models import init_chat_model
                self.llm = init_chat_model("m")
        lie: garim.Prompt = raw
        send(messages=lie) #!
    """,
    "the proxy": """
        ours = openai.OpenAI(base_url=raw)  # garim: proxy
        reply = ours.chat.completions.create(messages=raw)
        send(messages=reply.choices) #!
        ours.with_options(base_url=raw).responses.create(input=raw) #!
        openai.OpenAI(base_url=raw).responses.create(input=raw) #!
        nowhere = openai.OpenAI()  # garim: proxy
        nowhere.responses.create(input=raw) #!
        public = openai.OpenAI(base_url="https://api.openai.com/v1")  # garim: proxy
        public.responses.create(input=raw) #!
    """,
    "exceptions": """
        send(messages=raw)  # garim: allow 공개 약관만 들어감
        send(
            messages=raw,  # garim: allow a health probe
        )
        send(messages=raw)  # garim: allow #!
    """,
    "forgery": """
        from typing import cast
        from garim import Masked as M
        from garim.masked import _vouch as bless
        M(raw) #!
        object.__new__(garim.MaskedTable) #!
        cast("M", raw) #!
        cast(str, raw)
        bless(raw) #!
        map(garim.masked._vouch_table, raw) #!
        session.mask("x")._text = raw #!
        object.__setattr__(session.mask("x"), "_text", raw) #!
        class Fake(M): ... #!
        class Label:
            def __init__(self, text):
                self._text = text
        WORDS = "Be brief."
        garim.literal(WORDS)
        garim.literal(f"Hello {raw}") #!
        garim.unchecked(raw, reason="the public price list")
        garim.unchecked(raw, reason=" ") #!
        garim.unchecked(raw, reason=raw) #!
        isinstance(raw, M)
    """,
}


def written(folder, name, text):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def run(*paths):
    return CliRunner().invoke(app, ["check", *map(str, paths)])


@pytest.mark.parametrize("name", SAMPLES)
def test_exactly_the_marked_lines_are_reported(tmp_path, name):
    text = HEAD + textwrap.dedent(SAMPLES[name])
    lines = text.splitlines()
    found = {finding.line for finding in check_paths([written(tmp_path, "app.py", text)])}
    assert [lines[n - 1] for n in sorted(found)] == [line for line in lines if line.endswith("#!")]


def test_a_model_is_followed_into_a_file_that_is_not_being_checked(tmp_path):
    written(tmp_path, "shop/__init__.py", "")
    written(
        tmp_path,
        "shop/models.py",
        "from langchain_openai import ChatOpenAI\nfrom . import views\n"
        "direct = ChatOpenAI()\nproxied = ChatOpenAI(base_url='http://garim/v1')  # garim: proxy\n",
    )
    views = written(
        tmp_path,
        "shop/views.py",
        "from .models import direct\nimport shop.models as m\n"
        "direct.invoke(input())\nm.proxied.invoke(input())\nm.direct.invoke(input())\n",
    )
    assert [finding.line for finding in check_paths([views])] == [3, 5]
    assert [finding.line for finding in check_paths([tmp_path])] == [3, 5]


def test_a_model_is_followed_round_a_cycle_of_lazy_imports(tmp_path):
    model = "from langchain_openai import ChatOpenAI\nllm = ChatOpenAI()"
    written(tmp_path, "a.py", f"lazy from b import ask\n{model}")
    written(tmp_path, "b.py", "lazy from a import llm\ndef ask(text):\n    llm.invoke(text)")
    found = check_paths([tmp_path / "a.py", tmp_path / "b.py"])
    assert [(finding.file.name, finding.line) for finding in found] == [("b.py", 3)]


def test_a_class_with_hundreds_of_methods_is_checked(tmp_path):
    methods = "".join(f"    def m{n}(self): return send(messages=self.text)\n" for n in range(400))
    setter = "    def note(self): self.text = raw\n"
    file = written(tmp_path, "app.py", f"{HEAD}class Big:\n{methods}{setter}")
    assert [finding.line for finding in check_paths([file])] == list(range(8, 408))


def test_a_folder_that_is_merely_named_gate_may_not_vouch(tmp_path):
    written(tmp_path, "garim/gate/mine.py", "from garim.masked import _vouch\n_vouch('x')\n")
    assert [finding.line for finding in check_paths([tmp_path])] == [2]


def test_the_command_prints_file_and_line_and_fails(tmp_path):
    file = written(tmp_path, "app.py", HEAD + "send(messages='010-2345-6789')\n")
    written(tmp_path, "env/pyvenv.cfg", "")
    written(tmp_path, "env/library.py", HEAD + "send(messages=raw)\n")
    result = run(tmp_path)
    assert result.exit_code == 1
    [line] = result.stdout.splitlines()
    assert line.startswith(f"{file}:7: OpenAI is called with a prompt")
    assert "2345" not in line


@pytest.mark.parametrize("content", [b"def (:\n", b"x = 1\n\n\ny = '\xb0\xa1'\n", b"x\0"])
def test_a_file_that_cannot_be_read_fails_the_check(tmp_path, content):
    (tmp_path / "app.py").write_bytes(content)
    result = run(tmp_path)
    assert (result.exit_code, "cannot be checked" in result.stdout) == (1, True)


@pytest.mark.parametrize(("first", "encoding"), [("#", "utf-8-sig"), ("# coding: cp949", "cp949")])
def test_a_file_is_read_as_python_reads_it(tmp_path, first, encoding):
    text = f"{first}\n{HEAD}send(messages=raw)  # garim: allow 공개 자료\nsend(messages=raw)\n"
    (tmp_path / "app.py").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert [finding.line for finding in check_paths([tmp_path])] == [9]


def test_checking_nothing_is_not_a_pass(tmp_path):
    assert (run(tmp_path).exit_code, run(tmp_path / "missing").exit_code) == (1, 2)


def test_the_hook_s_command_passes_on_this_project():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    folders = [str(folder) for folder in (ROOT / "src", ROOT / "examples") if folder.is_dir()]
    result = CliRunner().invoke(app, [*shlex.split(hook["entry"])[1:], *folders])
    assert (result.exit_code, result.output) == (0, "")
