"""The `models:` and `proxy:` sections."""

from typing import Literal

from garim.policy.fields import Expanded, KindName, RoleName, Section


class Model(Section):
    """A model provider's endpoint."""

    api: Literal["openai", "anthropic"] = "openai"
    base_url: Expanded | None = None
    api_key_env: str | None = None
    model: str | None = None
    """The provider's name for the model."""
    roles: tuple[RoleName, ...] | None = None
    exempt: tuple[KindName, ...] = ()
    """Kinds that this model may see unmasked."""


class ProxySettings(Section):
    """How the proxy treats requests."""
