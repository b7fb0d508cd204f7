"""What survives a crash. `GARIM_KILLS=100` runs the long form."""

import itertools
import json
import multiprocessing
import os
import random
import resource
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing

import pytest

import garim
from garim.store import audit_search
from garim.store.audit_verify import verify
from tests.servers import new_database

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


def _with_mail(policy, sent):
    gate = garim.Gate.open(policy)

    @gate.tool
    def mail(body: str) -> str:
        """Appends to a file."""
        _note(sent, body)
        return "sent"

    return gate


def _note(file, line):
    with file.open("ab", buffering=0) as opened:
        opened.write(json.dumps(line).encode() + b"\n")


def _notes(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def _send_approved(session):
    for approval in session.tools.approvals.list(states=("approved",)):
        try:
            session.tools.resume(approval.id)
        except garim.ApprovalError:
            continue  # the other process got there first


def _work(policy, folder, worker, ready):
    session = _with_mail(policy, folder / "sent").session("mina", run=f"w{worker}")
    for n in itertools.count():
        email = f"w{worker}n{n}@example.com"
        token = session.mask_table(
            [{"e": email}], [{"match": "e", "mode": "token", "kind": "email"}]
        )
        _note(folder / "released", [worker, token.rows[0][0], session.release(token.rows[0][0])])
        try:
            session.tools.call("mail", {"body": token.rows[0][0]})
        except garim.ApprovalRequired as held:
            session.tools.approvals.approve(held.id)
        _send_approved(session)
        ready.send_bytes(b"")


def test_two_replicas_killed_under_load_lose_no_token_or_row_and_send_nothing_twice(gate, tmp_path):
    draw = random.Random(9)
    for round in range(int(os.environ.get("GARIM_KILLS", 3))):
        pipes = [FORK.Pipe(duplex=False) for _ in range(2)]
        pair = [
            FORK.Process(target=_work, args=(gate.file, tmp_path, 2 * round + n, pipes[n][1]))
            for n in range(2)
        ]
        for process in pair:
            process.start()
        started = [reader.poll(60) for reader, _ in pipes]
        for process in pair:
            time.sleep(draw.uniform(0, 0.05))
            process.kill()
            process.join()
        assert started == [True, True]
        assert [process.exitcode for process in pair] == [-signal.SIGKILL] * 2

    with _with_mail(gate.file, tmp_path / "sent") as after:
        _send_approved(after.session("mina"))
    released, sent = _notes(tmp_path / "released"), _notes(tmp_path / "sent")
    audited = audit_search.rows(gate.store.database, audit_search.Filter(path="answer"))
    rows = Counter(row.event.actor.run for row in audited)
    assert not Counter(f"w{worker}" for worker, _, _ in released) - rows
    tokens, values = (" ".join(row[column] for row in released) for column in (1, 2))
    assert gate.session("mina").release(tokens) == values
    assert all(value.startswith(f"w{worker}n") for worker, _, value in released)
    assert sent
    assert len(sent) == len(set(sent))
    assert verify(gate.store.audit).problems == ()


def _fill_disk(policy, report):
    session = garim.Gate.open(policy).session("mina")
    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, hard))
    done = []
    with pytest.raises(garim.StoreError):
        for n in range(10_000):
            done.append(session.mask(f"n{n}@example.com").text)
    resource.setrlimit(resource.RLIMIT_FSIZE, (hard, hard))
    report.send((done, session.release(" ".join(done))))


@pytest.mark.parametrize("store_line", [""])
def test_a_full_disk_closes_the_gate_and_it_opens_again_by_itself(gate):
    reader, writer = FORK.Pipe(duplex=False)
    process = FORK.Process(target=_fill_disk, args=(gate.file, writer))
    process.start()
    writer.close()
    done, released = reader.recv()
    process.join()
    assert done
    assert released.split() == [f"n{n}@example.com" for n in range(len(done))]
    verdict = verify(gate.store.audit)
    assert (verdict.rows, verdict.problems) == (len(done) + 1, ())


@pytest.mark.parametrize("store_line", [""])
def test_service_resumes_by_itself_after_the_database_crashes(open_gate, postgresql_url):
    gate = open_gate(f"store: {new_database(postgresql_url)}")
    session = gate.session("mina")
    session.mask("010-2345-6789")
    with gate.store.database.read() as transaction:
        [(backend,)] = transaction.run("SELECT pg_backend_pid()")
    os.kill(backend, signal.SIGKILL)  # PostgreSQL then drops every connection and recovers
    time.sleep(0.5)
    deadline = time.monotonic() + 60
    while True:
        try:
            assert session.release("[전화번호-1]") == "010-2345-6789"
            break
        except garim.StoreError:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert verify(gate.store.audit).problems == ()


def test_a_backup_taken_while_running_restores(gate, session, store_line, tmp_path, request):
    session.mask("010-2345-6789")
    if store_line:
        url = new_database(request.getfixturevalue("postgresql_url"))
        dump = subprocess.check_output(["pg_dump", "-Fc", gate.policy.store])
        subprocess.run(["pg_restore", "-d", url], input=dump, check=True)
    else:
        url = f"sqlite:///{tmp_path}/copy.db"
        with gate.store.database.read() as live, closing(sqlite3.connect(url[10:])) as copy:
            live.core.connection.backup(copy)
    session.mask("after the backup")
    restored = tmp_path / "restored.yaml"
    restored.write_text(gate.file.read_text().replace(store_line, "") + f"store: {url}")
    with garim.Gate.open(restored) as again:
        assert "older copy" in verify(again.store.audit).problems[0]
        again.store.audit.anchor.unlink()
        assert again.session("mina", "c1").release("[전화번호-1]") == "010-2345-6789"
        assert verify(again.store.audit).problems == ()
