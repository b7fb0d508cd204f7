import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from garim.cli.app import app
from tests.formats.documents import workbook
from tests.formats.planting import parts

PHONE, TOKEN = "010-2345-6789", "[전화번호-1]"


@pytest.fixture
def garim(gate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line, input=None: CliRunner().invoke(app, f"{line} --user mina", input)


def test_text_on_standard_input_is_masked_and_released(garim):
    masked = garim("mask", f"전화 {PHONE}\r\n".encode("cp949")).stdout_bytes
    assert masked == f"전화 {TOKEN}\r\n".encode()
    assert garim("mask", masked).stdout_bytes == masked
    assert garim("release", masked).stdout_bytes == f"전화 {PHONE}\r\n".encode()


def test_release_says_how_many_tokens_stayed_and_why(garim):
    garim("mask", PHONE)
    result = garim("release --viewer joon", f"{TOKEN} {TOKEN} [이름-9]")
    assert result.stdout == f"{TOKEN} {TOKEN} [이름-9]"
    assert result.stderr.splitlines() == [
        "2 token(s) stayed: the reader may not see that kind",
        "1 token(s) stayed: not issued in this conversation, or expired",
    ]


def test_a_file_keeps_its_format_or_is_given_as_text(garim, tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook([[PHONE]]))
    result = garim("mask a.xlsx -o b.xlsx")
    assert (result.stdout, result.stderr) == ("", "1 file(s) written; masked 1 phone\n")
    assert PHONE.encode() in parts(garim("release b.xlsx").stdout_bytes)["xl/sharedStrings.xml"]
    assert garim("mask a.xlsx --text").stdout == f"## Sheet1\n{TOKEN}\n"
    assert garim("mask --text", workbook([[PHONE]])).stdout == f"## Sheet1\n{TOKEN}\n"


def test_standard_input_can_be_named_a_format(garim):
    assert garim("mask --as csv", "이름,수량\n봄이,3\n").stdout == "이름,수량\n[이름-1],3\n"


def test_a_refusal_exits_1_and_wrong_usage_2(garim, tmp_path):
    (tmp_path / "a.doc").write_bytes(b"\1\2")
    result = garim("mask a.doc -o b.doc")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("a.doc is not in a format")
    assert garim("scan a.doc").exit_code == 1
    assert garim("mask", b"\0\0\1\2\0\0").exit_code == 1
    assert garim("mask .").exit_code == 2
    assert garim("mask . --text --skip-unreadable").exit_code == 2
    assert garim("scan --jsonl --values").exit_code == 2


def test_scan_prints_places_and_kinds_and_values_only_when_asked(garim):
    result = garim("scan", f"첫 줄\n전화 {PHONE}")
    assert (result.stdout, result.stderr) == ("2:4\tphone\n", "found 1 phone\n")
    assert garim("scan --values", PHONE).stdout == f"1:1\tphone\t{PHONE}\n"


def test_scan_jsonl_adds_spans_by_the_policy_or_without_one(garim, open_gate, tmp_path):
    lines = json.dumps({"id": 7, "text": f"{PHONE}\u2028PL-1"}) + '\n\n{"text": ""}\n'

    def spans():
        records = [json.loads(line) for line in garim("scan --jsonl", lines).stdout.splitlines()]
        assert (records[0]["id"], records[1]["spans"]) == (7, [])
        return records[0]["spans"]

    phone = {"start": 0, "end": 13, "kind": "phone"}
    open_gate("patterns: {policy_no: {regex: 'PL-\\d', label: 증권번호}}")
    assert spans() == [phone, {"start": 14, "end": 18, "kind": "policy_no"}]
    (tmp_path / "garim.yaml").unlink()
    assert spans() == [phone]
    assert "line 2" in garim("scan --jsonl", '{"text": ""}\n[]').stderr


@pytest.mark.parametrize("line", ["scan", "scan --jsonl"])
def test_scan_needs_no_user_in_the_policy(garim, line):
    people = "users: {mina: {}}\n"
    Path("garim.yaml").write_text(people)
    result = CliRunner().invoke(app, line, json.dumps({"text": PHONE}))
    assert (result.exit_code, "phone" in result.stdout) == (0, True)


def test_a_document_is_not_written_under_another_formats_name(garim):
    Path("a.xlsx").write_bytes(workbook([[PHONE]]))
    assert garim("mask a.xlsx -o out.csv").exit_code == 2
    assert not Path("out.csv").exists()
