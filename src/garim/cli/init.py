"""`garim init`."""

import getpass
import os
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from garim.errors import GarimError, PolicyError
lazy from garim.gate.queries.starter import Starter, starter_policy
lazy from garim.gate.queries.survey import survey
lazy from garim.policy.fields import with_variables
lazy from garim.sources.databases.pools import without_password
lazy from garim.store.keys import make_private_folder

_KEYS = ".garim-keys"
_DATABASE = re.compile(r"([\w-]+)=(.+)", re.S)


class Language(StrEnum):
    ko = "ko"
    en = "en"


def init(
    db: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=URL", help="A database to propose rules for. May be repeated."),
    ] = None,
    config: Annotated[Path, typer.Option(help="The policy file to write.")] = Path("garim.yaml"),
    user: Annotated[str | None, typer.Option(help="The first user; by default, you.")] = None,
    conversation: Annotated[str | None, typer.Option(hidden=True)] = None,
    language: Annotated[Language, typer.Option(help="The language of tokens.")] = Language.ko,
    show: Annotated[bool, typer.Option("--print", help="Print the policy; write nothing.")] = False,
) -> None:
    """Write a first policy, with a rule for each column of each database."""
    databases = _databases(db or [])
    if not show and os.path.lexists(config):
        raise PolicyError(
            f"{config} exists, and is left as it is; add --print to see the proposed rules"
        )
    starters, passwords = [], {}
    for name, given in databases.items():
        try:
            url, written, password = _location(given, config.absolute().parent)
            columns = survey(url)
        except GarimError as error:
            raise type(error)(f"{name}: {error}") from None
        file = f"{_KEYS}/{config.stem}.{name}.password" if password else None
        if file and password:
            passwords[config.parent / file] = password
        starters.append(Starter(name, written, file, columns))
    text = starter_policy(user or getpass.getuser(), starters, language)
    if show:
        typer.echo(text, nl=False)
        for path in passwords:
            typer.echo(f"Put the database's password in {path}.", err=True)
        return
    _write(config, text, passwords)
    typer.echo(f"Wrote {config}.", err=True)
    for starter in starters:
        proposals = [column.proposal for column in starter.columns]
        typer.echo(
            f"{starter.name}: {len({column.table for column in starter.columns})} tables, "
            f"{len(proposals)} columns, {sum(p.mode != 'pass' for p in proposals)} masked, "
            f"{sum(not p.sure for p in proposals)} marked CHECK. Read the rules, then try: "
            f'garim query {starter.name} "select ..."',
            err=True,
        )


def _databases(options: list[str]) -> dict[str, str]:
    matches = [found for option in options if (found := _DATABASE.fullmatch(option.strip()))]
    if len({found[1] for found in matches}) < len(options):
        # The option is not quoted, since it may hold a password.
        mend = "give each database a name of its own, as in --db crm=sqlite:///crm.db"
        raise typer.BadParameter(mend, param_hint="--db")
    return {found[1]: found[2] for found in matches}


def _location(given: str, folder: Path) -> tuple[str, str, str | None]:
    """The URL to connect to, the URL to write in a policy in `folder`, and a password taken out."""
    try:
        url = with_variables(given, os.environ)
    except ValueError as unset:
        raise PolicyError(str(unset)) from None
    if file := re.fullmatch(r"sqlite[\w+]*:///(.+)|((?!.*://).+)", url):
        path = Path(file[1] or file[2]).expanduser()
        if url == given or file[2]:
            near = path if path.is_absolute() else Path(os.path.relpath(path, folder))
            given = f"sqlite:///{near.as_posix()}"
        return f"sqlite:///{path}", given, None
    if url != given:
        return url, given, None
    return url, *without_password(url)


def _write(config: Path, text: str, passwords: dict[Path, str]) -> None:
    try:
        config.parent.mkdir(parents=True, exist_ok=True)
        for path, password in passwords.items():
            make_private_folder(path.parent)
            path.touch(0o600)
            path.write_text(password, "utf-8")
        with config.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise PolicyError(f"{error.filename} cannot be written: {error.strerror}") from None
