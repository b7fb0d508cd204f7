import time
from datetime import UTC, datetime, timedelta

import pytest

from garim.gate.playbooks import Scheduler
from garim.store.runs import Runs
from tests.insurer import events
from tests.server.mcp.conftest import command

GROW = """
owner: mina
schedule: "* * * * *"
late_minutes: 10
steps: [{tool: crm__grow}]
"""
CONNECTOR = f"connectors: {{crm: {{command: {command('growing')}}}}}\n"
OPEN = "tools: {crm__grow: {approval: none}}"


@pytest.fixture
def down(tmp_path):
    """The connector cannot start while this file is there."""
    (file := tmp_path / "down.txt").touch()
    return file


def work(gate, minutes):
    scheduler, now = Scheduler(gate), datetime.now(UTC) + timedelta(minutes=minutes)
    return [scheduler.take_up(run) for run in scheduler.tick(now)]


def test_a_scheduled_run_waits_for_a_connector_that_is_down_and_then_calls_once(office, down):
    gate = office(GROW, CONNECTOR + OPEN)
    work(gate, -1)
    [run] = work(gate, 0)
    assert (run.state, run.unread, work(gate, 0)) == ("waiting", True, [])
    assert "could not be started" in run.problem
    down.unlink()
    [run] = work(gate, 1.1)
    assert (run.state, run.problem, run.down_since) == ("done", None, None)
    assert len(events(gate, path="tool_call")) == 1
    assert {each.state for each in Runs(gate.store).find()} == {"done", "missed"}


def test_a_scheduled_run_gives_up_after_late_minutes(office, down):
    gate = office(GROW, CONNECTOR + OPEN)
    work(gate, -1)
    [run] = work(gate, 0)
    Runs(gate.store).move(run, down_since=time.time() - 601)
    assert [run.state for run in work(gate, 1.1)] == ["failed"]


def test_a_run_started_by_hand_fails_at_once_but_keeps_an_approved_call(office, down):
    gate = office(GROW, CONNECTOR)
    mina = gate.of("mina")
    assert mina.run("p").state == "failed"
    down.unlink()
    run = mina.run("p")
    gate.session("mina").tools.approvals.approve(run.approvals[0])
    down.touch()
    gate.toolbox.connectors.close()
    assert (mina.resume(run.id).state, events(gate, path="tool_call")) == ("waiting", [])
    down.unlink()
    assert mina.resume(run.id).state == "done"
