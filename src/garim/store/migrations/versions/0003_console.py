"""The console's accounts and conversations."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table, sealed in (("passwords", "hash"), ("outside_people", "claims")):
        op.create_table(
            table,
            Column("owner", Text, primary_key=True),
            Column(sealed, LargeBinary, nullable=False),
        )
    op.create_table(
        "logins",
        Column("digest", LargeBinary, primary_key=True),
        Column("owner", Text, nullable=False),
        *(Column(name, BigInteger, nullable=False) for name in ("expires", "seen")),
    )
    op.create_table(
        "invitations",
        Column("owner", Text, primary_key=True),
        Column("digest", LargeBinary, nullable=False),
        Column("expires", BigInteger, nullable=False),
    )
    op.create_table(
        "login_attempts",
        Column("digest", LargeBinary, primary_key=True),
        Column("attempts", Integer, nullable=False),
        Column("expires", BigInteger, nullable=False),
    )
    op.create_table(
        "conversations",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("owner", "assistant")),
        Column("title", LargeBinary, nullable=False),
        *(Column(name, BigInteger, nullable=False) for name in ("updated", "busy_until")),
    )
    op.create_index("conversations_owner", "conversations", ["owner", "updated"])
    op.create_table(
        "turns",
        Column("conversation", Text, primary_key=True),
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("body", LargeBinary, nullable=False),
        Column("typed", LargeBinary),
    )
    op.create_table(
        "shares", *(Column(name, Text, primary_key=True) for name in ("conversation", "viewer"))
    )
    op.create_index("shares_viewer", "shares", ["viewer"])
