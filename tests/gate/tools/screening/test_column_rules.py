import base64
import json

import pytest

import garim
from garim.gate.tools.screening.results import Incoming
from garim.gate.tools.tool import Reply
from tests.gate.tools.conftest import PHONE

RECORDS = {"result": [{"nm": "Zq", "home": {"street": "x"}, "pin": 1, "memo": f"at {PHONE}"}]}
RULES = """
tools:
  find:
    %s
    rules:
      - {match: customer.nm, mode: token, kind: person}
      - {match: home, mode: "null"}
      - {match: pin, mode: drop}
"""


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("unknown", "memo"), [("", {"memo": "at [전화번호-1]"}), ("unknown_column_action: drop", {})]
)
def test_column_rules_govern_json_results(open_gate, unknown, memo, as_text):
    gate = open_gate(RULES % unknown)
    gate.tool(lambda: json.dumps(RECORDS) if as_text else RECORDS, name="find", outbound=False)
    result = json.loads(gate.session("mina").tools.call("find").text)
    assert result == {"result": [{"nm": "[이름-1]", "home": {"street": None}, **memo}]}


def test_prose_beside_ruled_data_cannot_repeat_what_a_rule_hid(open_gate):
    gate = open_gate(RULES % "")
    reply = Reply([{"type": "text", "text": "pin 1 for Zq"}], {"pin": 1, "nm": "Zq"})
    rule = gate.policy.tools["find"]
    assert (
        Incoming(gate.session("mina").caller, "find", rule).result(reply).text
        == '{"nm": "[이름-1]"}'
    )


def test_column_rules_reach_json_in_a_resource_of_any_type(open_gate):
    gate, record = open_gate(RULES % ""), '{"nm": "Zq", "pin": 1}'
    incoming = Incoming(gate.session("mina").caller, "find", gate.policy.tools["find"])
    resource = {"uri": "crm://a", "mimeType": "application/vnd.api+json"}
    text = incoming.contents(resource | {"text": record})["text"]
    blob = incoming.contents(resource | {"blob": base64.b64encode(record.encode())})["blob"]
    assert text == base64.b64decode(blob).decode() == '{"nm":"[이름-1]"}'


@pytest.mark.parametrize("result", ["pin is 1", {"pin_code": 1}])
def test_a_rule_that_must_match_withholds_a_result_of_another_shape(gate, session, result):
    rules = [{"match": "pin", "mode": "full", "on_missing": "fail"}]
    gate.tool(lambda: result, name="find", outbound=False, rules=rules)
    with pytest.raises(garim.ToolError, match="withheld"):
        session.tools.call("find")


def dropping_grade(gate, result, **options):
    def find():
        if isinstance(result, Exception):
            raise result
        return result

    gate.tool(find, outbound=False, rules=[{"match": "grade", "mode": "drop", **options}])
    return gate.session("mina").tools


@pytest.mark.parametrize(
    "result",
    [
        'Found 2: [{"id": 7, "grade": "BB"}] and {"grade": "BB"}, sorted.',
        '[{"id": 7, "grade": "BB"}, {"id": 8, "gr',
        '{"id": 7, "grade": "BB"}\n{"grade": "BB"}\n',
        {"body": json.dumps([json.dumps({"id": 7, "grade": "BB"})])},
        {"columns": ["id", "grade"], "rows": [[7, "BB"], [8]]},
        {"rows": [[7, "BB"]], "fields": [{"name": "id"}, {"name": "grade"}]},
        {"values": [["id", "grade"], [7, "BB"]]},
        {"values": [["id", "grade"], None, [7, "BB"]]},
        {"columns": ["id", "grade"], "rows": [None, [7, "BB"], "and 40 more"]},
        {"columns": ["id", "grade", "memo"], "rows": [[7, "BB"]]},
    ],
)
def test_a_rule_reaches_records_however_they_are_laid_out(gate, result):
    text = dropping_grade(gate, result).call("find").text
    assert "7" in text
    assert "BB" not in text


def test_a_rule_reaches_json_in_base64(gate):
    tools = dropping_grade(gate, base64.b64encode(b'{"id": 7, "grade": "BB"}').decode())
    assert base64.b64decode(tools.call("find").text) == b'{"id":7}'


def test_a_rule_reaches_the_record_in_an_error_and_leaves_its_words(gate):
    error = garim.ToolError('it exists: {"id": 7, "grade": "BB"}')
    with pytest.raises(garim.ToolError, match=r'failed: it exists: \{"id":7\}'):
        dropping_grade(gate, error, on_missing="fail").call("find")


def test_a_repeated_key_cannot_carry_a_value_past_a_rule(gate):
    with pytest.raises(garim.ToolError, match="withheld"):
        dropping_grade(gate, '{"a": {"grade": "BB"}, "a": 1}').call("find")


def test_a_ruled_value_is_hidden_in_free_text_though_another_rule_matches_nothing(open_gate):
    gate = open_gate(RULES % "")
    gate.tool(lambda: {"nm": "Zq Xv", "memo": "ask Zq Xv"}, name="find", outbound=False)
    assert gate.session("mina").tools.call("find").data["memo"] == "ask [이름-1]"


def test_a_rule_that_cannot_apply_to_a_masked_table_is_an_error(gate, session):
    table = session.mask_table([{"grade": "BB"}], unknown_column_action="pass")
    with pytest.raises(garim.PolicyError, match="cannot apply"):
        dropping_grade(gate, table).call("find")


@pytest.mark.parametrize(
    "text", [json.dumps(RECORDS)[:-9] + "…", str(RECORDS), json.dumps(json.dumps(RECORDS))]
)
def test_a_ruled_column_in_a_record_that_cannot_be_read_is_withheld(open_gate, text):
    gate = open_gate(RULES % "")
    gate.tool(lambda: text, name="find", outbound=False)
    with pytest.raises(garim.ToolError, match=r"withheld: .* cut short"):
        gate.session("mina").tools.call("find")


def test_a_short_first_row_does_not_free_the_others_from_their_columns(open_gate):
    gate, table = open_gate(RULES % ""), {"columns": ["nm", "pin"], "rows": [["Zq"], ["Zq", 7]]}
    gate.tool(lambda: table, name="find", outbound=False)
    rows = gate.session("mina").tools.call("find").data["rows"]
    assert rows == [["[이름-1]"], ["[이름-1]", None]]


def test_a_number_too_long_to_write_is_refused_by_name(gate):
    with pytest.raises(garim.GarimError, match="thousands of digits"):
        dropping_grade(gate, {"id": 10**5000}).call("find")
