"""The vault and the audit."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Text

from garim.store.schema import RowId

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "secrets",
        Column("name", Text, primary_key=True),
        Column("value", LargeBinary, nullable=False),
    )
    op.create_table(
        "token_series",
        Column("id", RowId, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("owner", "kind")),
        Column("last", BigInteger, nullable=False),
    )
    op.create_index("token_series_owner", "token_series", ["owner", "kind"], unique=True)
    op.create_table(
        "vault",
        Column("id", RowId, primary_key=True, autoincrement=False),
        Column("reference", LargeBinary),
        Column("value", LargeBinary, nullable=False),
        *(Column(name, Integer, nullable=False) for name in ("from_database", "used_on")),
    )
    op.create_index("vault_reference", "vault", ["reference"])
    op.create_table(
        "issued",
        Column("id", RowId, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("owner", "conversation", "kind")),
        *(Column(name, BigInteger, nullable=False) for name in ("first", "last")),
        sqlite_autoincrement=True,
    )
    op.create_index("issued_conversation", "issued", ["owner", "conversation", "id"])
    op.create_table(
        "shown_names",
        *(Column(name, Text, primary_key=True) for name in ("owner", "conversation", "name")),
        sqlite_with_rowid=False,
    )
    texts = "path action user_id user_name client via conversation workflow step run counts detail"
    op.create_table(
        "audit",
        Column("seq", RowId, primary_key=True, autoincrement=False),
        Column("at", BigInteger, nullable=False),
        *(Column(name, Text) for name in texts.split()),
        *(Column(name, LargeBinary, nullable=False) for name in ("mac", "subjects")),
    )
    op.create_index("audit_at", "audit", ["at"])
    for name in ("user_id", "path", "action"):
        op.create_index(f"audit_{name}", "audit", [name, "seq"])
    op.create_table(
        "audit_tags",
        Column("tag", LargeBinary, primary_key=True),
        Column("seq", BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "audit_marks",
        Column("name", Text, primary_key=True),
        Column("mark", Text, nullable=False),
    )
