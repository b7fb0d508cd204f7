import sqlite3

import pytest

PHONE, NAME, EMAIL = "010-2345-6789", "김하늘", "sky.kim@example.com"

CRM = """
connections:
  crm:
    url: sqlite:///crm.db
    catalogue: {customer: 고객}
    rules:
      - {match: customer.name, mode: token, kind: person}
      - {match: customer.phone, mode: token, kind: phone}
      - {match: customer.email, mode: token, kind: email}
      - {match: customer.premium, mode: pass}
    templates:
      above: {sql: "select name from customer where premium > :least", description: 고액 고객}
"""


@pytest.fixture
def crm(tmp_path):
    """The `connections:` section for a small customer database."""
    with sqlite3.connect(tmp_path / "crm.db") as database:
        database.execute("create table customer (name text, phone text, email text, premium int)")
        rows = [(NAME, PHONE, EMAIL, 52000), ("박도윤", "010-9876-1234", "dy@example.com", 31000)]
        database.executemany("insert into customer values (?, ?, ?, ?)", rows)
    database.close()
    return CRM


def recorder(gate, **options):
    got = []

    @gate.tool(**options)
    def post(value=None):
        """Post something."""
        got.append(value)
        return "ok"

    return got
