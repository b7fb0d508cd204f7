"""`garim vault`."""

import sys
from typing import Annotated

import typer

from garim.cli.options import Config, Conversation, User
from garim.cli.stores import open_store
from garim.errors import InputRefused
lazy from garim.formats.encoding import decoded
lazy from garim.gate import upkeep
lazy from garim.store import keys

app = typer.Typer(help="Rotate the key, take up a backup, delete values.", no_args_is_help=True)


@app.command()
def rotate(config: Config = None, user: User = None, conversation: Conversation = None) -> None:
    """Encrypt everything under a new key. Restart running servers afterwards."""
    with open_store(config, user) as caller:
        print(f"encrypted {upkeep.rotate(caller)} values under the newest key")


@app.command("new-key")
def new_key() -> None:
    """Print a new master key, for the GARIM_KEY environment variable."""
    print(keys.new_key())


@app.command()
def restored(
    skip: Annotated[
        int,
        typer.Option(
            min=0, max=10**8, help="More tokens of one kind than any user got since the backup."
        ),
    ] = 100_000,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Run after restoring a backup, so that no call is sent and no token is given out again."""
    with open_store(config, user) as caller:
        ended = " and ".join(f"{n} {what}" for what, n in upkeep.restored(caller, skip).items())
    print(f"ended {ended} that may have gone since the backup; skipped {skip:,} token numbers")


@app.command()
def purge(config: Config = None, user: User = None, conversation: Conversation = None) -> None:
    """Delete what is past its retention. A running server does this every hour."""
    with open_store(config, user) as caller:
        _print_counts(upkeep.purge(caller))


@app.command()
def erase(
    value: Annotated[
        str | None,
        typer.Argument(help="A customer's name, phone number or other value; - reads lines."),
    ] = None,
    owner: Annotated[
        str | None, typer.Option(help="Erase all that this user's conversations hold.")
    ] = None,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Erase a value from every vault, or one user's whole vault. Its tokens never restore again."""
    if (value is None) == (owner is None):
        raise typer.BadParameter("name either a VALUE or --owner USER")
    with open_store(config, user) as caller:
        if owner is not None:
            _print_counts(upkeep.erase_owner(caller, owner))
        else:
            values = filter(str.strip, _piped_lines() if value == "-" else [str(value)])
            _print_counts({"vault": upkeep.erase_value(caller, *values)})


def _piped_lines() -> list[str]:
    try:
        return decoded(sys.stdin.buffer.read()).removeprefix("\ufeff").splitlines()
    except UnicodeError:
        pass  # Raised outside, since this error holds the bytes.
    raise InputRefused("the list is not text, so nothing was erased; save it as UTF-8")


def _print_counts(counts: dict[str, int]) -> None:
    deleted = ", ".join(f"{count} from {name}" for name, count in counts.items() if count)
    print(f"deleted {deleted or 'nothing'}")
