"""What the proxy remembers between requests."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, Text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "replay",
        Column("key", Text, primary_key=True),
        Column("owner", Text, nullable=False),
        Column("written_on", Integer, nullable=False),
        Column("value", LargeBinary, nullable=False),
    )
