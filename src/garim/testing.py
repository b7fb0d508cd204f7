"""For your own tests: plant values, capture what a model or a tool received, and compare."""

import base64
import binascii
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import unquote

from garim.errors import ApprovalRequired, FileRefused, GarimError, UnknownToken
from garim.formats.json_values import Json, leaves
from garim.formats.known import PLAIN, identify
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.files import file_text
from garim.gate.session import Session
from garim.gate.tools.tool import Reply, Tool, ToolResult
from garim.prompt import Prompt
from garim.tokens.syntax import Token

__all__ = ["Call", "Capture", "Planted", "assert_outbound_tools_checked", "capture", "plant"]

_MADE_UP = {
    "person": "남궁하율",
    "phone": "010-7342-9168",
    "email": "planted.7342@example.com",
    "rrn": "900314-2734212",
}
_NEVER_ISSUED = Token("person", 99_999_999)
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{12,}={0,2}")


@dataclass(frozen=True)
class Planted:
    """Values that a conversation knows, and their tokens, both by kind."""

    values: dict[str, str]
    tokens: dict[str, str]
    caller: Caller = field(repr=False)

    def found_in(self, received: object) -> set[str]:
        """Return the kinds whose value is anywhere in `received`, with any punctuation.

        It looks into JSON escapes, percent-encoding, base64 and documents.
        """
        everything = "\n".join(map(_bare, self._texts(received)))
        return {kind for kind, value in self.values.items() if _bare(value) in everything}

    def assert_absent(self, received: object) -> None:
        if found := self.found_in(received):
            raise AssertionError(f"planted values arrived: {', '.join(sorted(found))}")

    def _texts(self, received: object) -> Iterator[str]:
        if isinstance(received, bytes):
            if identify("", received[:1024]) is not PLAIN:
                with suppress(FileRefused):
                    yield file_text(self.caller, "file", received)
            yield from self._texts(received.decode(errors="replace"))
        elif isinstance(received, Mapping | list | tuple):
            for inner in received.items() if isinstance(received, Mapping) else received:
                yield from self._texts(inner)
        else:
            for text, _ in leaves(received):
                yield unquote(_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text))
                for encoded in _BASE64.findall(text):
                    with suppress(binascii.Error):
                        yield from self._texts(base64.b64decode(encoded))


def plant(session: Session, **values: str) -> Planted:
    """Issue tokens for values, given by kind. With none, a few made-up ones are used."""
    values = values or dict(_MADE_UP)
    if unknown := values.keys() - session.caller.gate.screens.kinds:
        raise ValueError(f"not among the kinds: {', '.join(sorted(unknown))}")
    entrance = Entrance(session.caller, "text")
    tokens = {kind: entrance.cells(kind, [value])[0] for kind, value in values.items()}
    entrance.commit()
    return Planted(values, tokens, session.caller)


class Call(NamedTuple):
    """What reached a tool, after the exit."""

    tool: str
    arguments: Json


@dataclass
class Capture:
    calls: list[Call] = field(default_factory=list)
    prompts: list[Any] = field(default_factory=list)

    def model(self, prompt: object, answer: str = "") -> str:
        """Stand in for a model: keep the prompt or messages, and return `answer`."""
        self.prompts.append(prompt.text if isinstance(prompt, Prompt) else prompt)
        return answer


@contextmanager
def capture(session: Session, *, run: bool = True) -> Iterator[Capture]:
    """Record what reaches each of the gate's tools. With `run=False`, no tool is really run."""
    captured = Capture()

    def watcher(tool: Tool) -> Tool:
        def recorded(caller: Caller, arguments: Json) -> Reply | ToolResult:
            captured.calls.append(Call(tool.name, arguments))
            return tool.run(caller, arguments) if run else Reply()

        return replace(tool, run=recorded)

    watchers = session.caller.gate.toolbox.watchers
    watchers.append(watcher)
    try:
        yield captured
    finally:
        watchers.remove(watcher)


def assert_outbound_tools_checked(
    session: Session, outbound: Collection[str] | None = None
) -> None:
    """Assert that the tools which send data out are exactly those seen to pass the exit.

    `outbound` is your own list of them; the default is those that the gate lists as outbound.
    Each tool is called with a token that was never issued, which only the exit refuses. No tool
    is really run.
    """
    listed = session.tools.list()
    declared = {tool.name for tool in listed if tool.outbound} if outbound is None else {*outbound}
    names = declared | {tool.name for tool in listed}
    with capture(session, run=False):
        observed = {name for name in names if _is_stopped(session, name)}
    problems = {
        "send data out and did not pass the check": declared - observed,
        "passed the check and are not listed as outbound": observed - declared,
    }
    if said := [f"{', '.join(sorted(n))}: {what}" for what, n in problems.items() if n]:
        raise AssertionError("; ".join(said))


def _is_stopped(session: Session, name: str) -> bool:
    token = session.caller.gate.screens.syntax.write(_NEVER_ISSUED)
    try:
        session.tools.call(name, {"probe": [{"inside": token}]})
    except ApprovalRequired as held:
        session.tools.approvals.reject(held.id)
    except GarimError as refusal:
        return isinstance(refusal, UnknownToken)
    return False


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()
