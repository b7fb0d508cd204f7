"""The `connections:` section."""

from pydantic import Field

from garim.policy.fields import DatabaseUrl, RoleName
from garim.policy.rules import Ruled


class Template(Ruled):
    """A named, parameterised query with its own rules."""

    sql: str
    description: str = ""


class Connection(Ruled):
    """A database, and the rules for what is read from it."""

    url: DatabaseUrl = Field(repr=False)
    roles: tuple[RoleName, ...] | None = None
    catalogue: dict[str, str] = {}
    templates: dict[str, Template] = {}
