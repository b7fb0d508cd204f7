"""What a model is sent besides its messages: tools, schemas and a call's other options."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import orjson

from garim.formats.json_values import Json
from garim.formats.providers import messages as anthropic
from garim.formats.providers.shapes import Fields, Found, code, labelled, text, unchecked
from garim.gate.frameworks import Transcript
from garim.policy.models import Route

_DECLARES_A_FUNCTION = frozenset({"function", "function_declarations", "toolSpec"})
_SCHEMAS = ("tools", "response_format")
_NO_CONTENT = ("model", "extra_headers", "config", "metadata", "tags", "run_name", "run_id", "ls_")
"""How the options begin that address the provider, or that LangChain keeps for its traces."""
_OPTIONS = Fields("", code, user=labelled, stop=text, web_search_options=unchecked("hosted_tools"))


def masked_options(transcript: Transcript, options: Json, chosen: Route) -> tuple[Json, set[str]]:
    """Return the options as the model may have them, and the words of `allow:` that they took."""
    given = {}
    for name, value in options.items():
        if value is not None and not name.startswith(_NO_CONTENT):
            with suppress(orjson.JSONEncodeError):  # A class or a callback is code, not data.
                given[name] = orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS)
    copies = {name: orjson.loads(written) for name, written in given.items()}
    schemas = {name: copies.pop(name) for name in _SCHEMAS if name in copies}

    def walk(found: Found) -> None:
        _refuse_hosted(options.get("tools") or (), found)
        _OPTIONS([copies], 0, found)

    if places := transcript.places(walk, chosen):
        transcript.mask(places)
    copies |= zip(schemas, transcript.described(list(schemas.values())), strict=True)
    changed = {name: it for name, it in copies.items() if orjson.dumps(it) != given.get(name)}
    return options | changed, places.used


def _refuse_hosted(tools: Sequence[Any], found: Found) -> None:
    for tool in tools:
        if not isinstance(tool, dict) or tool.keys() & _DECLARES_A_FUNCTION:
            continue
        if "name" not in tool:
            found.require("hosted_tools")
        elif tool.get("type") != "function":
            anthropic.REQUEST.field("tools")([tool], 0, found)
