import pytest

from tests.formats.desk import Desk
from tests.formats.planting import Plants


@pytest.fixture
def desk(open_gate):
    return Desk(open_gate)


@pytest.fixture
def plants():
    return Plants()
