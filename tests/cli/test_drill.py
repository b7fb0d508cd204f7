import sqlite3
from contextlib import closing

import pytest
from lxml import html
from typer.testing import CliRunner

from garim.cli.app import app
from garim.demo.data import create_demo
from garim.drill import run
from garim.drill.checks.tables import drill_connections


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def garim(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_the_demo_is_clean_and_no_real_row_is_in_the_report(tmp_path):
    create_demo(tmp_path)
    result = garim("drill")
    assert result.exit_code == 0, result.output
    assert "No leak on the paths that were exercised" in result.stdout
    page = (tmp_path / "garim-drill.html").read_text("utf-8")
    assert "[전화번호-" in page
    with closing(sqlite3.connect("crm.db")) as database:
        real = database.execute("SELECT phone, email, rrn FROM customer").fetchall()
    assert not [cell for row in real for cell in row if cell in page + result.output]


def test_a_leak_exits_1_and_names_from_the_schema_stay_text(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "DRILLS", [drill_connections])
    table = "<script>[/red]customer"
    with closing(sqlite3.connect("crm.db")) as database:
        database.execute(f'CREATE TABLE "{table}" (phone TEXT)')
    assert garim("init", "--db", "crm=sqlite:///crm.db").exit_code == 0
    assert garim("drill").exit_code == 0

    policy = tmp_path / "garim.yaml"
    loosened = policy.read_text("utf-8").replace("mode: token, kind: phone", "mode: pass")
    policy.write_text(loosened, "utf-8")
    result = garim("drill", "-o", "review/out.html")
    assert result.exit_code == 1
    assert f"{table}.phone (unusual spelling) reached the model" in result.stdout
    page = html.parse("review/out.html")
    assert page.xpath("string(//h1)") == "Planted values leaked"
    assert page.xpath("//a/text()") == [f"crm: {table}"]
    assert not page.xpath("//script | //link | //*[@src]")


def test_with_no_policy_it_says_how_to_write_one():
    result = garim("drill")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "garim init" in result.stderr


def test_the_report_cannot_overwrite_the_policy():
    assert garim("drill", "-o", "garim.yaml").exit_code == 2
