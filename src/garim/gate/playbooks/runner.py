"""Taking a run from step to step, as its owner, until it ends or waits for an approval."""

import logging
import os
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from garim.errors import AccessDenied, GarimError, PolicyError, StoreError
from garim.gate.caller import Caller
from garim.gate.people import find_person
from garim.gate.playbooks.values import Values
from garim.policy.parse import parse_section
from garim.policy.playbooks import Playbook
from garim.policy.playbooks.steps import Step, TableStep
from garim.policy.rights import Identity
from garim.store.audit_rows import Event
from garim.store.runs import Runs
from garim.store.runs.rows import Result, Run, State
lazy from garim.gate.playbooks.steps import Steps, check_ready
lazy from garim.gate.tools import Approvals

if TYPE_CHECKING:
    from garim.gate.gate import Gate

log = logging.getLogger("garim")

HEARTBEAT_SECONDS = 20
RETRY_SECONDS = 60
"""How long a run rests before it tries a connector that was down."""


def new_run(
    name: str,
    playbook: Playbook,
    owner: str,
    state: State,
    due: datetime | None = None,
    **more: Any,
) -> Run:
    """A scheduled run counts as started when it was `due`, so that `{{ today }}` is that day."""
    now = datetime.now(UTC)
    return Run(
        secrets.token_hex(8),
        name,
        owner,
        state,
        due or now,
        now,
        title=playbook.title,
        steps=_outline(playbook.steps),
        **more,
    )


class Runner:
    """`login` is the owner, where they are the one who asks. Otherwise they are looked up."""

    def __init__(self, gate: Gate, login: str | Identity | None = None) -> None:
        self._gate = gate
        self._login = login
        self._runs = Runs(gate.store)

    def caller(self, run: Run, position: int) -> Caller:
        """Act as the run's owner, at one of its steps."""
        user = self._login or self._owner(run)
        if user is None:
            raise AccessDenied("the playbook's owner is no longer a user")
        return self._caller(run, position, user)

    def event(self, run: Run, position: int, state: State) -> Event:
        """Describe a run's change of state, even if its owner has gone."""
        user = self._login or self._owner(run) or Identity(run.owner, run.owner)
        detail = {"state": state, "trigger": run.trigger}
        return self._caller(run, position, user).event("playbook", "ran", detail=detail)

    def can_go_on(self, run: Run) -> bool:
        """Say whether a run is queued, has a connector to try again, or has a decision to act on.

        A Python tool exists only in the process that registered it, so only that one can.
        """
        if run.state != "waiting" or run.down_since:
            return run.state in ("queued", "waiting")
        try:
            approvals = Approvals(self.caller(run, 0))
            decided = map(approvals.get, set(run.approvals) - approvals.undecided())
            serves = self._gate.toolbox.serves
            return any(each.state != "approved" or serves(each.tool) for each in decided)
        except StoreError:
            raise
        except GarimError:
            return True  # The run is taken up, and fails with the cause.

    def take_up(self, run: Run) -> Run | None:
        """Go on with a queued or waiting run, unless someone else already has."""
        claimed = self._runs.move(run, state="running")
        return claimed and self.advance(claimed)

    def advance(self, run: Run) -> Run:
        """Take the steps that are left of a run that this process has claimed."""
        results = self._runs.results(run)
        with self._heartbeat(run):
            try:
                state, problem = self._steps(run, results)
            except GarimError as error:
                state, problem = "failed", str(error)
            except KeyboardInterrupt:
                self.settle(run, results, "failed", "it was interrupted")
                raise
            except Exception as error:
                # Its message could quote a value, so only its type is told.
                state, problem = "failed", f"an unexpected {type(error).__name__} stopped it"
                log.error("playbook %s, run %s: %s", run.playbook, run.id, problem)
        return self.settle(run, results, state, problem) or self._runs.get(run.id) or run

    def settle(
        self, run: Run, results: Sequence[Result], state: State, problem: str | None
    ) -> Run | None:
        """Record where the run stopped, and tell its owner."""
        done = sum(result.state == "done" for result in results)
        event = self.event(run, done - (state == "done"), state)
        held, down = (results[-1].held, results[-1].down) if state == "waiting" else ((), None)
        # Each approval and each new try wakes the run, and one notice is enough for them all.
        same_wait = {*held} <= {*run.approvals} and (run.down_since if down else held)
        return self._runs.move(
            run,
            event,
            state=state,
            problem=problem,
            approvals=held,
            down_since=(run.down_since or time.time()) if down else None,
            unread=run.unread or not same_wait,
        )

    def _steps(self, run: Run, results: list[Result]) -> tuple[State, str | None]:
        """Add to `results`. The playbook is read at each step, so an edit applies at once."""
        if not results:
            check_ready(self.caller(run, 0), self._playbook(run))
        while (position := sum(each.state == "done" for each in results)) < len(run.steps):
            playbook = self._playbook(run)
            step, today = playbook.steps[position], playbook.local(run.started_at).date()
            values = Values({each.id: each for each in results[:position]}, today)
            waiting = results[position] if position < len(results) else None
            down_for = time.time() - run.down_since if waiting and run.down_since else 0
            patient = run.trigger == "schedule" and down_for < playbook.late_minutes * 60
            result = Steps(self.caller(run, position), values).take(step, waiting, patient)
            stored = Result.of(result.to_bytes())  # As a resumed run would find it.
            results[position:] = [stored]
            if not self._runs.keep(run, position, stored):
                return "failed", None
            if stored.state != "done":
                return stored.state, _problem(stored)
            if isinstance(step, TableStep) and step.stop_if_empty and not stored.rows:
                break
        return "done", None

    def _playbook(self, run: Run) -> Playbook:
        policy = self._gate.policy
        if run.source is not None:
            return parse_section(Playbook, run.source, Path(run.playbook), os.environ, policy)
        playbook = policy.playbooks.get(run.playbook)
        if playbook is None or playbook.owner not in (None, run.owner):
            raise PolicyError("the playbook was removed or given to someone else during the run")
        if _outline(playbook.steps) != run.steps:
            raise PolicyError("the playbook's steps were changed during the run; start it again")
        return playbook

    def _owner(self, run: Run) -> str | Identity | None:
        known = run.owner in self._gate.policy.users
        return run.owner if known else find_person(self._gate, run.owner)

    def _caller(self, run: Run, position: int, user: str | Identity) -> Caller:
        step = run.steps[min(position, len(run.steps) - 1)][0]
        caller = Caller(self._gate, user, run.conversation, run.client, "playbook")
        return replace(caller, workflow=run.playbook, step=step, run=run.id)

    @contextmanager
    def _heartbeat(self, run: Run) -> Iterator[None]:
        stop = threading.Event()

        def beat() -> None:
            while not stop.wait(HEARTBEAT_SECONDS):
                with suppress(StoreError):  # The step meets the same failure, and reports it.
                    self._runs.touch(run)

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            stop.set()


def _outline(steps: Sequence[Step]) -> list[list[str]]:
    return [[step.id, step.kind] for step in steps]


def _problem(result: Result) -> str | None:
    if result.state == "waiting" or result.columns is None:
        return result.down or result.text
    causes = [row[-1] for row in result.rows if row[-2] == result.state]
    return f"{len(causes)} of {len(result.rows)} calls: {causes[0]}"
