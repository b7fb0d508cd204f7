"""`garim run`."""

import getpass
import os
import time
from pathlib import Path
from typing import Annotated

import typer

from garim.cli.options import Config, Conversation, open_gate
from garim.errors import FileRefused, PolicyError
lazy from garim.gate.caller import Caller
lazy from garim.gate.files.staging import staging
lazy from garim.gate.gate import Gate, read_policy
lazy from garim.gate.playbooks import Playbooks
lazy from garim.gate.playbooks.runner import RETRY_SECONDS
lazy from garim.gate.playbooks.values import as_text
lazy from garim.policy.fields import did_you_mean
lazy from garim.policy.parse import parse_section
lazy from garim.policy.playbooks import Playbook
lazy from garim.store.runs import Runs
lazy from garim.store.runs.rows import OPEN, Result, Run

_POLL_SECONDS = 1


def run(
    playbook: Annotated[
        str | None, typer.Argument(help="A name under playbooks: in the policy, or a YAML file.")
    ] = None,
    resume: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Go on with a run that waited, or show one that ended."),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Stay until approvals are decided.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A folder for the reports, as the owner may see them."),
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="List the last runs.")] = False,
    config: Config = None,
    user: Annotated[
        str | None, typer.Option("--user", help="Who is acting.", show_default="the owner")
    ] = None,
    conversation: Conversation = None,
) -> None:
    """Run a playbook as its owner, and print its last result with tokens."""
    if conversation is not None:
        raise typer.BadParameter("each run has its own", param_hint="--conversation")
    if bool(resume) == bool(playbook or history):
        raise typer.BadParameter("give a playbook, --resume RUN or --history")
    with open_gate(config, needs_policy=True) as gate:
        runs = Runs(gate.store)
        if history:
            for each in runs.find(owner=user, playbook=playbook, limit=50):
                started = f"{each.started_at.astimezone():%Y-%m-%d %H:%M}"
                typer.echo("\t".join((each.id, started, each.state, each.owner, each.playbook)))
            return
        if playbook:
            name, source, owner = _found(gate, playbook)
        else:
            earlier = runs.get(resume or "")
            owner = earlier.owner if earlier else None
        playbooks = Playbooks(Caller(gate, user or owner or getpass.getuser(), None, via="cli"))
        current = playbooks.resume(resume) if resume else playbooks.run(name, source)
        _follow(gate, playbooks, current, wait, output)


def _found(gate: Gate, playbook: str) -> tuple[str, str | None, str | None]:
    """Return the playbook's name, its text if it is a file, and its owner."""
    known, file = gate.policy.playbooks, Path(playbook)
    if playbook in known:
        return playbook, None, known[playbook].owner
    if not file.exists():
        mend = did_you_mean(playbook, known) or f"; the policy has: {', '.join(known) or 'none'}"
        raise PolicyError(f"no such playbook or file{mend}")
    text = read_policy(file)
    return file.name, text, parse_section(Playbook, text, file, os.environ, gate.policy).owner


def _follow(gate: Gate, playbooks: Playbooks, run: Run, wait: bool, output: Path | None) -> None:
    told: set[str] = set()
    while True:
        for id in run.approvals:
            if id not in told:
                told.add(id)
                _tell(f"held for approval; a person approves it with: garim approvals approve {id}")
        if not wait or run.state not in OPEN:
            break
        time.sleep(RETRY_SECONDS if run.down_since else _POLL_SECONDS)
        gate.reload()
        run = playbooks.resume(run.id)
    results = playbooks.results(run.id)
    for result in results:
        _tell(f"{result.id} ({result.kind}): {_summary(result)}")
        if output and result.file:
            _tell(f"wrote {_written(output, *playbooks.release(run.id, result.id))}")
    if run.state == "done":
        typer.echo(as_text(results[-1]))
    elif run.state in OPEN:
        _tell(f"a running server goes on with it, or else: garim run --resume {run.id}")
    elif run.state == "failed" and all(each.state == "done" for each in results):
        _tell("{} ({}): failed".format(*run.steps[min(len(results), len(run.steps) - 1)]))
    _tell(f"run {run.id}: {run.state}{f': {run.problem}' if run.problem else ''}")
    if run.state not in OPEN:
        playbooks.mark_read(run.id)
    if run.state != "done":
        raise typer.Exit(1)


def _summary(result: Result) -> str:
    if result.state != "done":
        return result.state
    if result.columns is None:
        return result.file or "done"
    return f"{len(result.rows):,} row{'s' * (len(result.rows) != 1)}"


def _written(folder: Path, name: str, data: bytes) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with staging(folder / name) as staged:
            with staged.file(str) as out:
                out.write(data)
            return staged.publish()[0]
    except OSError as error:
        problem = error.strerror
    raise FileRefused(f"cannot write into {folder}: {problem}")


def _tell(line: str) -> None:
    typer.echo(line, err=True)
