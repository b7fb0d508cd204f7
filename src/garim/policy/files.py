"""The `files:` section."""

from garim.policy.fields import Section


class FileSettings(Section):
    """How documents are treated at the entrance and the exit."""

    keep_pictures: bool = False
