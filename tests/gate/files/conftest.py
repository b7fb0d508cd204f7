from tests.formats.conftest import desk, plants  # noqa: F401
