"""The `server:` section."""

from pydantic import Field

from garim.policy.fields import Section


class ServerSettings(Section):
    """Limits on what `garim serve` takes."""

    max_body_mb: int = Field(64, ge=1)
    max_buffered_mb: int = Field(512, ge=1)
    """How much the bodies of all requests under way may add up to."""
    requests_per_minute: int = Field(60_000, ge=1)
    """For each client address."""
