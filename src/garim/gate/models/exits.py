"""The exit, as each part of a model's reply needs it."""

from collections.abc import Collection
from typing import Literal

from garim.errors import ToolError, UnknownToken
from garim.formats.codings import JSON_STRING
from garim.formats.providers.places import Place
from garim.gate.caller import Caller
from garim.gate.exit import Exit
from garim.gate.models.texts import checked
from garim.policy.tools import rule_for
from garim.tokens.syntax import Token

type Restores = Literal["values", "json", "literals", "nothing"]


class ReplyExit(Exit):
    """Notes each token that it restores, in `given`.

    Whatever it `restores`, it hides the raw values that the user may not see. `literals` gives back
    only text that looked like a token on the way in. `json` escapes each value for JSON.
    """

    def __init__(
        self,
        caller: Caller,
        restores: Restores = "values",
        *,
        restore: Collection[str] | None = None,
        answer: bool = True,
    ) -> None:
        base = "values" if restores == "json" else restores
        super().__init__(caller, "model_reply", restore=restore, answer=answer, restores=base)
        self.given: list[Token] = []
        if restores == "json":
            self.spell = JSON_STRING.write


def release_arguments(caller: Caller, place: Place) -> tuple[str, ReplyExit]:
    """Return a tool call's arguments as the client may have them, and the exit to commit.

    The client runs the tool, so nobody can approve. Values go only where the policy asks for no
    approval, and tokens only where the policy or the gateway expects them.
    """
    rule = rule_for(caller.policy.tools, place.name)
    served = caller.gate.toolbox.serves(place.name)
    held = rule.needs_approval and bool({"approval", "approvers"} & rule.model_fields_set)
    open_to_caller = caller.identity.may_use(rule.roles)
    listed = rule.restore is not None and not held and not served and open_to_caller
    if listed:
        exit = ReplyExit(caller, restore=rule.restores, answer=False)
        exit.detail["tool"] = _name(place)
    else:
        exit = ReplyExit(caller, "literals", answer=False)
    (arguments,) = checked(exit, [place], [place.text])
    if listed and exit.stayed["unknown"]:
        tokens = ", ".join(map(exit.screens.syntax.write, exit.stayed["unknown"]))
        raise UnknownToken(f"the model called {_name(place)} with {tokens}, which it was not given")
    if not (listed or served) and (any(exit.stayed.values()) or +exit.masked):
        if not open_to_caller:
            raise ToolError(f"the model called {_name(place)}, which your roles may not use")
        raise ToolError(_advice(caller, place, arguments, held))
    return arguments, exit


def _advice(caller: Caller, place: Place, arguments: str, held: bool) -> str:
    name = _name(place)
    found = caller.gate.screens.syntax.find(JSON_STRING.decode(arguments))
    kinds = ", ".join(sorted({m.token.kind for m in found} & caller.gate.screens.kinds)) or "all"
    line = f"tools: {{{name}: {{approval: none, restore: [{kinds}]}}}}"
    if held:
        return (
            f"the model called {name} with a token, and that tool needs approval, which the proxy "
            f"cannot ask for; call it through Garim's gateway or library, or write {line}"
        )
    return (
        f"the model called {name} with a token, so the tool would not get the value; add {line} "
        "to the policy, or with restore: [] to let it take tokens"
    )


def _name(place: Place) -> str:
    """The model chose the name, so only one that is made of words is repeated."""
    words = place.name.replace("-", "_").replace(".", "_")
    plain = words.isascii() and words.isidentifier() and sum(map(str.isdigit, words)) < 6
    return place.name if plain else "TOOL"
