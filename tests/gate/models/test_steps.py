"""Calls that go through the gate in step each get what they would have got alone."""

import json

import pytest

import garim
from garim.formats.providers.endpoints import CHAT
from garim.gate.caller import Caller
from garim.gate.models import ModelCall
from garim.gate.models.steps import alone, in_step
from garim.store import replay
from garim.store.vault import Vault

A, B = "010-2345-6789", "010-9876-5432"
EVERY_TOKEN = json.dumps({"choices": [{"message": {"content": "[전화번호-1] [전화번호-2]"}}]})
MODELS = "models: {main: {}}"


def sending(gate, user, conversation, text):
    request = {"model": "main", "messages": [{"role": "user", "content": text}]}
    return ModelCall.sending(Caller(gate, user, conversation), CHAT, request)


def sent(call):
    return json.loads(call.body)["messages"][-1]["content"]


def test_each_call_restores_its_own_values_and_no_other(open_gate):
    gate = open_gate(MODELS)
    asked = [("mina", None, A), ("mina", "c", B), ("sora", None, B), ("mina", "d", "01023456789")]
    calls = in_step([sending(gate, *each) for each in [*asked, ("mina", None, "[전화번호-1]")]])
    assert [sent(call)[-2] for call in calls[:4]] == ["1", "2", "1", "1"]
    replies = in_step([call.release(EVERY_TOKEN.encode()) for call in calls])
    assert [json.loads(reply)["choices"][0]["message"]["content"] for reply in replies] == [
        f"{A} [전화번호-2]",
        f"[전화번호-1] {B}",
        f"{B} [전화번호-2]",
        f"{A} [전화번호-2]",
        "[전화번호-1] [전화번호-2]",
    ]


def test_a_refusal_is_the_one_calls_alone(open_gate):
    gate = open_gate(MODELS)
    refused, call = in_step(
        [sending(gate, "mina", None, [{"type": "x"}]), sending(gate, "mina", None, A)]
    )
    assert isinstance(refused, garim.InputRefused)
    assert sent(call) == "[전화번호-1]"


def test_a_value_that_breaks_shared_work_fails_its_own_call_alone(open_gate, monkeypatch):
    def number(self, transaction, series, values, from_database, plain=Vault.number):
        if A in values.values():
            raise OverflowError
        return plain(self, transaction, series, values, from_database)

    gate = open_gate(MODELS)
    monkeypatch.setattr(Vault, "number", number)
    call, broken = in_step([sending(gate, "mina", "c", B), sending(gate, "sora", "c", A)])
    assert isinstance(broken, OverflowError)
    assert gate.session("mina", "c").release(sent(call)) == B


@pytest.mark.parametrize(("owner", "step"), [(Vault, "number"), (replay, "remember")])
def test_a_store_that_fails_stops_every_call_and_spoils_no_later_one(
    open_gate, monkeypatch, owner, step
):
    def fail(*_):
        raise garim.StoreError("down")

    gate = open_gate(MODELS)
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, fail)
        outcomes = in_step([sending(gate, "mina", "c", A), sending(gate, "mina", "c", B)])
    assert [type(outcome) for outcome in outcomes] == [garim.StoreError] * 2
    token = sent(alone(sending(gate, "mina", "c", B)))
    assert gate.session("mina", "c").release(token) == B
