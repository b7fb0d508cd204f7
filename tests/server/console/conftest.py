import json
import sqlite3
import textwrap
from contextlib import closing

import pytest

from tests.console import chromium, open_console  # noqa: F401
from tests.insurer import CRM, make_crm
from tests.provider import recording

CUSTOMERS = [
    (
        1,
        "남궁하늘",
        "010-4821-7733",
        "sky.namgung@example.org",
        "900101-1234568",
        "VIP",
        "오후 통화",
    ),
    (2, "<img src=x onerror=alert(1)>", "010-9150-2264", "b@example.org", None, "일반", "[이름-1]"),
]

POLICY = """\
models:
  main: {{base_url: "{url}", api: {api}, model: any}}
connections:
  crm:
    url: sqlite:///crm.db
    rules:
      - {{match: customer.name, mode: token, kind: person}}
      - {{match: customer.phone, mode: token, kind: phone}}
      - {{match: customer.email, mode: token, kind: email}}
      - {{match: customer.rrn, mode: token, kind: rrn}}
      - {{match: customer.memo, mode: regex}}
      - {{match: customer.id, mode: pass}}
      - {{match: customer.grade, mode: pass}}
    templates:
      card:
        sql: select name, phone, grade, memo from customer where id = :id
        parameters: {{id: integer}}
  faq:
    url: sqlite:///faq.db
    unknown_column_action: pass
"""


class Office:
    """A served gate with two customers, a recording model and a mail tool."""

    PLANTED = ("남궁하늘", "4821-7733", "48217733", "sky.namgung", "1234568", "9150-2264")
    QUERY = ("query", {"connection": "crm", "sql": "select * from customer order by id"})
    REPORT = ("write_report", {**QUERY[1], "name": "고객.csv"})
    MAIL = (
        "send_mail",
        {"to": "[이메일-1]", "body": "[이름-1] 님, [이름-2] 님", "attachment": "고객.csv"},
    )

    def __init__(self, console, provider):
        self.console, self.gate, self.provider = console, console.gate, provider
        self.client, self.page = console.client, console.page
        self.mails = []

        @self.gate.tool(files={"attachment": "text"})
        def send_mail(to: str, body: str, attachment: str = "") -> str:
            self.mails.append({"to": to, "body": body, "attachment": attachment})
            return f"delivered to {to}"

    def script(self, *turns):
        """Queue the model's turns: text, or one tool call."""
        for turn in turns:
            self.provider.say(turn) if isinstance(turn, str) else self.provider.say(calls=[turn])

    def ask(self, client, text, *turns, url="/chat", **fields):
        """Ask, read the whole stream, and return the conversation's path."""
        self.script(*turns)
        response = client.submit(url, {"assistant": "default", "text": text, **fields})
        assert response.status_code == 200, response.text
        self.streamed = response.text
        return json.loads(response.text.splitlines()[0])["url"]

    def leaks(self, text):
        return [value for value in self.PLANTED if value in text]

    def audit(self, path, action):
        with self.gate.store.database.read() as transaction:
            sql = "SELECT user_id, counts, detail FROM audit WHERE path = ? AND action = ?"
            rows = transaction.run(f"{sql} ORDER BY seq", (path, action))
        return [
            (user, json.loads(counts or "{}"), json.loads(d or "{}")) for user, counts, d in rows
        ]


@pytest.fixture
def open_office(tmp_path, open_gate, open_console):  # noqa: F811
    with closing(sqlite3.connect(tmp_path / "crm.db")) as crm, crm:
        columns = "name TEXT, phone TEXT, email TEXT, rrn TEXT, grade TEXT, memo TEXT"
        crm.execute(f"CREATE TABLE customer (id INTEGER, {columns})")
        crm.executemany("INSERT INTO customer VALUES (?,?,?,?,?,?,?)", CUSTOMERS)
    with closing(sqlite3.connect(tmp_path / "faq.db")) as faq, faq:
        faq.execute("CREATE TABLE answers AS SELECT 'open at nine' AS line")
    with recording() as provider:

        def opened(policy="", api="openai"):
            text = POLICY.format(url=provider.url, api=api) + textwrap.dedent(policy)
            return Office(open_console(open_gate(text)), provider)

        yield opened


@pytest.fixture
def office(open_office):
    return open_office()


INSURER = f"""\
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
    return open_gate(INSURER)


@pytest.fixture
def console(open_console, gate):  # noqa: F811
    return open_console(gate)
