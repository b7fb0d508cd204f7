"""`garim user`: API keys."""

from typing import Annotated

import typer

from garim.cli.options import Config, open_session
from garim.errors import InputRefused

app = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@app.command()
def key(user: Annotated[str, typer.Argument(help="Whose key.")], config: Config = None) -> None:
    """Print a new API key for the proxy and the MCP gateway. It can never approve a call."""
    from garim.store import api_keys

    with open_session(config, user, None, needs_policy=True) as session:
        caller, id = session.caller, api_keys.new_key_id()
        event = caller.event("account", "changed", detail={"key_created": id})
        print(api_keys.create(caller.gate.store, id, user, event))


@app.command()
def keys(config: Config = None) -> None:
    """List the keys by id."""
    from garim.cli.options import open_gate
    from garim.store import api_keys

    with open_gate(config, needs_policy=True) as gate:
        for info in api_keys.listed(gate.store):
            print(f"{info.id}  {info.created:%Y-%m-%d %H:%M}  {info.owner}")


@app.command()
def revoke(id: Annotated[str, typer.Argument(help="The key's id.")], config: Config = None) -> None:
    """Revoke a key at once."""
    from garim.cli.options import open_operator
    from garim.store import api_keys

    with open_operator(config, None) as caller:
        event = caller.event("account", "changed", detail={"key_revoked": id})
        if not api_keys.revoke(caller.gate.store, id, event):
            raise InputRefused("no key has that id; see: garim user keys")
