"""Starting runs on time and going on with them. Any number of replicas may do so at once."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from garim.gate.playbooks.runner import HEARTBEAT_SECONDS, RETRY_SECONDS, Runner, new_run
from garim.policy.playbooks import Playbook
from garim.store.runs import Runs
from garim.store.runs.rows import OPEN, Run, State

if TYPE_CHECKING:
    from garim.gate.gate import Gate

SILENCE = timedelta(seconds=15 * HEARTBEAT_SECONDS)
"""A run that has shown no sign of life for this long has lost its process."""


class Scheduler:
    """The store decides who starts a run, so no replica is a leader."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._runs = Runs(gate.store)
        self._runner = Runner(gate)

    def tick(self, now: datetime) -> list[Run]:
        """Queue what is due, and return the runs that can be taken up, oldest first."""
        for name, playbook, due in self._due(now):
            self._queue(name, playbook, due, now)
        for run in self._runs.find(states=["running"]):
            if now - run.changed_at > SILENCE:
                # It is not run again, since a tool may already have been called.
                problem = "its process stopped; see the audit for what it had done"
                self._runner.settle(run, self._runs.results(run), "failed", problem)
        found = reversed(self._runs.find(states=["queued", "waiting"]))
        rested = now - timedelta(seconds=RETRY_SECONDS)
        awake = (run for run in found if not run.down_since or run.changed_at <= rested)
        return list(filter(self._runner.can_go_on, awake))

    def take_up(self, run: Run) -> Run | None:
        """Go on with a run, unless another replica has."""
        return self._runner.take_up(run)

    def _due(self, now: datetime) -> Iterator[tuple[str, Playbook, datetime]]:
        """Of several times that passed while no server ran, only the last is due."""
        playbooks = self._gate.policy.playbooks
        wanted = {name: f"{p.schedule} {p.timezone}" for name, p in playbooks.items() if p.schedule}
        for name, through in self._runs.scheduled(wanted, now).items():
            past = playbooks[name].times(now + timedelta(seconds=1), back=True)
            due = next((each for each in past if each <= now), None)
            if due and due > through:
                yield name, playbooks[name], due

    def _queue(self, name: str, playbook: Playbook, due: datetime, now: datetime) -> None:
        problem = None
        if now - due > timedelta(minutes=playbook.late_minutes):
            problem = f"no server was running at {playbook.local(due):%Y-%m-%d %H:%M}"
        elif any(
            run.state != "waiting" or run.down_since
            for run in self._runs.find(playbook=name, states=OPEN)
        ):
            problem = "the run before it had not ended"
        state: State = "missed" if problem else "queued"
        owner = playbook.owner or ""
        run = new_run(name, playbook, owner, state, due=due, problem=problem, unread=bool(problem))
        self._runs.add(run, self._runner.event(run, 0, state), due)
