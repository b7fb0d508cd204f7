import email.policy
import re
import socket
import sys
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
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
MAIL = """\
  - tool: office__send
    arguments:
      to: desk@example.com
      subject: "{{ people.name }} 고객"
      body: 첨부합니다.
      attachment: "{{ file }}"
      filename: "{{ file }}"
"""
OFFICE = """\
connectors:
  office: {{command: ['{python}', '{script}'], env: {{SMTP_PORT: {port}}}}}
tools:
  office__send: {{files: {{attachment: base64}}}}
"""
CONNECTOR = Path(__file__).parents[1] / "connectors" / "office.py"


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


def test_a_held_run_is_resumed_after_its_approval_and_its_report_is_mailed(garim):
    inbox = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            inbox.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with Path("garim.yaml").open("a") as policy:
        policy.write(OFFICE.format(python=sys.executable, script=CONNECTOR, port=port))
    Path("mail.yaml").write_text(STEPS + MAIL)
    smtp = Controller(Handler(), hostname="127.0.0.1", port=port)
    smtp.start()
    try:
        held = garim("run", "mail.yaml")
        approval, run = re.findall(r"(?:approve|--resume) (\S+)", held.stderr)
        assert (held.exit_code, inbox) == (1, [])
        Path("mail.yaml").unlink()
        assert garim("approvals", "approve", approval, "--user", "mina").exit_code == 0
        assert [garim("run", "--resume", run, "--wait").exit_code for _ in range(2)] == [0, 0]
    finally:
        smtp.stop()
    [mail] = inbox
    assert mail["Subject"] == "김하늘 고객"
    assert "김하늘" in next(mail.iter_attachments()).get_content().decode()
