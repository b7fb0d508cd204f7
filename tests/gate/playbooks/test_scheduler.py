from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

import garim
from garim.gate.playbooks import Scheduler
from garim.store.runs import Runs
from tests.insurer import events
from tests.servers import new_database

DAILY = """
owner: mina
schedule: 0 9 * * *
timezone: Asia/Seoul
steps:
  - {connection: crm, query: "select :day", arguments: {day: "{{ today }}"}}
"""
NINE = datetime(2030, 3, 4, 0, 0, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


def work(gate, now):
    scheduler = Scheduler(gate)
    return [scheduler.take_up(run) for run in scheduler.tick(now)]


def states(gate):
    return [run.state for run in Runs(gate.store).find()]


def test_a_playbook_runs_at_its_time_in_its_zone_and_not_again(office):
    gate = office(DAILY)
    assert work(gate, NINE - MINUTE) == work(gate, NINE - timedelta(seconds=0.3)) == []
    [run] = work(gate, NINE)
    assert (run.state, run.owner, run.trigger, run.unread) == ("done", "mina", "schedule", True)
    assert gate.of("mina").results(run.id)[0].rows == [("2030-03-04",)]
    assert work(gate, NINE + MINUTE) == []
    assert len(work(gate, NINE + timedelta(days=1))) == 1


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
def test_replicas_start_each_scheduled_run_once(office, store, request):
    more = ""
    if store == "postgresql":
        more = f"store: {new_database(request.getfixturevalue('postgresql_url'))}\n"
    gate = office(DAILY, more)
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        replicas = [gate, *(stack.enter_context(garim.Gate.open(gate.file)) for _ in range(3))]
        for day in range(3):
            for now in (NINE + timedelta(days=day) - MINUTE, NINE + timedelta(days=day)):
                ready = list(pool.map(lambda g, now=now: Scheduler(g).tick(now), replicas))
                taken = [(g, run) for g, runs in zip(replicas, ready, strict=True) for run in runs]
                list(pool.map(lambda pair: Scheduler(pair[0]).take_up(pair[1]), taken))
    assert states(gate) == ["done"] * 3
    assert len(events(gate, path="query")) == 3


def test_a_new_or_changed_schedule_does_not_reach_back(office):
    gate = office(DAILY)
    assert work(gate, NINE + MINUTE) == []
    gate.file.write_text(gate.file.read_text().replace("0 9 *", "5 9 *"))
    gate.reload()
    assert work(gate, NINE + 10 * MINUTE) == states(gate) == []


@pytest.mark.parametrize(("late", "state"), [(59, "done"), (61, "missed")])
def test_after_days_with_no_server_only_the_last_time_counts(office, late, state):
    gate = office(DAILY)
    work(gate, NINE - timedelta(days=3))
    work(gate, NINE + late * MINUTE)
    assert (states(gate), gate.of("mina").unread()) == ([state], 1)


def test_runs_of_one_playbook_do_not_pile_up(office):
    gate = office(DAILY)
    for days in (-0.5, 0, 1):
        Scheduler(gate).tick(NINE + timedelta(days=days))
    assert states(gate) == ["missed", "queued"]


def test_a_run_whose_process_died_fails_and_is_not_repeated(office):
    gate = office(DAILY.replace("schedule: 0 9 * * *", ""))
    Runs(gate.store).move(gate.of("mina").queue("p"), state="running")
    work(gate, datetime.now(UTC) + MINUTE)
    assert states(gate) == ["running"]
    work(gate, datetime.now(UTC) + 6 * MINUTE)
    assert (states(gate), events(gate, path="query")) == (["failed"], [])
