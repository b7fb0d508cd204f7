"""The `console:` and `assistants:` sections."""

from garim.policy.fields import Section


class ConsoleSettings(Section):
    """How people log in to the console."""


class Assistant(Section):
    """A chat assistant that the console offers."""
