"""What every table in the store has in common."""

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, MetaData

metadata = MetaData()

RowId = BigInteger().with_variant(Integer, "sqlite")
"""A 64-bit key. SQLite stores a row under its key only if the type is spelled INTEGER."""


def sealed_column(name: str, *, nullable: bool = False) -> Column[bytes]:
    """Declare a column written with `Store.seal`, so that key rotation finds it."""
    return Column(name, LargeBinary, nullable=nullable, info={"sealed": True})
