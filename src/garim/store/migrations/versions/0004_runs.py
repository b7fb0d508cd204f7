"""Playbook runs and schedules, and the audit's running totals."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "runs",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("playbook", "owner", "state")),
        *(Column(name, BigInteger, nullable=False) for name in ("started_at", "changed_at")),
        Column("unread", Boolean, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
    for name in ("playbook", "owner", "state"):
        op.create_index(f"runs_{name}", "runs", [name, "started_at"])
    op.create_table(
        "run_steps",
        Column("run", Text, primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("result", LargeBinary, nullable=False),
    )
    op.create_table(
        "schedules",
        Column("playbook", Text, primary_key=True),
        Column("schedule", Text, nullable=False),
        Column("through", BigInteger, nullable=False),
    )
    op.create_table(
        "audit_totals",
        Column("user_id", Text, primary_key=True),
        Column("seq", BigInteger, primary_key=True),
        Column("totals", Text, nullable=False),
    )
    op.create_table(
        "audit_subjects",
        Column("reference", LargeBinary, primary_key=True),
        Column("seq", BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
