"""The options that commands share."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from garim.errors import PolicyError
lazy from garim.gate.caller import DEFAULT_CONVERSATION, Caller
lazy from garim.gate.gate import POLICY_FILE, Gate
lazy from garim.gate.session import Session
lazy from garim.policy.rights import Identity

Config = Annotated[
    Path | None,
    typer.Option("--config", help="The policy file.", show_default="./garim.yaml"),
]
User = Annotated[
    str | None,
    typer.Option("--user", help="Who is acting.", show_default="the operating-system user"),
]
Conversation = Annotated[
    str | None,
    typer.Option(
        "--conversation",
        help="Tokens restore only in the conversation that issued them.",
        show_default="default",
    ),
]


def open_gate(config: Path | None, *, needs_policy: bool = False) -> Gate:
    """Open the gate. Without a policy file, a command that `needs_policy` is refused."""
    if needs_policy and config is None and not Path(POLICY_FILE).exists():
        raise PolicyError(f"there is no {POLICY_FILE} here; write one with: garim init")
    return Gate.open(config)


@contextmanager
def open_session(
    config: Path | None, user: str | None, conversation: str | None, *, needs_policy: bool = False
) -> Iterator[Session]:
    """Act as `user`. Whoever can read the key may act as anyone, so the option is trusted."""
    with open_gate(config, needs_policy=needs_policy) as gate:
        who = getpass.getuser() if user is None else user
        name = DEFAULT_CONVERSATION if conversation is None else conversation
        yield Session(Caller(gate, who, name, via="cli"))


@contextmanager
def open_operator(
    config: Path | None, user: str | None, conversation: str | None = None
) -> Iterator[Caller]:
    """Act where no right is needed, so the operating-system user need not be in the policy."""
    with open_gate(config) as gate:
        name = getpass.getuser()
        who = user or (name if name in gate.policy.users else Identity(name, name))
        yield Caller(gate, who, conversation, via="cli")
