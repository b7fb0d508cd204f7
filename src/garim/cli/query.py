"""`garim query`."""

import io
import sys
from enum import StrEnum
from typing import Annotated

import typer

from garim.cli.options import Config, Conversation, User, open_session
lazy from garim.cli.rows import WRITERS


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def query(
    connection: Annotated[str, typer.Argument(help="A name under connections: in the policy.")],
    sql: Annotated[str | None, typer.Argument(help="One SELECT; - reads standard input.")] = None,
    format: Annotated[Format, typer.Option(help="How to print the rows.")] = Format.table,
    template: Annotated[str | None, typer.Option(help="Run this template instead of SQL.")] = None,
    arg: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A parameter. Repeat a name to give a list."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Stream past the row cap.")] = False,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Run a read-only query and print the result as a model may see it."""
    if (sql is None) == (template is None) or (template and everything):
        raise typer.BadParameter("give either SQL or --template; --all goes with SQL")
    arguments = _arguments(arg or [])
    with open_session(config, user, conversation, needs_policy=True) as session:
        if template is not None:
            tables = iter([session.sql.template(connection, template, arguments)])
        else:
            text = str(sql)
            if sql == "-":
                text = io.TextIOWrapper(sys.stdin.buffer, "utf-8", "surrogateescape").read()
            if everything:
                tables = session.sql.stream(connection, text, arguments=arguments)
            else:
                tables = iter([session.sql.query(connection, text, arguments=arguments)])
        first = next(tables)
        WRITERS[format](first, (table.rows for table in tables))
    if first.truncated:
        mend = "raise max_rows:" if template else "narrow the query, or add --all"
        typer.echo(f"The result was cut at {len(first.rows):,} rows; {mend}", err=True)


def _arguments(options: list[str]) -> dict[str, object]:
    given: dict[str, list[str]] = {}
    for name, equals, value in (option.partition("=") for option in options):
        if not equals:
            raise typer.BadParameter("write NAME=VALUE", param_hint="--arg")
        given.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in given.items()}
