"""PostgreSQL's dates that Python has no value for, such as `infinity`, come as their text."""

from typing import Any

import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader


class _DateOrText(Loader):
    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, self.format)
        assert usual is not None
        self._load = usual(oid, context).load

    def load(self, data: Buffer) -> Any:
        try:
            return self._load(data)
        except psycopg.DataError:
            return bytes(data).decode()


def read_every_date(connection: psycopg.Connection[Any], _: object) -> None:
    """For the pool's `connect` event."""
    for name in ("date", "time", "timestamp", "timestamptz"):
        connection.adapters.register_loader(name, _DateOrText)
