"""Templates and static files. Everything that a template prints is escaped."""

import hashlib
import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

_HERE = Path(__file__).parent
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0e\ufeff\uffa0\U000e0000-\U000e01ef]"
)


@cache
def static_files() -> dict[str, bytes]:
    """Return every stylesheet, script and picture by its file name."""
    return {file.name: file.read_bytes() for file in _HERE.glob("static/*.*")}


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


def legible(text: str) -> Markup:
    """Spell out each character that shows as nothing, or that reorders the text round it."""
    spelled = _INVISIBLE.sub(
        lambda found: f'<span class="invisible">U+{ord(found[0]):04X}</span>', str(escape(text))
    )
    return Markup(spelled)


def icon(name: str) -> Markup:
    """Draw one of the symbols in `icons.svg`."""
    return Markup('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>').format(
        static_url("icons.svg"), name
    )


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(static=static_url, icon=icon)
    environment.filters.update(when=when, legible=legible)
    return environment
