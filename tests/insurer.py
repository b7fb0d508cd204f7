"""A small customer database, for the tests of playbooks and of the administrator's pages."""

import sqlite3
from contextlib import closing

from garim.store import audit_search

CUSTOMERS = [
    (1, "김하늘", "010-2345-6789", "sky.kim@example.com", "강남", "VIP", 52000),
    (2, "박도윤", "010-9876-1234", "doyun@example.com", "마포", "일반", 31000),
    (3, "이서준", "010-5555-0101", "seojun@example.com", "강남", "<b>일반</b>", 7000),
]
PLANTED = [value for row in CUSTOMERS for value in row[1:4]]

CRM = """\
connections:
  crm:
    url: sqlite:///crm.db
    rules:
      # Agreed with the privacy officer.
      - {match: customer.name, mode: token, kind: person}
      - {match: customer.phone, mode: token, kind: phone}  # mobile numbers
      - {match: customer.email, mode: token, kind: email}
      - {match: customer.branch, mode: pass}
      - {match: customer.grade, mode: pass}
      - {match: customer.premium, mode: pass}
    templates:
      above: {sql: "select name, branch, premium from customer where premium > :least"}
"""


def make_crm(folder):
    with closing(sqlite3.connect(folder / "crm.db")) as database, database:
        database.execute(
            "create table customer "
            "(id int, name text, phone text, email text, branch text, grade text, premium int)"
        )
        database.executemany("insert into customer values (?, ?, ?, ?, ?, ?, ?)", CUSTOMERS)


def leaked(text):
    return [value for value in PLANTED if value in text]


def events(gate, **wanted):
    found = audit_search.rows(gate.store.database, audit_search.Filter(**wanted))
    return [row.event for row in found]
