"""The `files:` section."""

from pydantic import PositiveInt

from garim.policy.fields import Section


class FileSettings(Section):
    """How documents are treated at the entrance and the exit."""

    keep_pictures: bool = False
    """Let pictures pass unread. Previews of a document's own text are blanked all the same."""
    max_file_mb: PositiveInt = 4096
    max_unpacked_mb: PositiveInt = 8192
    """All that a file holds, nested files included, once unpacked."""
    max_part_mb: PositiveInt = 256
    """What has to be read in one piece: a PDF, a mail, a document's body, one record of a CSV."""
    max_members: PositiveInt = 100_000
    max_depth: PositiveInt = 6
