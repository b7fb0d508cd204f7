"""What all tables have in common, and those of the vault and the audit.

Those are used through plain SQL, so that a call need not load SQLAlchemy. Any other table is
declared beside the code that uses it.
"""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, MetaData, Table, Text

from garim.store.audit_rows import Actor

metadata = MetaData()

RowId = BigInteger().with_variant(Integer, "sqlite")
"""A 64-bit key. SQLite stores a row under its key only if the type is spelled INTEGER."""


def sealed_column(name: str, *, nullable: bool = False) -> Column[bytes]:
    """Declare a column written with `Store.seal`, so that key rotation finds it."""
    return Column(name, LargeBinary, nullable=nullable, info={"sealed": True})


Table("secrets", metadata, Column("name", Text, primary_key=True), sealed_column("value"))
Table(
    "token_series",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("last", BigInteger, nullable=False),
    Column("erasures", BigInteger, nullable=False),
    Index("token_series_owner", "owner", "kind", unique=True),
)
Table(
    "vault",
    metadata,
    # The series in the high bits and the token's number in the low 32, so that inserts append.
    Column("id", RowId, primary_key=True, autoincrement=False),
    Column("reference", LargeBinary),
    Column("value", LargeBinary, nullable=False),
    Column("from_database", Integer, nullable=False),
    Column("used_on", Integer, nullable=False),
    Index("vault_reference", "reference"),
)
Table(
    "issued",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("conversation", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("first", BigInteger, nullable=False),
    Column("last", BigInteger, nullable=False),
    Index("issued_conversation", "owner", "conversation", "id"),
    sqlite_autoincrement=True,
)
Table(
    "audit",
    metadata,
    Column("seq", RowId, primary_key=True, autoincrement=False),
    Column("at", BigInteger, nullable=False),
    *(Column(name, Text) for name in ("path", "action", *Actor._fields, "counts", "detail")),
    Column("mac", LargeBinary, nullable=False),
    Column("subjects", LargeBinary, nullable=False),
    Index("audit_at", "at"),
)
Table(
    "audit_tags",
    metadata,
    Column("tag", LargeBinary, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)
Table(
    "audit_marks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("mark", Text, nullable=False),
)
Table(
    "shown_names",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("owner", "conversation", "name")),
    sqlite_with_rowid=False,
)
