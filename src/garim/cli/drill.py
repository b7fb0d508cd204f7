"""`garim drill`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.table import Column, Table
lazy from rich.text import Text

from garim.cli.options import Config
from garim.errors import FileRefused
lazy from garim.drill import Report, Verdict, run_drill
lazy from garim.drill.page import page_of
lazy from garim.gate.gate import POLICY_FILE

_STYLES = {"LEAK": "bold red", "FAULT": "red", "ALLOWED": "yellow", "PASS": "green"}
_MOST_FINDINGS = 3


def drill(
    config: Config = None,
    output: Annotated[
        Path, typer.Option("--output", "--report", "-o", help="Where the HTML report goes.")
    ] = Path("garim-drill.html"),
    accept: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TABLE.COLUMN",
            help="A column that looks personal and is meant to pass. May be repeated.",
        ),
    ] = None,
) -> None:
    """Send made-up people down every path of the policy, and report what arrived where.

    No model or connector is called. It exits 1 on a leak or a fault.
    """
    if output.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("the report's name ends in .html", param_hint="--output")
    report = run_drill(config or POLICY_FILE, accept or ())
    _print_table(report)
    counts = (f"{report.counts[it]} {it.value}" for it in Verdict if report.counts[it])
    print(f"\n{report.headline}: {', '.join(counts)}.")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(page_of(report), "utf-8")
    except OSError as error:
        raise FileRefused(f"{output} cannot be written: {error.strerror}") from None
    print(f"The report is in {output}", file=sys.stderr)
    if report.failed:
        raise typer.Exit(1)


def _print_table(report: Report) -> None:
    table = Table(
        Column("Path", no_wrap=True),
        Column("Subject", overflow="fold", max_width=44),
        Column("Verdict", no_wrap=True),
        Column("What was seen", overflow="fold"),
        box=None,
        pad_edge=False,
    )
    for check in report.checks:
        findings = check.findings
        if more := findings[_MOST_FINDINGS:]:
            findings = [*findings[:_MOST_FINDINGS], f"and {len(more)} more in the report"]
        verdict = Text(check.verdict.value, _STYLES.get(check.verdict.name, ""))
        table.add_row(Text(check.path), Text(check.subject), verdict, Text("\n".join(findings)))
    Console(width=None if sys.stdout.isatty() else 160).print(table)
