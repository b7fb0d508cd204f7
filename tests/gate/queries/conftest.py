import json
import sqlite3
import uuid
from contextlib import ExitStack, closing

import pytest

import garim
from tests import servers

RULES = [
    {"match": "customer.name", "mode": "token", "kind": "person"},
    {"match": "customer.phone", "mode": "token", "kind": "phone"},
]
SCRIPT = """
CREATE TABLE customer (id int PRIMARY KEY, name text, phone text, grade text, agent text);
CREATE TABLE contract (id int, customer_id int, premium int);
INSERT INTO customer VALUES (1, '김하늘', '010-7391-8264', 'A', 'mina'),
    (2, '박도윤', '010-5528-9147', 'B', 'joon'), (3, '이서준', '010-6402-3385', 'A', 'mina'),
    (4, NULL, NULL, 'C', 'joon');
INSERT INTO contract VALUES (1, 1, 100), (2, 2, 200), (3, 1, 300);
CREATE VIEW v AS SELECT id, phone AS tel FROM customer;
"""


class Engine:
    """Makes databases on one engine, and reaches them without the gate."""

    def __init__(self, name, server, folder):
        self.name, self._server, self._folder = name, server, folder
        self._shared = {}

    def create(self, script=SCRIPT):
        if self._server:
            return servers.new_database(self._server, script)
        url = f"sqlite:///{self._folder}/{uuid.uuid4().hex}.db"
        self.run(url, script)
        return url

    def shared(self, script=SCRIPT):
        """For tests that change nothing."""
        if script not in self._shared:
            self._shared[script] = self.create(script)
        return self._shared[script]

    def run(self, url, script):
        if self._server:
            return servers.run_script(url, script)
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            return connection.executescript(script) and None

    def direct(self, url, sql):
        opened = servers.connect(url) if self._server else sqlite3.connect(url[10:])
        with closing(opened) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return list(cursor.fetchall())


@pytest.fixture(scope="session", params=["sqlite", "postgresql", "mysql"])
def engine(request, tmp_path_factory):
    server = None if request.param == "sqlite" else request.getfixturevalue(f"{request.param}_url")
    return Engine(request.param, server, tmp_path_factory.mktemp("databases"))


@pytest.fixture(scope="session")
def sqlite(tmp_path_factory):
    return Engine("sqlite", None, tmp_path_factory.mktemp("databases"))


@pytest.fixture
def open_gate(tmp_path):
    """Open a gate whose connection `crm` protects names and phones and passes the rest."""
    with ExitStack() as stack:

        def make(url, **connection):
            policy = {
                "language": "en",
                "roles": {"manager": {"reveal": "all"}, "staff": {"reveal": ["person"]}},
                "users": {
                    "mina": {"roles": ["staff"], "attributes": {"grades": ["A", "C"]}},
                    "joon": {"roles": ["staff"]},
                    "boss": {"roles": ["manager"]},
                },
                "connections": {
                    "crm": {"url": url, "unknown_column_action": "pass", "rules": RULES}
                    | connection
                },
            }
            file = tmp_path / uuid.uuid4().hex / "garim.yaml"
            file.parent.mkdir()
            file.write_text(json.dumps(policy))
            return stack.enter_context(garim.Gate.open(file))

        yield make
