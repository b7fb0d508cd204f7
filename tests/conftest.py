import textwrap

import pytest
from hypothesis import settings

import garim
from tests.servers import mysql_url, postgresql_url  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

PEOPLE = """\
roles:
  staff: {reveal: []}
  manager: {reveal: all}
  officer: {reveal: [all, rrn, foreigner_id, secret]}
  admin: {reveal: [], admin: true}
users:
  mina: {roles: [manager]}
  joon: {roles: [staff]}
  sora: {roles: [officer]}
  root: {roles: [admin]}
"""


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))
    monkeypatch.delenv("GARIM_KEY", raising=False)


@pytest.fixture
def open_gate(tmp_path):
    """Write `garim.yaml` from `people` and `policy`, and open it."""
    gates = []

    def opened(policy="", people=PEOPLE, **options):
        file = tmp_path / "garim.yaml"
        file.write_text(people + textwrap.dedent(policy), encoding="utf-8")
        gates.append(garim.Gate.open(file, **options))
        return gates[-1]

    yield opened
    for gate in gates:
        gate.close()


@pytest.fixture
def gate(open_gate):
    return open_gate()


@pytest.fixture
def session(gate):
    return gate.session(user="mina", conversation="c1")
