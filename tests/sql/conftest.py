import pytest

from garim.sql import dialects
from garim.sql.plan import analyse
from garim.sql.schema import Field, Relation, Schema
from garim.sql.values import Protection
from garim.sql.walk import Setting

KINDS = {
    "name": "person",
    "last": "person",
    "phone": "phone",
    "birth": "birthdate",
    "email": "email",
}
TABLES = {
    "customer": "id name last phone birth email grade ref",
    "contract": "id customer_id premium signed",
}


@pytest.fixture
def plan():
    """Analyse a query over two tables, of which `KINDS` are protected."""

    def run(sql, engine="postgresql", allow=(), coarse=(), views=None, row_scope=None):
        dialect = dialects.BY_BACKEND[engine]
        case = str.upper if engine == "oracle" else str

        def relation(name, columns, definition=None):
            fields = tuple(Field(case(column)) for column in columns.split())
            return Relation(case("app"), case(name), fields, definition)

        def protect(source):
            kind = KINDS.get(source.column.lower())
            mode = "token" if kind else "pass"
            return Protection(source, mode, kind, frozenset(allow), frozenset(coarse))

        relations = [relation(*table) for table in TABLES.items()]
        relations += [relation(name, *view) for name, view in (views or {}).items()]
        limits = {(case("app"), case(name)): text for name, text in (row_scope or {}).items()}
        schema = Schema(dialect, relations, [case("app")])
        return analyse(sql, Setting(schema, protect, lambda text: "[PHONE-" in text, limits))

    return run
