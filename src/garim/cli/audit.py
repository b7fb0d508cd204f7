"""`garim audit`."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated

import orjson
import typer

from garim.cli.options import Config, Conversation, User
from garim.cli.stores import open_store
from garim.errors import FileRefused
lazy from garim.gate.administration.export import export_xlsx
lazy from garim.gate.administration.filters import parse_filter
lazy from garim.gate.gate import Gate
lazy from garim.store import audit_search
lazy from garim.store.audit_rows import Row
lazy from garim.store.audit_verify import verify as verified

app = typer.Typer(help="Read, verify and export the audit.", no_args_is_help=True)

_FILTERS = {
    "since": "From this date or time.",
    "until": "Up to this date or time.",
    "by": "Only what this user did.",
    "path": "Only this path, such as query or answer.",
    "action": "Only this action, such as restored.",
    "kind": "Only rows that count this kind.",
    "customer": "Only rows about this name, phone number or other value.",
    "conversation": "Only this conversation's rows.",
}


def _filtered(command: Callable[..., None]) -> Callable[..., None]:
    """Put an option for each filter in the place of the command's `**filters`."""
    *own, _ = signature(command).parameters.values()
    options = (
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, typer.Option(help=help, rich_help_panel="Filters")],
        )
        for name, help in _FILTERS.items()
    )
    command.__dict__["__signature__"] = Signature([*own, *options])
    return command


@app.command("list")
@_filtered
def list_rows(
    config: Config = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON list.")] = False,
    as_lines: Annotated[bool, typer.Option("--jsonl", help="JSON Lines, for a SIEM.")] = False,
    after: Annotated[
        int | None, typer.Option(min=0, max=10**15, help="Only rows after this row number.")
    ] = None,
    user: User = None,
    **filters: str | None,
) -> None:
    """List rows, oldest first."""
    with open_store(config, user) as caller:
        rows = _rows(caller.gate, filters, after)
        if as_json:
            _print_list(rows)
        else:
            sys.stdout.writelines(f"{_json(row) if as_lines else _line(row)}\n" for row in rows)


@app.command()
def verify(config: Config = None, user: User = None, conversation: Conversation = None) -> None:
    """Check the whole chain, whoever asks, for edits, gaps and a cut tail. Exits 1 on any."""
    with open_store(config) as caller:
        verdict = verified(caller.gate.store.audit)
    for problem in verdict.problems:
        print(problem, file=sys.stderr)
    if verdict.problems:
        raise typer.Exit(1)
    print(f"ok: the chain of {verdict.rows} rows is whole")


@app.command()
@_filtered
def export(
    out: Annotated[Path, typer.Argument(help="The workbook to write, such as audit.xlsx.")],
    config: Config = None,
    user: User = None,
    **filters: str | None,
) -> None:
    """Write rows to an Excel workbook."""
    if out.suffix.lower() != ".xlsx":
        raise typer.BadParameter("name an .xlsx file, or use: garim audit list --jsonl")
    with open_store(config, user) as caller:
        rows = _rows(caller.gate, filters)
        try:
            with tempfile.TemporaryDirectory(dir=out.parent) as folder:
                with (draft := Path(folder, out.name)).open("wb") as target:
                    count = export_xlsx(rows, target, caller.policy.language)
                caller.record("audit", "read", exported=count)
                draft.replace(out)
        except OSError as error:
            raise FileRefused(f"cannot write {out}: {error.strerror}") from None
    print(f"wrote {count} rows to {out}", file=sys.stderr)


def _rows(gate: Gate, filters: Mapping[str, str | None], after: int | None = None) -> Iterator[Row]:
    given = {"user" if name == "by" else name: value for name, value in filters.items()}
    conversation = given.pop("conversation") or None
    wanted = replace(parse_filter(gate, given), conversation=conversation)
    return audit_search.rows(gate.store.database, wanted, after)


def _json(row: Row) -> str:
    return orjson.dumps(row.as_json()).decode()


def _line(row: Row) -> str:
    event = row.event
    counts = " ".join(f"{kind}={count}" for kind, count in event.counts.items())
    return (
        f"{row.seq:>5}  {row.at.astimezone():%Y-%m-%d %H:%M:%S}  {event.actor.user_id:<10} "
        f"{event.path:<13} {event.action:<9} {counts}"
    ).rstrip()


def _print_list(rows: Iterable[Row]) -> None:
    separator = "["
    for row in rows:
        print(separator, _json(row), sep="\n", end="")
        separator = ","
    print("[]" if separator == "[" else "\n]")
