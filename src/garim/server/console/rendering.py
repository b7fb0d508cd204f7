"""Templates and static files. Everything that a template prints is escaped."""

import hashlib
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

_FOLDERS = (Path(__file__).parent, Path(__file__).parent / "admin")


@cache
def static_files() -> dict[str, bytes]:
    """Return every stylesheet, script and picture by its file name."""
    return {file.name: file.read_bytes() for f in _FOLDERS for file in f.glob("static/*.*")}


@cache
def static_url(name: str) -> str:
    """Return an address that changes with the file, so that browsers may keep it for good."""
    return f"/static/{name}?v={hashlib.sha256(static_files()[name]).hexdigest()[:10]}"


def when(moment: datetime | float, seconds: bool = False) -> Markup:
    """Write a time, or seconds since the epoch. The browser shows it in the reader's zone."""
    at = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    at = at.astimezone(UTC)
    return Markup('<time datetime="{}"{}>{} UTC</time>').format(
        at.isoformat(timespec="seconds"),
        Markup(" data-seconds") if seconds else "",
        at.strftime("%Y-%m-%d %H:%M:%S" if seconds else "%Y-%m-%d %H:%M"),
    )


def icon(name: str) -> Markup:
    """Draw one of the symbols in `icons.svg`."""
    return Markup('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>').format(
        static_url("icons.svg"), name
    )


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder / "templates" for folder in _FOLDERS]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(static=static_url, icon=icon)
    environment.filters["when"] = when
    return environment
