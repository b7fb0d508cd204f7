"""The `connectors:`, `tools:` and `approvals:` sections, and which rule governs a tool."""

import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from garim.policy.fields import Expanded, PolicyPath, RoleName, Section, one_of
from garim.policy.rules import Ruled

SEPARATOR = "__"
"""Stands between a connector's name and its tool's."""

_OneOrMore = BeforeValidator(lambda written: (written,) if isinstance(written, str) else written)
_Url = Annotated[Expanded, Field(pattern=r"^https?://[^/\s]")]
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]+", re.ASCII)
_Recipient = Annotated[str, Field(pattern=r"^[\w.+*-]+@(?:\*\.)?[\w-]+(?:\.[\w-]+)*$")]
_INHERITED = ("roles", "approvers", "files", "destination", "recipients", "unknown_column_action")


class Connector(Section):
    """An MCP server whose tools, resources and prompts are offered through the gate."""

    command: tuple[Expanded, ...] | None = Field(None, min_length=1, repr=False)
    env: dict[str, Expanded] = Field(default_factory=dict, repr=False)
    """Given to `command`, which inherits only the likes of PATH and HOME."""
    cwd: PolicyPath = Field(Path(), validate_default=True)
    url: _Url | None = Field(None, repr=False)
    headers: dict[str, Expanded] = Field(default_factory=dict, repr=False)
    roles: tuple[RoleName, ...] | None = None
    timeout_seconds: float = Field(50, gt=0, le=600)

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either command or url")
        if self.env if self.url else self.headers:
            raise ValueError("env goes with command, and headers with url")
        return self


class ToolRule(Ruled):
    """What a tool may be given, and who must agree. `rules` apply to its JSON results."""

    approval: Literal["required", "none"] = "required"
    approvers: Annotated[tuple[RoleName, ...], _OneOrMore, Field(min_length=1)] | None = None
    """Someone other than the caller, who has one of these roles, must approve."""
    restore: Annotated[tuple[Annotated[str, one_of("kinds", "all")], ...], _OneOrMore] | None = None
    roles: tuple[RoleName, ...] | None = None
    files: dict[str, Literal["text", "base64"]] = Field(default_factory=dict)
    """The arguments that name a file, and what is sent in its place. `a.b` is `b` inside `a`."""
    destination: tuple[str, ...] | None = None
    """The arguments that say where a call goes, to be shown first to the approver."""
    recipients: Annotated[tuple[_Recipient, ...], _OneOrMore] = ()
    """The organisation's own addresses, such as `*@corp.example`, which anyone may write there."""

    def lists_recipients(self, text: str) -> bool:
        """Say whether `text` is nothing but addresses that `recipients` lists."""
        return all(
            _ADDRESS.fullmatch(address)
            and any(fnmatchcase(address.lower(), each.lower()) for each in self.recipients)
            for address in map(str.strip, re.split("[,;]", text))
        )

    @property
    def has_rules(self) -> bool:
        return bool(self.rules or self.unknown_column_action)

    @property
    def needs_approval(self) -> bool:
        return self.approval == "required"

    @property
    def restores(self) -> frozenset[str] | None:
        """The kinds that may be restored, or None for all that the caller's role allows."""
        if self.restore is None:
            return None if self.needs_approval else frozenset()
        return None if "all" in self.restore else frozenset(self.restore)

    @model_validator(mode="after")
    def _applies_as_written(self) -> Self:
        if self.approvers and not self.needs_approval:
            raise ValueError("approvers has no effect with approval: none; remove one of them")
        return self


class ApprovalSettings(Section):
    """How held calls are kept."""

    expires_minutes: float = Field(24 * 60, gt=0, le=90 * 24 * 60)
    upload_hosts: tuple[Annotated[str, Field(pattern=r"^[\w.\[\]:-]+$")], ...] = ()
    """The `host` or `host:port`s that `upload_file` may send to. With none, it is not offered."""


UNLISTED = ToolRule()


def rule_for(rules: Mapping[str, ToolRule], name: str, default: ToolRule = UNLISTED) -> ToolRule:
    """Return the rule that governs a tool: its own, or else the most specific wildcard's.

    `approval` comes from that rule alone. It takes whatever else it leaves unsaid from the wider
    rules and then from `default`, and the column rules of all of them. `restore` is handed down
    only between rules that need approval, where it can only narrow.
    """
    matching = sorted(
        (key for key in rules if key == name or fnmatchcase(name, key)),
        key=lambda key: (key != name, -len(key.replace("*", "")), not rules[key].needs_approval),
    )
    chain = [rules[key] for key in matching] + ([] if default is UNLISTED else [default])
    if len(chain) < 2:
        return chain[0] if chain else default
    merged: dict[str, Any] = {"rules": tuple(each for rule in chain for each in rule.rules)}
    for rule in reversed(chain):
        merged |= {key: getattr(rule, key) for key in _INHERITED if key in rule.model_fields_set}
        if rule.needs_approval and chain[0].needs_approval:
            # The proxy tells an `approval` that is written out from the default.
            merged |= rule.model_dump(
                include={"approval", "restore"}, exclude_unset=True, exclude_none=True
            )
    return chain[0].model_copy(update=merged)


def connector_of(connectors: Collection[str], name: str) -> str | None:
    """Return the connector whose tool or prompt `name` would be."""
    return max((c for c in connectors if name.startswith(c + SEPARATOR)), key=len, default=None)
