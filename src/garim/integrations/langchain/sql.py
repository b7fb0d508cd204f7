"""LangChain's four SQL tools, by their names and output shapes, with the gate behind them."""

from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool

from garim.errors import ApprovalRequired, GarimError, PolicyError, StoreError
from garim.integrations.langchain.sessions import Sessions, session_of

type Ask = Callable[..., Any]

_LONGEST_SAMPLE = 100


class SqlTool(StructuredTool):
    """Calls the gate itself, so it takes tokens and its output is masked already."""


def sql_tools(session: Sessions, connection: str | None = None) -> list[BaseTool]:
    """Replace `SQLDatabaseToolkit.get_tools()`. With one connection, its name may be left out."""

    def answered(write: Callable[[Ask], str]) -> str:
        tools = session_of(session).tools
        try:
            return write(lambda name, **a: tools.call(name, {"connection": connection, **a}).data)
        except ApprovalRequired, PolicyError, StoreError:
            raise
        except GarimError as refusal:
            return f"Error: {refusal}"

    def sql_db_query(query: str) -> str:
        """Run one read-only SELECT and return its rows, or an error that says how to rewrite it.
        Personal values come back as tokens. A token in quotes may stand for its value."""
        return answered(lambda ask: _rows(ask("query", sql=query)))

    def sql_db_schema(table_names: str) -> str:
        """Show the columns and sample rows of tables, which are given with commas between them.
        Call sql_db_list_tables first."""
        names = [name.strip() for name in table_names.split(",")]
        return answered(
            lambda ask: "\n\n".join(sorted(_table(ask("describe_table", table=n)) for n in names))
        )

    def sql_db_list_tables(tool_input: str = "") -> str:
        """List the database's tables. The input is an empty string."""
        return answered(lambda ask: ", ".join(sorted(row[0] for row in ask("list_tables")["rows"])))

    def sql_db_query_checker(query: str) -> str:
        """Try a query. It comes back unchanged if it is allowed and valid; otherwise, an error."""

        def tried(ask: Ask) -> str:
            ask("query", sql=query, max_rows=1)
            return query

        return answered(tried)

    functions = (sql_db_query, sql_db_schema, sql_db_list_tables, sql_db_query_checker)
    return [SqlTool.from_function(function) for function in functions]


def _rows(table: dict[str, Any]) -> str:
    rows = [tuple(row) for row in table["rows"]]
    cut = f"\n(only the first {len(rows)} rows; narrow the query)" if table.get("truncated") else ""
    return f"{rows}{cut}" if rows else ""


def _table(described: dict[str, Any]) -> str:
    name, about, sample = described["table"], described["columns"], described["sample"]
    columns = [dict(zip(about["columns"], row, strict=True)) for row in about["rows"]]
    definitions = ", \n".join(f"\t{each['column']} {each['type']}{_note(each)}" for each in columns)
    lines = [sample["columns"], *sample["rows"]]
    rows = "\n".join("\t".join(str(cell)[:_LONGEST_SAMPLE] for cell in line) for line in lines)
    title = f" /* {described['business_name']} */" if described["business_name"] else ""
    return (
        f"\nCREATE TABLE {name} ({title}\n{definitions}\n)\n\n"
        f"/*\n{len(sample['rows'])} rows from {name} table:\n{rows}\n*/"
    )


def _note(column: dict[str, Any]) -> str:
    masking = None if column["masking"] == "pass" else f"masked: {column['masking']}"
    allowed = column["also_allowed"] and f"allows {column['also_allowed']}"
    said = "; ".join(filter(None, (column["business_name"], masking, allowed)))
    return f" /* {said} */" if said else ""
