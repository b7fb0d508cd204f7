import json

import openpyxl
import pytest
from typer.testing import CliRunner

from garim.cli.app import COMMANDS, app


@pytest.fixture
def garim(gate, session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session.mask("010-2345-6789")
    gate.session("joon", "=1+1").mask("a@example.com")
    return lambda *arguments, **options: CliRunner().invoke(app, arguments, **options)


def test_the_audit_lists_as_text_json_and_json_lines(garim):
    assert "phone=1" in garim("audit", "list").stdout
    rows = json.loads(garim("audit", "list", "--json").stdout)
    assert [row["user_id"] for row in rows] == ["mina", "joon"]
    assert json.loads(garim("audit", "list", "--jsonl", "--after", "1").stdout) == rows[1]
    assert (
        json.loads(garim("audit", "list", "--json", "--customer", "01023456789").stdout) == rows[:1]
    )
    assert json.loads(garim("audit", "list", "--json", "--by", "sora").stdout) == []
    assert garim("audit", "list", "--path", "nowhere").exit_code == 1
    assert "unknown user" in garim("audit", "list", "--by", "mnia").stderr


@pytest.mark.parametrize("command", ["audit list", "audit verify", "vault purge"])
def test_a_command_in_the_wrong_folder_says_whose_store_it_opened(garim, monkeypatch, command):
    assert garim(*command.split()).stderr == ""
    monkeypatch.chdir(".garim")
    assert "your personal store" in garim(*command.split()).stderr


def test_a_conversation_narrows_a_list_and_an_export(garim):
    def listed(*options):
        return [row["seq"] for row in json.loads(garim("audit", "list", "--json", *options).stdout)]

    assert listed("--user", "mina") == [1, 2]
    assert listed("--conversation", "=1+1") == [2]
    assert listed("--conversation", "c1", "--path", "text") == [1]
    assert listed("--conversation", "c1", "--by", "joon") == []
    assert "wrote 1 rows" in garim("audit", "export", "out.xlsx", "--conversation", "c1").stderr


def test_verify_exits_one_on_an_edit(garim, gate):
    assert garim("audit", "verify").exit_code == 0
    with gate.store.database.write() as transaction:
        transaction.run("UPDATE audit SET user_id = 'x' WHERE seq = 1")
    result = garim("audit", "verify")
    assert (result.exit_code, result.stderr) == (1, "row 1 was edited\n")


def test_an_export_keeps_text_as_text(garim):
    assert garim("audit", "export", "out.xlsx").exit_code == 0
    conversation = openpyxl.load_workbook("out.xlsx").active["I3"]
    assert (conversation.value, conversation.data_type) == ("=1+1", "s")


def test_rotate_purge_and_erase(garim):
    def release():
        return garim(
            "release", "--user", "mina", "--conversation", "c1", input="[전화번호-1]"
        ).stdout

    assert garim("vault", "rotate").exit_code == 0
    assert garim("vault", "purge").stdout == "deleted nothing\n"
    assert release() == "010-2345-6789"
    assert garim("vault", "erase").exit_code == 2
    assert garim("vault", "erase", "-", input="01023456789\n").stdout == "deleted 1 from vault\n"
    assert release() == "[전화번호-1]"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
def test_a_list_is_erased_however_it_was_saved(garim, encoding):
    assert garim("mask", "--user", "mina", input="김하늘 고객님").stdout.startswith("[이름-1]")
    listed = "김하늘\r\n\r\n010-2345-6789\r\n".encode(encoding)
    assert garim("vault", "erase", "-", input=listed).stdout == "deleted 2 from vault\n"
    assert garim("vault", "erase", "-", input=b"PK\3\4\0\0\xff").exit_code == 1


def test_every_command_has_help_and_wrong_usage_exits_two(garim):
    listing = garim("--help").stdout
    assert all(name in listing for name in COMMANDS)
    assert garim("nonsense").exit_code == 2
    assert garim("mask", "--user", "nobody", input="a").exit_code == 1


def test_the_demo_shows_one_answer_as_two_viewers_see_it(garim):
    result = garim("demo")
    assert result.exit_code == 0, result.output
    manager, staff = (result.stdout.split(f"{v} sees")[1].split("\n")[1] for v in ("all)", "[])"))
    assert "010-" in manager
    assert "[전화번호-1]" in staff
    assert "scripted" in result.stdout
    assert "the chain is whole" in result.stdout
