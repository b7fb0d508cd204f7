"""`garim user`: API keys and console logins."""

from pathlib import Path
from typing import Annotated

import typer

from garim.cli.options import Config, Conversation, User, open_gate, open_operator, open_session
lazy from garim.gate.accounts import Accounts, welcome_link
lazy from garim.gate.api_keys import new_key, revoke_key
lazy from garim.gate.gate import POLICY_FILE
lazy from garim.policy.rights import identify
lazy from garim.store import api_keys

app = typer.Typer(help="API keys, and links for the console's login.", no_args_is_help=True)


@app.command()
def key(
    owner: Annotated[str, typer.Argument(metavar="USER", help="Whose key.")],
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Print a new API key for the proxy and the MCP gateway. It can never approve a call."""
    with open_session(config, owner, conversation, needs_policy=True) as session:
        by = identify(session.caller.policy, user) if user else None
        print(new_key(session.caller, by))


@app.command()
def keys(config: Config = None) -> None:
    """List the keys by id."""
    with open_gate(config, needs_policy=True) as gate:
        for info in api_keys.listed(gate.store):
            print(f"{info.id}  {info.created:%Y-%m-%d %H:%M}  {info.owner}")


@app.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id.")],
    config: Config = None,
    user: User = None,
) -> None:
    """Revoke a key at once."""
    with open_operator(config, user) as caller:
        revoke_key(caller, id, anyones=True)


@app.command()
def invite(
    invited: Annotated[str, typer.Argument(metavar="USER", help="Who is to log in.")],
    url: Annotated[
        str | None,
        typer.Option(
            help="The console's address.", show_default="console.url, or http://127.0.0.1:8400"
        ),
    ] = None,
    config: Config = None,
    user: User = None,
) -> None:
    """Print a one-time link with which a user sets, or resets, their console password."""
    with open_operator(config or Path(POLICY_FILE), user) as caller:
        origin = url or caller.policy.console.url or "http://127.0.0.1:8400"
        print(welcome_link(origin, Accounts(caller.gate).invite(invited, caller)))
