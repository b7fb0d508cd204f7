"""`garim audit`."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from garim.cli.options import Config, open_gate, open_operator
from garim.errors import FileRefused

if TYPE_CHECKING:
    from garim.store.audit_rows import Row

app = typer.Typer(help="Read, verify and export the audit.", no_args_is_help=True)

Since = Annotated[str | None, typer.Option(help="From this date or time.")]
Until = Annotated[str | None, typer.Option(help="Up to this date or time.")]
By = Annotated[str | None, typer.Option(help="Only what this user did.")]
OnPath = Annotated[str | None, typer.Option(help="Only this path, such as query or answer.")]
Action = Annotated[str | None, typer.Option(help="Only this action, such as restored.")]
Kind = Annotated[str | None, typer.Option(help="Only rows that count this kind.")]
Customer = Annotated[
    str | None, typer.Option(help="Only rows about this name, phone number or other value.")
]
Acting = Annotated[str | None, typer.Option("--user", help="Who is acting.", hidden=True)]
Unused = Annotated[str | None, typer.Option("--conversation", hidden=True)]


@app.command("list")
def list_rows(
    config: Config = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON list.")] = False,
    as_lines: Annotated[bool, typer.Option("--jsonl", help="JSON Lines, for a SIEM.")] = False,
    after: Annotated[int | None, typer.Option(help="Only rows after this row number.")] = None,
    since: Since = None,
    until: Until = None,
    by: By = None,
    path: OnPath = None,
    action: Action = None,
    kind: Kind = None,
    customer: Customer = None,
    user: Acting = None,
    conversation: Unused = None,
) -> None:
    """List rows, oldest first."""
    from garim.gate.administration.filters import FILTERS, parse_filter
    from garim.store import audit_search

    given = dict(zip(FILTERS, (since, until, by, path, action, kind, customer), strict=True))
    with open_operator(config, user) as caller:
        wanted, database = parse_filter(caller.gate, given), caller.gate.store.database
        rows = audit_search.rows(database, wanted, after)
        if as_json:
            _print_list(rows)
        for row in rows:
            print(orjson.dumps(row.as_json()).decode() if as_lines else line_of(row))


@app.command()
def verify(config: Config = None, user: Acting = None, conversation: Unused = None) -> None:
    """Check the chain for edits, gaps and a cut tail. Exits 1 if it finds any."""
    from garim.store.audit_verify import verify as verified

    with open_gate(config) as gate:
        verdict = verified(gate.store.audit)
    for problem in verdict.problems:
        print(problem, file=sys.stderr)
    if verdict.problems:
        raise typer.Exit(1)
    print(f"ok: the chain of {verdict.rows} rows is whole")


@app.command()
def export(
    out: Annotated[Path, typer.Argument(help="The workbook to write, such as audit.xlsx.")],
    config: Config = None,
    since: Since = None,
    until: Until = None,
    by: By = None,
    path: OnPath = None,
    action: Action = None,
    kind: Kind = None,
    customer: Customer = None,
    user: Acting = None,
    conversation: Unused = None,
) -> None:
    """Write rows to an Excel workbook."""
    from garim.gate.administration.export import export_xlsx
    from garim.gate.administration.filters import FILTERS, parse_filter
    from garim.store import audit_search

    if out.suffix.lower() != ".xlsx":
        raise typer.BadParameter("name an .xlsx file, or use: garim audit list --jsonl")
    given = dict(zip(FILTERS, (since, until, by, path, action, kind, customer), strict=True))
    with open_operator(config, user) as caller:
        gate = caller.gate
        rows = audit_search.rows(gate.store.database, parse_filter(gate, given))
        try:
            with tempfile.TemporaryDirectory(dir=out.parent) as folder:
                with (draft := Path(folder, out.name)).open("wb") as target:
                    count = export_xlsx(rows, target, gate.policy.language)
                caller.record("audit", "read", exported=count)
                draft.replace(out)
        except OSError as error:
            raise FileRefused(f"cannot write {out}: {error.strerror}") from None
    print(f"wrote {count} rows to {out}", file=sys.stderr)


def line_of(row: "Row") -> str:
    event = row.event
    counts = " ".join(f"{kind}={count}" for kind, count in event.counts.items())
    return (
        f"{row.seq:>5}  {row.at.astimezone():%Y-%m-%d %H:%M:%S}  {event.actor.user_id:<10} "
        f"{event.path:<13} {event.action:<9} {counts}"
    ).rstrip()


def _print_list(rows: Iterable["Row"]) -> None:
    separator = "["
    for row in rows:
        print(separator, orjson.dumps(row.as_json()).decode(), sep="\n", end="")
        separator = ","
    print("[]" if separator == "[" else "\n]")
