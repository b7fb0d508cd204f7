"""The `models:` and `proxy:` sections, and which entry a client's name for a model means."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator

from garim.errors import AccessDenied, InputRefused
from garim.policy.fields import Expanded, KindName, RoleName, Section

Api = Literal["openai", "anthropic"]

_PUBLIC = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com/v1"}
_MODEL_NAME = re.compile(r"(?=.*[A-Za-z])(?!.*@.*\.)[\w./:@+=~\\-]{1,300}", re.ASCII)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _http_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or parts.fragment or parts.username:
        raise ValueError("write an address such as http://127.0.0.1:8080/v1, with no password")
    return url


class _Address(NamedTuple):
    base: str
    query: str
    server: tuple[str | None, int]


@lru_cache(maxsize=256)
def _address(api: Api, base_url: str | None) -> _Address:
    base, mark, query = (base_url or _PUBLIC[api]).partition("?")
    parts = urlsplit(base := base.rstrip("/"))
    if not parts.path or (api == "anthropic" and not base.endswith("/v1")):
        base += "/v1"
    host = _LOOPBACK[0] if parts.hostname in _LOOPBACK else parts.hostname
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return _Address(base, mark + query, (host, port))


class Model(Section):
    """A model, or with no `model` every model at one address."""

    api: Api = "openai"
    base_url: Annotated[Expanded, AfterValidator(_http_url)] | None = None
    api_key_env: str | None = None
    model: str | None = None
    """The provider's name for the model."""
    roles: tuple[RoleName, ...] | None = None
    exempt: tuple[KindName, ...] = ()
    """Kinds that this model may see unmasked."""
    allow: tuple[str, ...] = ()
    """What may reach this model although the gate cannot check it. A refusal names the word."""
    headers: dict[str, Expanded] = Field({}, repr=False)
    http_proxy: Expanded | None = Field(None, repr=False)
    """The organisation's outbound proxy, if the provider is reached through one."""
    timeout_seconds: float | None = Field(None, gt=0)
    """How long the provider may stay silent. The default depends on the call."""

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise ValueError("give the name of an environment variable, not the key itself")
        return name

    def url(self, path: str) -> str:
        """Return the address of `path`, reading `base_url` as the API's own SDK does."""
        address = _address(self.api, self.base_url)
        query = address.query.replace("?", "&", 1) if "?" in path else address.query
        return f"{address.base}/{path}{query}"

    @property
    def server(self) -> tuple[str | None, int]:
        """The host and port. Entries that share them may reach the same models."""
        return _address(self.api, self.base_url).server


class ProxySettings(Section):
    """How the proxy treats requests."""

    instruction: bool = True
    """Whether the model is told to copy tokens exactly."""
    gather_ms: int = Field(100, ge=0, le=1000)
    """The longest that a busy server lets streamed pieces gather, to send them as one."""


class UnknownModel(AccessDenied):
    """No model of that name is open to the user. Whether one exists is not said."""


class Route(NamedTuple):
    """An entry under `models:`, and the name that its provider is asked for."""

    name: str
    model: Model
    provider_name: str


def is_model_name(name: str) -> bool:
    """Say whether `name` is made like the names that providers give, and can go to one unmasked."""
    return _MODEL_NAME.fullmatch(name) is not None


def route(
    models: Mapping[str, Model],
    may_use: Callable[[Collection[str] | None], bool],
    asked: str,
    api: Api | None = None,
) -> Route:
    """Find the entry for the policy's name, the provider's name, or `entry/provider's name`.

    A provider has aliases that the gate cannot know. So a name that the policy does not spell out
    never reaches an entry with `exempt`, nor a server that has a model closed to this user.
    """
    usable = {n: m for n, m in models.items() if may_use(m.roles) and api in (None, m.api)}
    if asked in models:
        fitting = [asked] if asked in usable else []
    elif pinned := [n for n, m in models.items() if m.model == asked and api in (None, m.api)]:
        fitting = [name for name in pinned if name in usable]
    else:
        closed = {model.server for model in models.values() if not may_use(model.roles)}
        fitting = [n for n, m in usable.items() if not (m.model or m.exempt or m.server in closed)]
        entry, _, rest = asked.partition("/")
        if rest and entry in models:
            fitting, asked = [entry] if entry in fitting else [], rest
        fitting = [name for name in fitting if usable[name].roles is None] or fitting
    if len(fitting) == 1:
        return Route(fitting[0], usable[fitting[0]], usable[fitting[0]].model or asked)
    if fitting:
        raise InputRefused(
            f"that model name fits {' and '.join(fitting)}; ask for one of those names, "
            f"or for {fitting[0]}/MODEL"
        )
    mend = f"ask for {' or '.join(usable)}, or " if usable else ""
    raise UnknownModel(
        f"no model of that name is open to you{f' on the {api} API' if api else ''}; {mend}"
        "have it added under models: in the policy, with model: set to the provider's name for it"
    )
