import base64
import json
from urllib.parse import quote

import pytest

import garim
from garim import testing
from garim.gate.tools.screening.results import Incoming
from garim.gate.tools.tool import Reply, text_block
from tests.gate.tools.conftest import EMAIL, NAME, PHONE, recorder


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda t: json.dumps({"a": json.dumps([t])}), lambda r: json.loads(json.loads(r)["a"])[0]),
        (lambda t: base64.b64encode(t.encode()).decode(), lambda r: base64.b64decode(r).decode()),
    ],
)
def test_a_value_encoded_inside_a_result_is_masked(gate, session, wrap, unwrap):
    gate.tool(lambda: wrap(f"{NAME} 고객님\n{PHONE}"), name="find", outbound=False)
    assert unwrap(session.tools.call("find").text) == "[이름-1] 고객님\n[전화번호-1]"


@pytest.mark.parametrize("form", ["Error: %s", '{"a": %s, "a": 1}', "%s\n{}"])
def test_escapes_hide_nothing_in_text_that_is_not_plain_json(gate, session, form):
    gate.tool(lambda: form % json.dumps({"memo": f"{NAME} 고객님"}), name="find", outbound=False)
    assert '"[이름-1] ' in session.tools.call("find").text


ESCAPINGS = [
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    lambda text: "".join(f"&#{ord(letter)};" for letter in text),
    quote,
]


@pytest.mark.parametrize("escape", ESCAPINGS)
def test_an_escaped_value_is_hidden_both_ways_and_nothing_else_changes(gate, session, escape):
    planted = testing.plant(session, person=NAME, phone=PHONE)
    around = f"C:\\new &amp; 100% {escape('안내 ')}{{}}{escape(' 끝')}"
    written = around.format(escape(f"{NAME} {PHONE}"))
    expected = around.format(escape(" ").join(planted.tokens.values()))
    got = recorder(gate, approval="none")
    gate.tool(lambda: written, name="find", outbound=False)
    session.tools.call("post", {"value": written})
    assert [session.tools.call("find").text] == got == [expected]


def test_keys_and_numbers_survive_beside_a_masked_value(gate, session):
    text = '{"max":1.10,"sha":"9fceb02d0a","lang":12345678901234567.89,"n":1,"tel":"%s"}'
    gate.tool(lambda: text % PHONE, name="find", outbound=False)
    for _ in range(2):
        assert session.tools.call("find").text == text % "[전화번호-1]"


def test_a_result_without_personal_data_is_left_exactly(gate, session):
    text = '{ "a" :1.50,\n"b":["caf\\u00e9", 12345678901234567890123]}'
    gate.tool(lambda: text, name="find", outbound=False)
    assert session.tools.call("find").text == text


@pytest.mark.parametrize(
    "value",
    [
        {"password": "huntertwo", "customer_name": "Zq Xv", "dob": "03/14/90", "qty": 1234567},
        {"columns": ["customer_name", "city"], "rows": [["Zq Xv", "Paris"]]},
        {"values": [["성명", "전화1", "전화2", "전화3"], ["여울", "010", "2345", "6789"]]},
        {"user": {"name": "Zq Xv", "email": EMAIL, "page": f"https://a.example/?t={PHONE}"}},
    ],
)
def test_json_is_masked_in_a_result_as_it_is_in_a_file(gate, session, tmp_path, value):
    text = json.dumps(value, ensure_ascii=False, indent=4)
    (tmp_path / "a.json").write_text(text, encoding="utf-8")
    gate.session("mina", "other").mask_file(tmp_path / "a.json", tmp_path / "b.json")
    as_a_file = (tmp_path / "b.json").read_text("utf-8")
    gate.tool(lambda: value, name="data", outbound=False)
    gate.tool(lambda: f"Found 1:\n{text}\nThat is all.", name="text", outbound=False)
    assert as_a_file != text
    assert session.tools.call("text").text == f"Found 1:\n{as_a_file}\nThat is all."
    assert gate.session("mina", "c2").tools.call("data").data == json.loads(as_a_file)


def test_a_thing_keeps_its_name(gate, session):
    labels = [{"name": "Bug", "color": "red"}, {"name": "월간보고", "color": "blue"}]
    gate.tool(lambda: labels, name="find", outbound=False)
    assert session.tools.call("find").data == labels


@pytest.mark.parametrize("form", ['{"%s": 1}', "https://crm.example/?id=%s", '{"ref": "%s"}'])
def test_a_value_known_only_from_the_vault_is_hidden_in_keys_and_links(gate, session, form):
    session.mask_table([{"id": "cust7731x"}], [{"match": "id", "mode": "token", "kind": "account"}])
    gate.tool(lambda: form % "cust7731x", name="find", outbound=False)
    assert "7731" not in session.tools.call("find").text


@pytest.mark.parametrize("wrap", [json.loads, lambda text: {"result": text}])
def test_a_result_given_as_text_and_as_data_is_masked_in_both(session, wrap):
    text = json.dumps({"tel": PHONE})
    result = Incoming(session.caller, "find").result(Reply([text_block(text)], wrap(text)))
    assert result.text == '{"tel": "[전화번호-1]"}'
    assert result.data == wrap(result.text)


def test_a_result_that_is_not_valid_text_is_withheld(gate, session):
    gate.tool(lambda: {"file": "a\udc80"}, name="find", outbound=False)
    with pytest.raises(garim.ToolError, match="withheld"):
        session.tools.call("find")


def test_a_value_is_hidden_whether_it_only_looks_like_base64_or_is_under_any_key(gate, session):
    account = "140114011401"
    assert base64.b64decode(account).decode()
    testing.plant(session, account=account)
    encoded = base64.b64encode(f"call {PHONE}".encode()).decode()
    gate.tool(lambda: {"ref": account, "email": encoded}, name="find", outbound=False)
    data = session.tools.call("find").data
    assert data["ref"] == "[계좌번호-1]"
    assert base64.b64decode(data["email"]).decode() == "call [전화번호-1]"


def test_a_python_tool_may_hand_back_the_tokens_that_the_gate_gave_it_and_no_others(gate, session):
    name, phone, _ = testing.plant(session, person=NAME, phone=PHONE, email=EMAIL).tokens.values()
    lookup = gate.tool(lambda: EMAIL, name="lookup", outbound=False)

    @gate.tool(outbound=False)
    def letter(to: str, session: garim.Session):
        rules = [{"match": "who", "mode": "token", "kind": "person"}]
        table = session.mask_table([{"who": "Zq Xv"}], rules)
        return {"customer_name": to, "cc": lookup().text, "table": table, "memo": f"see {phone}"}

    text = session.release(session.tools.call("letter", {"to": name}).text)
    table = {"columns": ["who"], "rows": [["Zq Xv"]]}
    expected = {"customer_name": NAME, "cc": EMAIL, "table": table, "memo": f"see {phone}"}
    assert json.loads(text) == expected
