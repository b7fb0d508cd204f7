from tests.console import chromium, open_console  # noqa: F401
