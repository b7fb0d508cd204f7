"""The `console:` and `assistants:` sections."""

from ipaddress import ip_address
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from garim.policy.fields import ConnectionName, Expanded, RoleName, Section, defined, one_of


def is_protected(url: str) -> bool:
    """Say whether nobody on the network can read or change what is fetched from `url`."""
    parts = urlsplit(url)
    if parts.scheme != "http":
        return parts.scheme == "https" and bool(parts.hostname)
    try:
        return parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def _issuer(url: str) -> str:
    if not is_protected(url):
        raise ValueError("an issuer is an https:// address, or http:// on this machine")
    return url


def _origin(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise ValueError("write an address with no path, such as https://garim.example.com")
    return f"{parts.scheme}://{parts.netloc.lower()}"


class Oidc(Section):
    """An OpenID Connect provider. A claim is named whole, or by a path such as `realm.roles`."""

    issuer: Annotated[Expanded, AfterValidator(_issuer)]
    client_id: Expanded
    client_secret_env: str | None = None
    label: str = "SSO"
    """What the login button calls the provider."""
    scopes: tuple[str, ...] = ("profile",)
    audience: Expanded | None = None
    """Bearer tokens for this audience serve the proxy and MCP. With none, no token does."""
    user_claim: str = "sub"
    name_claim: str = "name"
    roles_claim: str = "groups"
    roles: dict[str, tuple[RoleName, ...]] = Field(min_length=1)
    """The roles that each value of `roles_claim` gives. Whoever gets none cannot log in."""
    attributes: dict[str, str] = Field(default_factory=dict)
    """The claim that each attribute is read from."""

    @field_validator("roles", mode="before")
    @classmethod
    def _one_role(cls, roles: object) -> object:
        if not isinstance(roles, dict):
            return roles
        return {group: [r] if isinstance(r, str) else r for group, r in roles.items()}


class PublicSources(Section):
    """The sources that hold no customer data. A tool is named whole, or by a glob."""

    connections: tuple[ConnectionName, ...] = ()
    tools: tuple[str, ...] = ()


class ConsoleSettings(Section):
    """How people log in to the console, and what its assistants may treat as public."""

    url: Annotated[Expanded, AfterValidator(_origin)] | None = None
    """The address that people open, where it is not the server's own."""
    passwords: bool = True
    oidc: Oidc | None = None
    login_hours: float = Field(12, gt=0, le=24 * 90)
    idle_minutes: float = Field(60, ge=2, le=60 * 24 * 90)
    public_sources: PublicSources = PublicSources()

    @model_validator(mode="after")
    def _some_way_in(self) -> Self:
        if not self.passwords and not self.oidc:
            raise ValueError("nobody could log in; add oidc:, or leave passwords on")
        return self


class Record(Section):
    """The one customer that an assistant is told about."""

    connection: ConnectionName
    template: str
    """A query template of the connection, which finds one row by what the user fills in."""
    allow: tuple[str, ...] = Field(min_length=1)
    person: str | None = None

    @field_validator("template")
    @classmethod
    def _of_the_connection(cls, name: str, info: ValidationInfo) -> str:
        connection = info.data.get("connection")
        return defined(name, info, f"templates of {connection}") if connection else name


class Assistant(Section):
    """A chat assistant that the console offers."""

    title: str | None = None
    model: Annotated[str, one_of("models")] | None = None
    """The default is the first model that the user may use."""
    instructions: str = ""
    examples: tuple[str, ...] = ()
    """Questions offered on an empty conversation."""
    roles: tuple[RoleName, ...] | None = None
    sources: Literal["all", "public", "none"] = "all"
    record: Record | None = None
    max_steps: int = Field(12, ge=1, le=100)

    @model_validator(mode="before")
    @classmethod
    def _a_record_is_all_it_has(cls, given: object) -> object:
        if not isinstance(given, dict) or not given.get("record"):
            return given
        if given.get("sources", "none") != "none":
            raise ValueError("an assistant with a record has no tools; leave sources out")
        return {**given, "sources": "none"}
