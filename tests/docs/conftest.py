"""What the pages take for granted. An example that needs more has to get it here."""

import getpass
import os
import sqlite3
from contextlib import ExitStack, closing
from types import SimpleNamespace

import anthropic
import openai
import pytest
import yaml
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

import garim
from garim.demo.data import create_demo
from garim.drill import run
from garim.drill.binary_documents import BINARY_WRITERS
from garim.drill.documents import WRITERS
from tests.provider import recording

DOCUMENTS = ("고객명단.xlsx", "계약서.hwp", "계약서.pdf", "contracts/a.docx")
TEXTS = {
    "names.txt": "김하늘\n",
    "mine.yaml": "steps: [{connection: crm, template: renewals}]\n",
    "src/app.py": "import garim\n",
}


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """Work in the demo's folder, among the files that the pages name. Return its policy."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "DRILLS", run.DRILLS[:1])  # tests/drill runs the rest
    policy = yaml.safe_load(create_demo(tmp_path).read_bytes())
    policy["users"][getpass.getuser()] = {"roles": ["manager"]}
    del policy["playbooks"]["renewals"]["owner"], policy["playbooks"]["renewals"]["schedule"]
    with closing(sqlite3.connect("crm.db")) as database:
        for column in ("signed", "branch"):
            database.execute(f"ALTER TABLE contract ADD {column} TEXT DEFAULT '2026'")
            policy["connections"]["crm"]["rules"].append(
                {"match": f"contract.{column}", "mode": "pass"}
            )
    contents = {name: text.encode() for name, text in TEXTS.items()}
    for name in DOCUMENTS:
        write = (WRITERS | BINARY_WRITERS)[name.rpartition(".")[2]]
        contents[name] = write(["김하늘 고객 010-2345-6789"])
    for name, data in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    return policy


@pytest.fixture
def given(stage, monkeypatch):
    """Return what makes the names that Python examples use without defining them."""
    with ExitStack() as stack:
        provider = stack.enter_context(recording())
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GARIM_URL"):
            monkeypatch.setenv(name, provider.url)
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
            monkeypatch.setenv(name, "none")
        opened = garim.Gate.open
        monkeypatch.setattr(
            garim.Gate, "open", lambda *path, **more: stack.enter_context(opened(*path, **more))
        )

        @tool
        def send_sms(phone: str, text: str) -> str:
            """Send a text message."""
            return "sent"

        def run_agent(session, model):
            model(garim.build_prompt(question := session.mask("김하늘 고객 010-2345-6789")))
            session.tools.call("find_claims", {"phone": question.text.split()[-1]})

        def names():
            gate = garim.Gate.open("garim.yaml")
            session = gate.session("mina", "c1")
            session.mask("010-2345-6789")
            # An agent's first call is held. After that the model repeats what it is told.
            provider.say(calls=[("send_sms", {"phone": "[전화번호-1]", "text": "안내"})])
            return {
                **{module.__name__: module for module in (anthropic, garim, openai, os)},
                "OpenAI": openai.OpenAI,
                "gate": gate,
                "session": session,
                "client": openai.OpenAI(),
                "model": ChatOpenAI(model="any"),
                "sql": "select name from customer",
                **dict.fromkeys(("question", "note", "terms"), "안내 문자를 보내 주세요"),
                "sms": SimpleNamespace(send=lambda *_, **__: "sent"),
                "send_sms": send_sms,
                "run_agent": run_agent,
            }

        yield names
