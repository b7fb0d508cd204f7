"""Every test of the store runs on both engines."""

import textwrap

import pytest

from tests.servers import new_database


@pytest.fixture(params=["sqlite", "postgresql"])
def store_line(request):
    if request.param == "sqlite":
        return ""
    return f"store: {new_database(request.getfixturevalue('postgresql_url'))}\n"


@pytest.fixture
def open_gate(store_line, open_gate):
    return lambda policy="", **options: open_gate(store_line + textwrap.dedent(policy), **options)
