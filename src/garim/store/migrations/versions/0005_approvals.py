"""Held tool calls."""

from alembic import op
from sqlalchemy import Boolean, Column, Float, LargeBinary, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    times = ("requested_at", "expires_at", "changed_at")
    op.create_table(
        "approvals",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("owner", "tool", "state")),
        *(Column(name, LargeBinary, nullable=False) for name in ("fingerprint", "facts")),
        Column("answering", Boolean, nullable=False),
        *(Column(name, Float, nullable=False) for name in times),
        *(Column(name, LargeBinary) for name in ("call", "outcome")),
    )
    op.create_index("approvals_fingerprint", "approvals", ["fingerprint"])
    op.create_index("approvals_state", "approvals", ["state", "owner"])
