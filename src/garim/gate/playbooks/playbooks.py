"""What one caller can do with playbooks. A run's results are its owner's alone."""

import io
import os
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from garim.errors import AccessDenied, FileRefused, PolicyError
from garim.gate.caller import Caller
from garim.gate.exit import Exit
from garim.gate.playbooks.runner import Runner, new_run
from garim.policy.fields import did_you_mean
from garim.policy.parse import parse_section
from garim.policy.playbooks import Playbook
from garim.policy.rights import is_admin
from garim.store.runs import Runs
from garim.store.runs.rows import Result, Run, State
lazy from garim.formats.writing.blocks import Table
lazy from garim.formats.writing.sheets import write_xlsx
lazy from garim.gate.files import rewrite_file


class Playbooks:
    """An administrator sees every playbook and how its runs went, and none of their results."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._user = caller.identity.id
        self._admin = is_admin(caller.policy, caller.identity)
        self._runs = Runs(caller.gate.store)
        self._runner = Runner(caller.gate, caller.user)

    def visible(self) -> dict[str, Playbook]:
        playbooks = self._caller.policy.playbooks.items()
        return {name: each for name, each in playbooks if self._admin or self.may_start(each)}

    def may_start(self, playbook: Playbook) -> bool:
        return playbook.owner in (None, self._user)

    def run(self, name: str, source: str | None = None) -> Run:
        """Run the policy's playbook, or the one in `source`, until it ends or waits."""
        return self._runner.advance(self._add(name, source, "running"))

    def queue(self, name: str) -> Run:
        """Leave a run for a server to take up."""
        return self._add(name, None, "queued")

    def resume(self, id: str) -> Run:
        """Go on with a run if it can, and return it as it then stands."""
        run = self._own(id)
        if self._runner.can_go_on(run):
            return self._runner.take_up(run) or self._own(id)
        return run

    def get(self, id: str) -> Run | None:
        run = self._runs.get(id)
        return self._shown(run) if run and (self._admin or run.owner == self._user) else None

    def history(
        self, playbook: str | None = None, before: datetime | None = None, limit: int = 50
    ) -> list[Run]:
        owner = None if self._admin else self._user
        found = self._runs.find(owner=owner, playbook=playbook, before=before, limit=limit)
        return list(map(self._shown, found))

    def results(self, id: str) -> list[Result]:
        """Return what each step gave, with tokens."""
        return self._runs.results(self._own(id))

    def release(self, id: str, step: str) -> tuple[str, bytes]:
        """Return a step's result as a named file, with the values that the owner may see."""
        run = self._own(id)
        results = self._runs.results(run)
        position = next((i for i, each in enumerate(results) if each.id == step), None)
        if position is None:
            raise FileRefused("that step has no result")
        caller = self._runner.caller(run, position)
        caller = replace(caller, client=self._caller.client, via=self._caller.via)
        exit = Exit(caller, "file")
        name, data, _ = rewrite_file(exit, *_as_file(results[position], caller.folder))
        exit.commit()
        return name, data

    def notifications(self, limit: int = 100) -> list[Run]:
        return self._runs.news(self._user, limit)

    def unread(self) -> int:
        return self._runs.unread(self._user)

    def mark_read(self, id: str | None = None) -> None:
        self._runs.mark_read(self._user, id)

    def _add(self, name: str, source: str | None, state: State) -> Run:
        caller = self._caller
        if source is not None:
            playbook = parse_section(Playbook, source, Path(name), os.environ, caller.policy)
        elif name in (visible := self.visible()):
            playbook = visible[name]
        else:
            mend = did_you_mean(name, visible) or f"; this user has: {', '.join(visible) or 'none'}"
            raise PolicyError(f"no such playbook{mend}")
        if not self.may_start(playbook):
            raise AccessDenied(f"the playbook is {playbook.owner}'s, and only they can start it")
        run = new_run(
            name,
            playbook,
            self._user,
            state,
            trigger=caller.via,
            client=caller.client,
            source=source,
        )
        self._runs.add(run, self._runner.event(run, 0, state))
        return run

    def _own(self, id: str) -> Run:
        run = self._runs.get(id)
        if run is None or run.owner != self._user:
            raise AccessDenied("no such run, or it is someone else's")
        return run

    def _shown(self, run: Run) -> Run:
        """A problem may quote a tool's answer or an approver's reason, which are the owner's."""
        hidden = replace(run, problem=None, source=None, approvals=(), unread=False)
        return run if run.owner == self._user else hidden


def _as_file(result: Result, folder: Path) -> tuple[str, bytes]:
    if result.file:
        try:
            return result.file, (folder / result.file).read_bytes()
        except OSError:
            raise FileRefused(
                "the report has expired, or is on a server that does not share data_folder"
            ) from None
    if result.columns is None:
        return f"{result.id}.txt", (result.text or "").encode()
    written = io.BytesIO()
    write_xlsx([Table(result.columns, result.rows)], written, None)
    return f"{result.id}.xlsx", written.getvalue()
