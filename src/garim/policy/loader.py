"""YAML as a policy means it: by the rules of YAML 1.2, at libyaml's speed."""

import re

from yaml import CSafeLoader, MappingNode, MarkedYAMLError

_TAG = "tag:yaml.org,2002:"
_AS_IN_PYYAML = ("null", "merge", "timestamp")
_PLAIN_VALUES = {
    # `no` and `9:30` are text, and so are `011` and `11_12`, such as a branch's id.
    "bool": ("true|True|TRUE|false|False|FALSE", "tTfF"),
    "int": ("[-+]?(?:0|[1-9][0-9]*)", "-+0123456789"),
    "float": (
        r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
        "-+.0123456789",
    ),
}


class RepeatedKey(MarkedYAMLError):
    """One of the two would be ignored."""


class NoRoleListed(MarkedYAMLError):
    """A blank would read as no limit, so taking off the last role would open to everyone."""


class Loader(CSafeLoader):
    """Refuses what YAML would take otherwise than it is meant."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [each for each in found if each[0].removeprefix(_TAG) in _AS_IN_PYYAML]
        for first, found in CSafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._checked: set[MappingNode] = set()

    def flatten_mapping(self, node: MappingNode) -> None:
        # Merging `<<` repeats keys on purpose, so a mapping is checked once, before that.
        if node not in self._checked:
            self._checked.add(node)
            _check_keys(node)
        super().flatten_mapping(node)
        for key, _ in node.value:
            if key.tag == f"{_TAG}float":  # A user `12e3` is not the user `12000.0`.
                key.tag = f"{_TAG}str"


def _check_keys(node: MappingNode) -> None:
    seen: set[str] = set()
    for key, value in node.value:
        if key.value in ("roles", "approvers") and key.start_mark.column and value.value == "":
            raise NoRoleListed(problem_mark=key.start_mark)
        if str(key.value) in seen:
            raise RepeatedKey(problem_mark=key.start_mark)
        seen.add(str(key.value))


for _name, (_pattern, _firsts) in _PLAIN_VALUES.items():
    Loader.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})$"), list(_firsts))
