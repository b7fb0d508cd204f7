"""`garim policy`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from garim.cli.options import Config, Conversation, User, open_session
lazy from garim.gate.gate import POLICY_FILE, read_policy
lazy from garim.gate.queries.review import check_policy
lazy from garim.gate.queries.starter import rule_line
lazy from garim.policy.parse import line_of, parse_policy

app = typer.Typer(
    help="Review the policy and find columns to write rules for.", no_args_is_help=True
)


@app.command()
def check(
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on any finding.")] = False,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Report rules that match nothing, switched-off patterns and columns with no rule."""
    file = config or Path(POLICY_FILE)
    text = read_policy(file)
    findings = check_policy(parse_policy(text, file, os.environ))
    lines = {place: line_of(text, place) for place in {each.location for each in findings}}
    for finding in findings:
        typer.echo(f"{file.name}:{lines[finding.location]}: {finding.level}: {finding.message}")
        if finding.match and finding.proposal:
            typer.echo(f"      {rule_line(finding.match, finding.proposal)}")
    if not findings:
        typer.echo(f"{file.name} is valid; every rule matches, and every column has a rule.")
    if any(strict or finding.level == "error" for finding in findings):
        raise typer.Exit(1)


@app.command()
def suggest(
    connection: Annotated[str, typer.Argument(help="A name under connections: in the policy.")],
    sql: Annotated[str | None, typer.Argument(help="By default, the last 30 queries.")] = None,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """List a query's columns and aliases with a rule for each, without asking the database."""
    with open_session(config, user, conversation, needs_policy=True) as session:
        suggestions = session.sql.suggest(connection, sql)
    for each in suggestions:
        if each.rule:
            typer.echo(f"# {each.match} has the rule {each.rule}")
        elif each.of is not None and each.proposal.mode == "pass":
            typer.echo(f"# {each.match} is an alias, and follows its columns")
        else:
            typer.echo(rule_line(each.match, each.proposal))
    if not suggestions:
        typer.echo("No columns were found. Give a query, or run some first.", err=True)
