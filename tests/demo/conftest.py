from tests.console import open_console  # noqa: F401
