# ruff: noqa: E501 (a case is one line)
"""`garim init`, `query` and `policy`, as a newcomer types them."""

import csv
import getpass
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from garim.cli.app import app
from tests.servers import new_database

SCRIPT = """
CREATE TABLE TB_CUST (CUST_NO int, CUST_NM text, HP_NO text, JUMIN_NO text, ETC1 text);
CREATE TABLE TB_SALE (CUST_NO int, PRD_NM text, SALE_AMT decimal(8, 2), SALE_DT date);
CREATE VIEW V_CUST AS SELECT CUST_NM AS PRD_NM FROM TB_CUST;
INSERT INTO TB_CUST VALUES (1, '김하늘', '010-7391-8264', '900102-2345678', '박도윤');
INSERT INTO TB_SALE VALUES (1, '무배당 암보험', 1200.5, '2024-03-01'), (1, '=1+1', -3, NULL);
"""
PLANTED = ("김하늘", "7391", "900102", "박도윤")
JOINED = "select * from TB_CUST join TB_SALE using (CUST_NO) order by SALE_AMT desc"


def garim(*arguments, code=0, input=None):
    result = CliRunner().invoke(app, arguments, input=input, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def execute(script, file="crm.db"):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    execute(SCRIPT)


@pytest.mark.parametrize("engine", ["sqlite", "postgresql", "mysql"])
def test_init_then_query_hides_people_and_keeps_the_rest(engine, request):
    url = "sqlite:///crm.db"
    if engine != "sqlite":
        url = new_database(request.getfixturevalue(f"{engine}_url"), SCRIPT)
    said = garim("init", "--db", f"crm={url}").output + Path("garim.yaml").read_text("utf-8")
    said += garim("policy", "check", "--strict").output
    said += garim("query", "crm", "select * from V_CUST").output
    result = garim("query", "crm", JOINED, "--format", "json").stdout
    assert not any(value in said + result for value in PLANTED)
    assert json.loads(result)["rows"][0] == [
        *(1, "[이름-1]", "[전화번호-1]", "[주민번호-1]", "[이름-2]"),
        *("무배당 암보험", 1200.5, "2024-03-01"),
    ]


def test_init_writes_the_user_in_and_never_overwrites():
    garim("init")
    written = Path("garim.yaml").read_text("utf-8")
    assert f"{getpass.getuser()}: {{roles: [owner]}}" in written
    assert "--print" in garim("init", "--db", "crm=crm.db", code=1).stderr
    assert "TB_CUST.HP_NO" in garim("init", "--db", "crm=crm.db", "--print").stdout
    assert Path("garim.yaml").read_text("utf-8") == written


def test_a_database_path_starts_where_the_command_was_typed():
    garim("init", "--db", "crm=sqlite:///crm.db", "--config", "etc/policy.yaml")
    assert (
        "2"
        in garim(
            "query", "crm", "select count(*) from TB_SALE", "--config", "etc/policy.yaml"
        ).stdout
    )


def test_a_password_stays_out_of_the_policy(postgresql_url, monkeypatch):
    url = new_database(postgresql_url, SCRIPT).replace("garim@", "garim:s3cr%40t@")
    garim("init", "--db", f"crm={url}")
    assert "s3cr" not in Path("garim.yaml").read_text("utf-8")
    [file] = Path(".garim-keys").glob("*.password")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("s3cr@t", 0o600)
    garim("query", "crm", "select 1")
    monkeypatch.setenv("CRM_URL", url)
    assert '"${CRM_URL}"' in garim("init", "--db", "crm=${CRM_URL}", "--print").stdout


@pytest.mark.parametrize(
    ("option", "code", "message"),
    [
        ("sqlite:///crm.db", 2, "name of its own"),
        ("crm=sqlite:///none.db", 1, "file is missing"),
        ("crm=redis://u:s3cret@127.0.0.1/0", 1, "starts with one of"),
        ("crm=postgresql://u:s3cret@127.0.0.1:port/x", 1, "not valid"),
        ("crm=${NOT_SET_ANYWHERE}", 1, "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_a_wrong_database_is_explained_and_nothing_is_written(option, code, message):
    said = garim("init", "--db", option, code=code).stderr
    assert message in " ".join(said.replace("│", "").split())
    assert "s3cret" not in said
    assert not Path("garim.yaml").exists()


def test_an_odd_name_never_becomes_a_wildcard_or_breaks_the_file():
    execute(
        'create table "a.b #: x" ("*" int, "null" int, "줄\n바꿈" int); insert into "a.b #: x" values (1, 2, 3)'
    )
    garim("init", "--db", "crm=crm.db")
    execute('alter table "a.b #: x" add added int default 4')
    result = garim("query", "crm", 'select * from "a.b #: x"', "--format", "json").stdout
    assert json.loads(result)["rows"] == [[1, 2, 3, "****"]]


def test_csv_cells_stay_text_and_the_table_is_not_wrapped():
    garim("init", "--db", "crm=crm.db")
    rows = list(csv.reader(io.StringIO(garim("query", "crm", JOINED, "--format", "csv").stdout)))
    assert rows[2][-3:] == ["'=1+1", "-3", ""]
    table = garim("query", "crm", "-", input=f"\ufeff{JOINED};\r\n").stdout.splitlines()
    assert len(table) == 4
    assert "[전화번호-1]" in table[2]


def test_the_cap_is_announced_and_all_streams_past_it():
    garim("init", "--db", "crm=crm.db")
    template = "    max_rows: 1\n    templates: {t: {sql: 'select 7 where 1 in (:n)', parameters: {n: integer}}}\n"
    with Path("garim.yaml").open("a") as policy:
        policy.write(template)
    assert "cut at 1 rows" in garim("query", "crm", JOINED).stderr
    assert (
        len(json.loads(garim("query", "crm", JOINED, "--all", "--format", "json").stdout)["rows"])
        == 2
    )
    result = garim(
        "query", "crm", "--template", "t", "--arg", "n=1", "--arg", "n=2", "--format", "csv"
    )
    assert result.stdout == "7\n7\n"


def test_a_refusal_prints_nothing_on_standard_output():
    garim("init", "--db", "crm=crm.db")
    result = garim("query", "crm", "select 1 from TB_CUST where JUMIN_NO like '90%'", code=1)
    assert (result.stdout, "=, <> or IN" in result.stderr) == ("", True)


def test_policy_check_gives_the_line_and_a_rule_to_paste():
    garim("init", "--db", "crm=crm.db")
    lines = Path("garim.yaml").read_text("utf-8").splitlines()
    number = next(n for n, line in enumerate(lines, 1) if "TB_CUST.HP_NO" in line)
    execute("alter table TB_CUST rename HP_NO to HP_NO2")
    said = garim("policy", "check").stdout
    assert f'garim.yaml:{number}: warning: rule "TB_CUST.HP_NO" matches no column; did you' in said
    assert "- {match: TB_CUST.HP_NO2, mode: token, kind: phone}" in said
    garim("policy", "check", "--strict", code=1)
    assert "kind: phone" in garim("policy", "suggest", "crm", "select HP_NO2 from TB_CUST").stdout


def test_cells_that_python_or_orjson_cannot_hold_are_printed(postgresql_url):
    url = new_database(
        postgresql_url,
        """create table t (valid_to date, doc jsonb, extra jsonb);
        insert into t values ('infinity', '{"n": 123456789012345678901234567890}', '{"a": [true]}'),
            ('2024-03-01', null, null)""",
    )
    rules = [{"match": "extra", "mode": "token"}]
    policy = {
        "roles": {"owner": {"reveal": "all"}},
        "users": {getpass.getuser(): {"roles": ["owner"]}},
        "connections": {"d": {"url": url, "unknown_column_action": "pass", "rules": rules}},
    }
    Path("garim.yaml").write_text(json.dumps(policy))
    printed = garim("query", "d", "select * from t order by 1 desc", "--format", "json").stdout
    assert json.loads(printed)["rows"] == [
        ["infinity", {"n": 123456789012345678901234567890}, "[값-1]"],
        ["2024-03-01", None, None],
    ]
    assert json.loads(garim("release", input="[값-1]").stdout) == {"a": [True]}
