"""Each engine's own account of its tables and views."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from garim.errors import QueryFailed
from garim.sql.dialects import Dialect, Engine
from garim.sql.schema import Field, Relation

type Fetch = Callable[[str], Sequence[Sequence[Any]]]


class _Catalog(NamedTuple):
    """`columns` gives schema, relation, column, type, the expression of a generated column, the
    definition of a view, and the schema and name of a partition's root."""

    path: str
    columns: str
    place: tuple[str, str]


_CATALOGS: dict[Engine, _Catalog] = {
    "sqlite": _Catalog(
        "SELECT 'main'",
        """SELECT 'main', m.name, c.name, c.type, CASE WHEN c.hidden > 1 THEN m.sql END,
            CASE WHEN m.type = 'view' THEN m.sql WHEN m.sql LIKE 'CREATE VIRTUAL%' THEN '' END,
            NULL, NULL
        FROM sqlite_master m, pragma_table_xinfo(m.name) c
        WHERE m.type IN ('table', 'view') AND c.hidden <> 1 AND ({where}) ORDER BY m.name, c.cid""",
        ("'main'", "m.name"),
    ),
    "postgres": _Catalog(
        "SELECT unnest(current_schemas(false))",
        """WITH RECURSIVE found AS (
            SELECT c.oid, n.nspname, c.relname,
                CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END AS definition
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_'
                AND n.nspname <> 'information_schema' AND ({where})
                AND NOT EXISTS (SELECT FROM pg_depend e WHERE e.classid = 'pg_class'::regclass
                    AND e.objid = c.oid AND e.deptype = 'e')
        ), up AS (
            SELECT inhrelid AS child, inhparent AS parent, 1 AS depth
            FROM pg_inherits WHERE inhrelid IN (SELECT oid FROM found)
            UNION ALL SELECT child, inhparent, depth + 1
            FROM up JOIN pg_inherits ON inhrelid = parent
        )
        SELECT f.nspname, f.relname, a.attname, format_type(a.atttypid, a.atttypmod),
            CASE WHEN a.attgenerated <> '' THEN (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
                WHERE adrelid = f.oid AND adnum = a.attnum) END,
            f.definition, rn.nspname, r.relname
        FROM found f
        JOIN pg_attribute a ON a.attrelid = f.oid AND a.attnum > 0 AND NOT a.attisdropped
        LEFT JOIN (SELECT DISTINCT ON (child) * FROM up ORDER BY child, depth DESC, parent) top
            ON top.child = f.oid
        LEFT JOIN pg_class r ON r.oid = top.parent
        LEFT JOIN pg_namespace rn ON rn.oid = r.relnamespace
        ORDER BY 1, 2, a.attnum""",
        ("n.nspname", "c.relname"),
    ),
    "mysql": _Catalog(
        "SELECT DATABASE()",
        """SELECT c.table_schema, c.table_name, c.column_name, c.column_type,
            c.generation_expression, v.view_definition, NULL, NULL
        FROM information_schema.columns c
        LEFT JOIN (SELECT c.table_name, COALESCE(c.view_definition, '') AS view_definition
            FROM information_schema.views c WHERE c.table_schema = DATABASE() AND ({where})
            LIMIT 18446744073709551615) v ON BINARY v.table_name = BINARY c.table_name
        WHERE c.table_schema = DATABASE() AND ({where})
        ORDER BY BINARY c.table_name, c.ordinal_position""",
        ("c.table_schema", "c.table_name"),
    ),
    "tsql": _Catalog(
        "SELECT SCHEMA_NAME() UNION ALL SELECT 'dbo'",
        """SELECT s.name, o.name, c.name, TYPE_NAME(c.user_type_id), g.definition,
            CASE o.type WHEN 'V' THEN COALESCE(OBJECT_DEFINITION(o.object_id), '') END, NULL, NULL
        FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id
        JOIN sys.columns c ON c.object_id = o.object_id
        LEFT JOIN sys.computed_columns g ON g.object_id = o.object_id AND g.column_id = c.column_id
        WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0 AND ({where})
        ORDER BY s.name, o.name, c.column_id""",
        ("s.name", "o.name"),
    ),
    "oracle": _Catalog(
        "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual",
        """SELECT c.owner, c.table_name, c.column_name, c.data_type, c.data_default,
            CASE WHEN v.view_name IS NOT NULL THEN NVL(v.text_vc, ' ') END, NULL, NULL
        FROM all_tab_columns c
        JOIN all_users u ON u.username = c.owner AND u.oracle_maintained = 'N'
        LEFT JOIN all_views v ON v.owner = c.owner AND v.view_name = c.table_name
        WHERE ({where}) ORDER BY c.owner, c.table_name, c.column_id""",
        ("c.owner", "c.table_name"),
    ),
}

_SQLITE_NAMES = "SELECT name FROM sqlite_master WHERE {}"
_SQLITE_VIRTUAL = "sql LIKE 'CREATE VIRTUAL%'"
_SQLITE_ORDINARY = f"m.type = 'table' AND m.name NOT GLOB 'sqlite_*' AND NOT m.{_SQLITE_VIRTUAL}"
# Where a full-text or a spatial index keeps copies of its cells, under names that no rule knows.
_SQLITE_SHADOWS = (
    "content", "data", "idx", "docsize", "config", "segments", "segdir", "stat",
    "node", "parent", "rowid",
)  # fmt: skip
# A catalogue row that is changed gets a new transaction id.
_POSTGRES_STAMP = """SELECT concat(c.oid, c.oid::regclass, c.xmin,
        ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum),
        ARRAY(SELECT xmin FROM pg_rewrite WHERE ev_class = c.oid),
        ARRAY(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = c.oid))
    FROM pg_class c WHERE c.oid IN ({}) ORDER BY c.oid"""
_ORACLE_VIEW_LIMIT = 4000


def search_path(fetch: Fetch, dialect: Dialect) -> list[str]:
    return [row[0] for row in fetch(_CATALOGS[dialect.name].path) if row[0]]


def all_relations(fetch: Fetch, dialect: Dialect) -> list[Relation]:
    """Everything but the system's own."""
    if dialect.name != "sqlite":
        return _read(fetch, dialect, "1 = 1")
    virtual = [name for (name,) in fetch(_SQLITE_NAMES.format(_SQLITE_VIRTUAL))]
    shadows = {f"{name}_{suffix}" for name in virtual for suffix in _SQLITE_SHADOWS}
    tables = _read(fetch, dialect, _SQLITE_ORDINARY)
    relations = [table for table in tables if table.name not in shadows]
    # One at a time: a broken view, or a virtual table whose module is absent, fails when asked.
    for name in (*virtual, *(name for (name,) in fetch(_SQLITE_NAMES.format("type = 'view'")))):
        with suppress(QueryFailed):
            relations += relations_named(fetch, dialect, [("main", name)])
    return sorted(relations, key=lambda relation: relation.name)


def relations_named(
    fetch: Fetch, dialect: Dialect, places: Collection[tuple[str, str]]
) -> list[Relation]:
    """The relations with these (schema, name), as they are now."""
    columns = _CATALOGS[dialect.name].place
    tests = [
        " AND ".join(
            f"{c} = {dialect.string(name)}" for c, name in zip(columns, place, strict=True)
        )
        for place in places
    ]
    # MySQL opens every table of the database unless it is asked about exactly one.
    wheres = tests if dialect.name == "mysql" or not tests else [" OR ".join(tests)]
    found = [relation for where in wheres for relation in _read(fetch, dialect, where)]
    return [relation for relation in found if (relation.schema, relation.name) in places]


def stamp(fetch: Fetch, dialect: Dialect, relations: Collection[Relation]) -> object:
    """Something cheap that changes with any of the definitions; None where there is none."""
    if dialect.name == "sqlite":
        return fetch("PRAGMA schema_version")
    if dialect.name != "postgres":
        return None
    names = ", ".join(f"to_regclass({dialect.string(each.sql(dialect))})" for each in relations)
    return fetch(_POSTGRES_STAMP.format(names))


def _read(fetch: Fetch, dialect: Dialect, where: str) -> list[Relation]:
    relations = []
    rows = fetch(_CATALOGS[dialect.name].columns.replace("{where}", where))
    for (schema, name), group in groupby(rows, key=lambda row: (row[0], row[1])):
        columns = list(group)
        names = [row[2] for row in columns]
        fields = tuple(Field(r[2], str(r[3] or ""), _reads(r[2], r[4], names)) for r in columns)
        definition, root = columns[0][5], tuple(columns[0][6:])
        if dialect.name == "oracle" and len((definition or "").encode()) >= _ORACLE_VIEW_LIMIT - 3:
            definition = ""  # Cut short, it might still parse.
        relations.append(Relation(schema, name, fields, definition, root if root[1] else None))
    return relations


def _reads(column: str, expression: str | None, names: list[str]) -> tuple[str, ...]:
    """The columns that a generated column's expression mentions."""
    if not expression:
        return ()
    if expression.upper().startswith("CREATE"):
        expression = _sqlite_definition(expression, names.index(column))
    return tuple(
        name
        for name in names
        if name != column and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", expression, re.I)
    )


def _sqlite_definition(create: str, position: int) -> str:
    """One column's part of CREATE TABLE, which is all that SQLite keeps."""
    depth, parts = 0, [""]
    pieces = r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]|--.*|/\*(?s:.*?)\*/|(?s:.)"""
    for piece in re.findall(pieces, create):
        depth += (piece == "(") - (piece == ")")
        if piece == "," and depth == 1:
            parts.append("")
        elif depth:
            parts[-1] += piece
    return parts[position]
