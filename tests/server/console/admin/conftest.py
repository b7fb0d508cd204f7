import pytest

from tests.insurer import CRM, make_crm

POLICY = f"""\
patterns:
  member_no: {{regex: 'M-\\d{{6}}', label: 회원번호}}
{CRM}\
playbooks:
  greet:
    title: <i>인사</i>
    owner: mina
    steps:
      - {{id: people, connection: crm, query: "select name, email, grade from customer"}}
      - {{id: file, report: 고객.csv, content: people}}
      - {{id: mail, tool: send, arguments: {{to: "{{{{ people.email }}}}."}}}}
      - {{id: rich, connection: crm, template: above, arguments: {{least: 1}}}}
"""


@pytest.fixture
def gate(open_gate, tmp_path, monkeypatch):
    monkeypatch.setattr("garim.server.schedule.TICK_SECONDS", 0.1)
    make_crm(tmp_path)
    return open_gate(POLICY)


@pytest.fixture
def console(open_console, gate):
    return open_console(gate)
