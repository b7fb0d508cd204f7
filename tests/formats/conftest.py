import pytest

from tests.formats.desk import Desk
from tests.formats.planting import Plants


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.gate.close()


@pytest.fixture
def plants():
    return Plants()
