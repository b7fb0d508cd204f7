"""The `connectors:`, `tools:` and `approvals:` sections."""

from typing import Literal

from garim.policy.fields import Expanded, KindName, RoleName, Section
from garim.policy.rules import Ruled


class Connector(Section):
    """An MCP server whose tools are offered through the gate."""

    command: tuple[Expanded, ...] | None = None
    url: Expanded | None = None
    roles: tuple[RoleName, ...] | None = None


class ToolRule(Ruled):
    """What a tool may be given, and who must agree."""

    approval: Literal["required", "none"] = "required"
    restore: Literal["all"] | tuple[KindName, ...] | None = None


class ApprovalSettings(Section):
    """How held calls are kept."""
