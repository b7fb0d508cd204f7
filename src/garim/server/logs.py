"""The server's log: one JSON object a line, with no value in it."""

import logging
import threading
import traceback
from datetime import UTC, datetime

import orjson

from garim.errors import GarimError


class JsonFormatter(logging.Formatter):
    """Garim words its own messages without values. Other libraries make no such promise, so
    their arguments are left out, and so is the text of any exception that is not a refusal.
    """

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        if record.name.partition(".")[0] in ("garim", "uvicorn"):
            line["message"] = record.getMessage().partition("Traceback")[0].strip()
        else:
            line["message"] = f"at {record.module}:{record.lineno}"
        line |= getattr(record, "fields", {})
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = str(error) if isinstance(error, GarimError) else type(error).__name__
            frames = traceback.extract_tb(error.__traceback__)
            line["frames"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return orjson.dumps(line, default=str).decode()


def log_as_json(requests: bool) -> None:
    """Send every logger to standard error. With `requests`, each request gets a line."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    # Python would print these two itself, with their text.
    logging.captureWarnings(True)
    threading.excepthook = lambda crash: logging.error("a thread failed", exc_info=crash.exc_value)
    logging.getLogger("garim").setLevel(logging.INFO)
    logging.getLogger("garim.requests").setLevel(logging.INFO if requests else logging.WARNING)
