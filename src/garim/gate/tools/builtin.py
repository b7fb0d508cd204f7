"""The SQL and report tools. They send nothing out, so tokens reach them as tokens."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import orjson
from pydantic import Field

from garim.errors import AccessDenied, InputRefused
from garim.formats.json_values import Json
from garim.formats.writing.blocks import Chart, Table
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.session import Session
from garim.gate.tools.functions import Function, admitted
from garim.gate.tools.tool import Tool, ToolResult
from garim.masked import _vouch

MOST_ROWS = 200
"""What a model gets unless it asks for more. A report made from a query has every row."""

_Connection = Annotated[str | None, Field(description="May be left out if there is only one.")]
_MaxRows = Annotated[int, Field(ge=1, description="A longer result says truncated: true.")]


def list_tables(session: Session, connection: _Connection = None) -> ToolResult:
    """List a database's tables with their business names."""
    return admitted(session.sql.tables(_chosen(session, connection)))


def describe_table(session: Session, table: str, connection: _Connection = None) -> ToolResult:
    """Show a table's columns, how each is masked, and a few masked rows."""
    found = session.sql.describe(_chosen(session, connection), table)
    return _joined(
        table=found.table,
        business_name=found.business_name,
        columns=admitted(found.columns).data,
        sample=admitted(found.sample).data,
    )


def query(
    session: Session, sql: str, connection: _Connection = None, max_rows: _MaxRows = MOST_ROWS
) -> ToolResult:
    """Run one read-only SELECT. Personal values come back as tokens, and a token in quotes may
    stand for its value in a condition."""
    return admitted(session.sql.query(_chosen(session, connection), sql, max_rows=max_rows))


def run_template(
    session: Session,
    template: str,
    arguments: dict[str, Any] | None = None,
    connection: _Connection = None,
    max_rows: _MaxRows = MOST_ROWS,
) -> ToolResult:
    """Run a prepared query. An argument may be a token."""
    name = _chosen(session, connection)
    return admitted(session.sql.template(name, template, arguments, max_rows=max_rows))


def write_report(
    session: Session,
    name: Annotated[str, Field(description="A business name ending in .xlsx, .csv or .docx.")],
    sql: Annotated[str | None, Field(description="Its aliases become the headings.")] = None,
    connection: _Connection = None,
    columns: list[str] | None = None,
    rows: list[list[Any]] | None = None,
    text: Annotated[str | None, Field(description="Markdown, put before the tables.")] = None,
    title: str | None = None,
    chart: Chart | None = None,
) -> ToolResult:
    """Write an Excel, CSV or Word report from a query, from columns and rows, or from text, and
    return its name and path. The file holds tokens. To attach it, give its name to a tool that
    takes files."""
    if (rows is not None and not columns) or not (sql or columns or text):
        raise InputRefused("a report needs sql, or columns with rows, or text")
    parts: list[Any] = [text] if text else []
    if sql:
        parts.append(table := session.sql.query(_chosen(session, connection), sql))
        if table.truncated:
            raise InputRefused(
                f"the query has more than {len(table.rows):,} rows, the connection's max_rows, "
                "so the report would be incomplete; narrow it"
            )
    if columns:
        parts.append(Table(columns, rows or []))
    path = session.files.report(name, parts, title=title, chart=chart)
    return _joined(name=path.name, path=str(path))


_TOOLS = {
    each.__name__: each for each in (list_tables, describe_table, query, run_template, write_report)
}
NAMES = tuple(_TOOLS)


@cache
def builtin(name: str) -> Tool:
    code: Callable[..., ToolResult] = _TOOLS[name]
    function = Function(code)
    return Tool(
        name,
        function,
        "builtin",
        outbound=False,
        description=" ".join((inspect.getdoc(code) or "").split()),
        input_schema=function.schema,
        annotations={"readOnlyHint": code is not write_report, "openWorldHint": False},
        objection=function.objection,
    )


def offered(caller: Caller) -> dict[str, str]:
    """Return the tools that the caller has a use for, each with what it says of their databases."""
    sql, connections = Session(caller).sql, caller.policy.connections
    free = [name for name in sql.connections() if not connections[name].templates_only]
    databases = f" Connections: {', '.join(f'{c} ({sql.dialect(c)})' for c in free)}."
    notes = dict.fromkeys(("list_tables", "describe_table", "query") if free else (), databases)
    templates = [
        f"\n- {each.name}({', '.join(_parameter(*p) for p in each.parameters.items())})"
        f" on {connection}: {each.description}"
        for connection in sql.connections()
        for each in sql.templates(connection)
    ]
    if templates:
        entrance = Entrance(caller, "schema", action="read")
        notes["run_template"] = entrance.texts(["".join(templates)])[0]
        entrance.commit()
    return notes | {"write_report": ""}


def _parameter(name: str, parameter: Any) -> str:
    said = f" ({parameter.description})" if parameter.description else ""
    return f"{name}{'' if parameter.required else '?'}: {parameter.type}{said}"


def _chosen(session: Session, connection: str | None) -> str:
    if connection is not None:
        return connection
    names = session.sql.connections()
    if len(names) != 1:
        raise AccessDenied(f"name a connection; this user has: {', '.join(names) or 'none'}")
    return names[0]


def _joined(**parts: object) -> ToolResult:
    """Put together what the entrance has admitted already."""
    data: Json = dict(parts)
    return ToolResult.of(_vouch(orjson.dumps(data).decode()), data)
