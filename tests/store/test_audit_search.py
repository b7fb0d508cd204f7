import itertools
import random
from collections import Counter

import pytest

from garim.store import audit_search, audit_subjects, audit_totals
from garim.store.audit_rows import INDEXED_SUBJECTS, Actor, Event, kinds_of, split_subjects
from garim.store.audit_search import Filter
from garim.store.audit_verify import verify

CUSTOMERS = [random.Random(number).randbytes(12) for number in range(3 * INDEXED_SUBJECTS)]


def write(gate, count, seed):
    draw = random.Random(seed)
    with gate.store.database.write(durable=False) as transaction:
        for _ in range(count):
            user = draw.choice(["a", "a", "ab", "가"])
            action = draw.choice(["read", "masked", "restored"])
            event = Event(
                Actor(user, user, "local", "cli", None, None, None, None),
                draw.choice(["query", "text", "answer"]),
                action,
                {kind: draw.randint(1, 9) for kind in draw.sample(["phone", "person", "ip"], 2)},
                {"masked": {"rrn": 1}} if action == "restored" and draw.random() < 0.3 else {},
                b"".join(draw.sample(CUSTOMERS, draw.choice([0, 20, INDEXED_SUBJECTS + 1]))),
            )
            gate.store.audit.append_within(transaction, event)


def fits(row, wanted):
    event = row.event
    return (
        (wanted.since is None or row.at >= wanted.since)
        and (wanted.until is None or row.at < wanted.until)
        and wanted.user in (None, event.actor.user_id)
        and wanted.path in (None, event.path)
        and wanted.action in (None, event.action)
        and wanted.kind in (None, *kinds_of(event))
        and (
            wanted.subjects is None or bool({*wanted.subjects} & {*split_subjects(event.subjects)})
        )
    )


@pytest.fixture
def database(gate, monkeypatch):
    """Indexed part of the way, as an audit in use is."""
    monkeypatch.setattr(audit_totals, "STRIDE", 7)
    write(gate, 90, 1)
    assert audit_subjects.catch_up(gate.store.database)
    write(gate, 40, 2)
    return gate.store.database


def test_every_combination_of_filters_gives_what_a_plain_scan_gives(database):
    everything = list(audit_search.rows(database, Filter()))
    assert len(everything) == 130
    assert audit_search.users(database) == ["a", "ab", "가"]
    values = {
        "since": everything[20].at,
        "until": everything[110].at,
        "user": "a",
        "path": "answer",
        "action": "restored",
        "kind": "rrn",
        "subjects": (CUSTOMERS[0], CUSTOMERS[1]),
    }
    for names in (c for n in (1, 2, 3, 7) for c in itertools.combinations(values, n)):
        wanted = Filter(**{name: values[name] for name in names})
        expected = [row for row in everything if fits(row, wanted)]
        assert list(audit_search.rows(database, wanted)) == expected
        first = audit_search.page(database, wanted, 9)
        rest = audit_search.page(database, wanted, 200, first[-1].seq) if first else []
        assert first + rest == expected[::-1]
        assert len(first) == min(9, len(expected))


@pytest.mark.parametrize("purged", [False, True])
def test_totals_are_the_sum_of_the_matching_rows(gate, database, purged):
    everything = list(audit_search.rows(database, Filter()))
    if purged:
        audit_totals.totals(database, Filter())
        write(gate, 60, 3)
        gate.store.audit.purge(list(audit_search.rows(database, Filter()))[150].at)
        everything = list(audit_search.rows(database, Filter()))
    times = [None, everything[3].at, everything[5].at, everything[-8].at]
    for since, until, user in itertools.product(times, times, [None, "a"]):
        wanted = Filter(since=since, until=until, user=user)
        expected = Counter()
        for event in (row.event for row in everything if fits(row, wanted)):
            expected.update({(event.path, event.action, k): n for k, n in event.counts.items()})
            expected.update({(event.path, "masked", k): 1 for k in event.detail.get("masked", ())})
        assert audit_totals.totals(database, wanted) == expected


def test_an_export_finds_a_customer_whom_an_edited_index_hides(database):
    wanted = Filter(subjects=(CUSTOMERS[0],))
    before = list(audit_search.rows(database, wanted))
    with database.write() as transaction:
        transaction.run("DELETE FROM audit_subjects WHERE reference = ?", (CUSTOMERS[0],))
    assert len(audit_search.page(database, wanted, 200)) < len(before)
    assert list(audit_search.rows(database, wanted)) == before


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM audit_subjects WHERE seq = (SELECT min(seq) FROM audit_subjects)",
        "INSERT INTO audit_subjects SELECT mac, 5 FROM audit WHERE seq = 1",
        "INSERT INTO audit_subjects SELECT substr(mac, 1, 0), 130 FROM audit WHERE seq = 1",
        "UPDATE audit_subjects SET seq = 1000 WHERE length(reference) = 0",
        "UPDATE audit_totals SET totals = '{}' WHERE seq = 126",
        "UPDATE audit_totals SET totals = replace(totals, 'phone', 'ip') WHERE user_id = 'a'",
        "UPDATE audit_totals SET totals = 'x'",
        "INSERT INTO audit_totals VALUES ('new', 1000, '{}')",
    ],
)
def test_an_edit_to_an_index_is_found_and_mended_by_emptying_it(gate, database, edit):
    audit_totals.catch_up(database)
    assert not verify(gate.store.audit).problems
    with database.write() as transaction:
        transaction.run(edit)
    [problem] = verify(gate.store.audit).problems
    with database.write() as transaction:
        transaction.run(f"DELETE FROM {problem.split()[0]}")
    for index in (audit_totals, audit_subjects):
        index.catch_up(database)
    assert not verify(gate.store.audit).problems


def test_the_indexes_stay_intact_as_rows_come_and_go(gate, database):
    for row in (30, 100, 170):
        audit_totals.catch_up(database)
        write(gate, 20, row)
        gate.store.audit.purge(audit_search.page(database, Filter(), 1, row)[0].at)
        assert not verify(gate.store.audit).problems
        for index in (audit_totals, audit_subjects):
            index.purge(gate.store)
            assert not verify(gate.store.audit).problems
            index.catch_up(database)
        assert not verify(gate.store.audit).problems


def test_the_indexes_go_with_the_rows(gate, database):
    audit_totals.catch_up(database)
    gate.store.audit.purge(audit_search.page(database, Filter(), 1)[0].at)
    for index in (audit_totals, audit_subjects):
        index.purge(gate.store)
    with database.read() as transaction:
        for table in ("audit_totals", "audit_subjects"):
            assert transaction.run(f"SELECT * FROM {table}") == []
