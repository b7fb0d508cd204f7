"""From the text of `garim.yaml` to a `Policy`, or to an error with file, line, cause and mend."""

import re
import typing
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from yaml import MappingNode, MarkedYAMLError, Node, SequenceNode, compose, load

from garim.errors import PolicyError
from garim.kinds import PERSONAL, VALUE
from garim.policy.fields import Surroundings, did_you_mean
from garim.policy.loader import Loader, NoRoleListed, RepeatedKey
from garim.policy.model import CallRules, Policy
from garim.policy.rules import Rule

type Location = Sequence[str | int]
type Rules = Iterable[Rule | Mapping[str, object]] | None
MAX_CHARACTERS = 8_000_000

_NAMEABLE_KINDS = [kind.name for kind in (*PERSONAL, VALUE)]
_ODD_SPACE = re.compile(r"(?:[ -]*|[^#]*[:,])[\u00a0\u3000]")
"""Where YAML needs a plain one. The parser may stumble only many lines later."""
_EXPECTED = {
    "tuple_type": "expected a list, such as [a, b]",
    "dict_type": "expected keys with values, such as {name: ...}",
    "model_type": "expected keys with values, such as {name: ...}",
    "missing": "this key is required; add it",
}


def parse_policy(text: str, file: Path, environment: Mapping[str, str]) -> Policy:
    """Validate the whole policy and report every problem at once. Paths start at `file`."""
    document = _document(text, file.name)
    names = {
        key: list(map(str, value)) for key, value in document.items() if isinstance(value, dict)
    }
    for name in names.get("connections", ()):
        connection = document["connections"].get(name)
        templates = connection.get("templates") if isinstance(connection, dict) else None
        listed = templates if isinstance(templates, dict) else ()
        names[f"templates of {name}"] = list(map(str, listed))
    return _validated(Policy, document, text, file, environment, names)


def parse_section[S: BaseModel](
    model: type[S], text: str, file: Path, environment: Mapping[str, str], policy: Policy
) -> S:
    """Validate a file that holds one section, such as a playbook, against `policy`'s names."""
    names = {key: list(value) for key, value in policy if isinstance(value, dict)}
    return _validated(model, _document(text, file.name), text, file, environment, names)


def _validated[S: BaseModel](
    model: type[S],
    document: dict[str, Any],
    text: str,
    file: Path,
    environment: Mapping[str, str],
    names: dict[str, list[str]],
) -> S:
    names["kinds"] = [*_NAMEABLE_KINDS, *names.get("patterns", ())]
    context = Surroundings(file.absolute().parent, environment, names)
    try:
        return model.model_validate(document, context=context)
    except ValidationError as error:
        problems = error.errors(include_input=False)
    lines = sorted((line_of(text, p["loc"]), _explained(model, p)) for p in problems)
    raise PolicyError("\n".join(f"{file.name}:{line}: {message}" for line, message in lines))


def parse_rules(rules: Rules, policy: Policy) -> tuple[Rule, ...]:
    """Validate the rules passed with a call."""
    if not rules:
        return ()
    if isinstance(rules, Mapping | Rule | str) or not isinstance(rules, Iterable):
        raise PolicyError("rules: expected a list of rules")
    written = [r.model_dump(exclude_unset=True) if isinstance(r, Rule) else r for r in rules]
    context = Surroundings(names={"kinds": [*_NAMEABLE_KINDS, *policy.patterns]})
    try:
        return CallRules.model_validate({"rules": written}, context=context).rules
    except ValidationError as error:
        problems = error.errors(include_input=False)
    raise PolicyError("\n".join(_explained(CallRules, problem) for problem in problems))


def line_of(text: str, location: Location) -> int:
    """Return the line of a place in the policy, such as `("connections", "crm", "rules", 2)`."""
    return _line(_composed(text), location)


@lru_cache(maxsize=1)
def _composed(text: str) -> Node | None:
    root: Node | None = compose(text, Loader)
    return root


def _document(text: str, name: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise PolicyError(f"{name}: the policy is longer than {MAX_CHARACTERS:,} characters")
    try:
        document = load(text, Loader) or {}
    except MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a password.
        line = error.problem_mark.line if error.problem_mark else 0
        problem = f"{name}:{line + 1}: {_syntax_problem(error, text, line)}"
    except Exception:  # A date or a `!!tag` raises whatever its value happens to cause.
        problem = f"{name}:1: this is not plain YAML text, or a date or a tag in it is not valid"
    else:
        if isinstance(document, dict):
            return {
                key: value
                for key, value in document.items()
                if value is not None or key not in Policy.model_fields
            }
        problem = f"{name}:1: expected keys with values, such as language: ko"
    raise PolicyError(problem)


def _syntax_problem(error: MarkedYAMLError, text: str, line: int) -> str:
    if isinstance(error, RepeatedKey):
        return "this key is given twice, so one would be ignored; join the two"
    if isinstance(error, NoRoleListed):
        return "no role is listed; name one, write [] for none, or leave the key out"
    problem = str(error.problem)
    if "alias" in f"{problem} {error.context}":
        return 'a value that starts with * needs quotes, as in "*_phone"'
    if "escape" in problem:
        return "a backslash in double quotes is an escape; use single quotes"
    lines = text.splitlines()[: line + 1]
    if "\t" in "".join(lines[-2:]):
        return "a tab is not allowed here; indent with spaces"
    for number, each in enumerate(lines, 1):
        if _ODD_SPACE.match(each):
            return f"line {number} has a no-break or full-width space; type a plain one"
    return f"not valid YAML ({problem}); check the indentation, brackets and quotes"


def _line(node: Node | None, location: Location) -> int:
    line = 0
    for step in location:
        if isinstance(node, MappingNode):
            found = [(key, value) for key, value in node.value if key.value == str(step)]
            if found:
                line, node = found[0][0].start_mark.line, found[0][1]
        elif isinstance(node, SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
    return line + 1


def _explained(root: type[BaseModel], problem: ErrorDetails) -> str:
    location = [step for step in problem["loc"] if "[" not in str(step)]
    place = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in location).lstrip(".")
    if problem["type"] == "extra_forbidden":
        keys = _keys(root, location[:-1])
        mend = did_you_mean(str(location[-1]), keys) or f"; the keys here are {', '.join(keys)}"
        return f"{place}: unknown key{mend}"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
    return f"{place}: {_EXPECTED.get(problem['type'], message)}"


def _keys(annotation: Any, location: Location) -> list[str]:
    """Return the keys that the section at `location` takes."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, typing.Annotated):
        return [key for argument in arguments for key in _keys(argument, location)]
    if origin is not None:
        return _keys(arguments[1 if origin is dict else 0], location[1:])
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return []
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    if not location:
        return list(fields)
    inner = fields.get(str(location[0]))
    return _keys(inner.annotation if inner else annotation, location[1:])
