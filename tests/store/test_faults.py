"""What a library's own process survives. A server's faults are in tests/server/test_faults.py."""

import multiprocessing
import os
import resource
import signal
import time

import pytest

import garim
from garim.store import postgresql
from garim.store.audit_verify import verify
from tests.servers import new_database

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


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


@pytest.mark.parametrize("store_line", [""])
def test_a_replica_that_freezes_holds_up_the_others_only_for_a_while(
    open_gate, postgresql_url, monkeypatch
):
    hurried = {mode: sql.replace("s'", "0ms'") for mode, sql in postgresql._BEGIN.items()}
    gate = open_gate(f"store: {new_database(postgresql_url)}")
    session = gate.session("mina")
    frozen = gate.store.database.write()
    with monkeypatch.context() as patch:
        patch.setattr(postgresql, "_BEGIN", hurried)  # a hundredth of the real times
        frozen.__enter__().lock("audit")
    assert session.mask("010-2345-6789").text == "[전화번호-1]"
    with pytest.raises(garim.StoreError):
        frozen.__exit__(None, None, None)
    assert verify(gate.store.audit).problems == ()
