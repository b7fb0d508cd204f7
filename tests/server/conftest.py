from contextlib import ExitStack

import pytest

from tests.replicas import Deployment
from tests.store.conftest import store_line  # noqa: F401


@pytest.fixture
def deploy(open_gate):
    with ExitStack() as stack:
        yield lambda policy="": Deployment(stack, open_gate, policy)
