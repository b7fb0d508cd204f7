from pathlib import Path

import pytest
from typer.testing import CliRunner

from garim.cli.app import app
from tests.conftest import PEOPLE
from tests.insurer import CRM, leaked, make_crm

STEPS = """\
owner: mina
steps:
  - {id: people, connection: crm, query: select name from customer where id = 1}
  - {id: file, report: 고객.csv, content: people}
  - {id: again, reshape: people}
"""


@pytest.fixture
def garim(tmp_path, monkeypatch):
    make_crm(tmp_path)
    nested = "".join(f"    {line}\n" for line in STEPS.splitlines())
    (tmp_path / "garim.yaml").write_text(f"{PEOPLE}{CRM}playbooks:\n  daily:\n{nested}")
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, arguments)


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_a_named_playbook_or_a_file_prints_tokens_and_writes_released_reports(garim, encoding):
    if encoding:
        Path("mine.yaml").write_text(STEPS, encoding, newline="\r\n")
    result = garim("run", "mine.yaml" if encoding else "daily", "-o", "out")
    assert (result.exit_code, result.stdout) == (0, "| name |\n| --- |\n| [이름-1] |\n")
    assert not leaked(result.output)
    assert Path("out/고객.csv").read_text("utf-8-sig").split() == ["name", "김하늘"]
    assert "\tdone\tmina\t" in garim("run", "--history").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["dialy"], 1, "did you mean daily"),
        (["broken.yaml"], 1, "broken.yaml:3: steps[0].connection"),
        (["failing.yaml"], 1, "people (query): failed"),
        (["daily", "--user", "root"], 1, "only they can start it"),
        (["--resume", "0f"], 1, "no such run"),
        ([], 2, "give a playbook"),
    ],
)
def test_a_refusal_says_why(garim, arguments, status, message):
    Path("broken.yaml").write_text(STEPS.replace("crm", "cmr"))
    Path("failing.yaml").write_text(STEPS.replace("from customer", "from nowhere"))
    result = garim("run", *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
