"""What real `garim serve` processes survive. `GARIM_KILLS=100` runs the long form."""

import itertools
import json
import os
import random
import resource
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest

from garim.store.audit_verify import verify
from tests.provider import HANG
from tests.replicas import CHAT, SECONDS, Refused, chat, until
from tests.servers import or_skip, postgresql_server

KILLS = int(os.environ.get("GARIM_KILLS", 3))
MB = 2**20


class Watched(list):
    """Tells of each arrival before the far end answers."""

    def __init__(self, tell):
        self._tell = tell

    def append(self, arrival):
        super().append(arrival)
        self._tell(arrival)


class Load:
    """Agents that each stream a chat, then mail its token with approval, and retry elsewhere.

    Job 7 is its own conversation, `7`, about a new address and one of five that recur.
    """

    def __init__(self, site, replicas):
        self.site, self.replicas = site, replicas
        self.read, self.finished = {}, Counter()
        self.stopping = threading.Event()
        self._jobs, self._aim = itertools.count(), {}
        site.connector.received = Watched(lambda call: self._at("connector", call["body"]))
        site.provider.requests = Watched(
            lambda request: self._at("provider", request.json["messages"][-1]["content"])
        )

    @staticmethod
    def text(job):
        return f"{job} n{job}@example.com again{job % 5}@example.com"

    def run(self):
        while not self.stopping.is_set():
            job = next(self._jobs)
            with suppress(httpx2.TransportError):
                self._do(job)
                self.finished[job % 2] += 1
                continue
            time.sleep(0.3)

    def kill_at(self, moment, victim):
        """Kill the replica when one of its jobs is next at that place, while it waits there."""
        self._aim[moment, victim] = killed = threading.Event()
        assert killed.wait(SECONDS)

    def _at(self, moment, text):
        victim = int(text.split()[0]) % 2
        if killed := self._aim.pop((moment, victim), None):
            self.replicas[victim].process.kill()
            killed.set()

    def _do(self, job):
        own, other, name = self.replicas[job % 2], self.replicas[1 - job % 2], str(job)
        with own.stream(self.text(job), name) as pieces:
            for piece in pieces:
                self.read[job] = self.read.get(job, "") + piece
                if "@" in piece:
                    self._at("reader", name)
        assert self.read[job] == self.text(job)
        masked = self.site.gate.session("mina", name).mask(self.text(job)).text
        self.site.approve(own.mail(masked, name))
        try:
            assert own.mail(masked, name) is None
        finally:
            with suppress(Refused):  # "it may have gone"
                other.mail(masked, name)


def test_replicas_killed_under_load_change_no_token_lose_no_row_and_send_nothing_twice(
    deploy, store_line
):
    site, draw = deploy(store_line), random.Random(9)
    load = Load(site, site.serve(site.gate.file, site.gate.file))
    moments = itertools.cycle(["connector", "reader", "provider", None, None, None])
    with ThreadPoolExecutor() as pool:
        agents = [pool.submit(load.run) for _ in range(4)]
        try:
            for moment in itertools.islice(moments, KILLS):
                victim = draw.randrange(2)
                replica = load.replicas[victim]
                if moment:
                    load.kill_at(moment, victim)
                else:
                    time.sleep(draw.uniform(0, 0.2))
                assert replica.stop(signal.SIGKILL) == -signal.SIGKILL
                replica.start()
                load.finished[victim] = 0
                until(lambda n=victim: load.finished[n] or any(a.done() for a in agents))
        finally:
            load.stopping.set()
            for agent in agents:
                agent.result()

    rows = Counter((e.actor.conversation, e.path, e.action) for e in site.audited)
    assert "@" not in "".join(site.asked)
    meanings = {}
    for masked in site.asked:
        job, *tokens = masked.split()
        assert rows[job, "model_request", "masked"] == 1
        assert site.gate.session("mina", job).release(masked) == load.text(int(job))
        for token, value in zip(tokens, load.text(int(job)).split()[1:], strict=True):
            assert meanings.setdefault(token, value) == value
    assert len(set(meanings.values())) == len(meanings)
    for job, read in load.read.items():
        assert load.text(job).startswith(read)
        assert "@" not in read or rows[str(job), "model_reply", "restored"]
    assert len(set(site.mailed)) == len(site.mailed) >= KILLS
    for body in site.mailed:
        job = body.split()[0]
        assert (body, rows[job, "tool_call", "restored"]) == (load.text(int(job)), 1)
    verdict = verify(site.gate.store.audit)
    assert verdict.problems == ()
    print(f"{KILLS} kills: {len(site.asked)} chats, {len(site.mailed)} mails, {verdict.rows} rows")


def assert_closed_then_open(site, replica, break_it, mend_it):
    """While it is broken, nothing moves, not even the rest of a stream. Then everything does."""
    assert replica.ask("a@example.com") == "a@example.com"
    site.approve(replica.mail("[이메일-1]"))
    site.provider.say(["Write to ", HANG, "[이메일-2] today"])
    with replica.stream("b@example.com") as pieces:
        read = next(filter(None, pieces))
        break_it()
        site.provider.resume()
        with pytest.raises(Refused, match="store"):
            for piece in pieces:
                read += piece
    assert "@" not in read
    with pytest.raises(Refused, match=r"503.*store"):
        replica.ask("c@example.com")
    with pytest.raises(Refused, match="store"):
        replica.mail("[이메일-1]")
    assert not replica.is_healthy()
    assert (len(site.asked), site.mailed) == (2, [])

    mend_it()
    until(replica.is_healthy)
    assert replica.ask("b@example.com c@example.com") == "b@example.com c@example.com"
    assert site.asked[-1] == "[이메일-2] [이메일-3]"
    assert (replica.mail("[이메일-1]"), site.mailed) == (None, ["a@example.com"])
    assert verify(site.gate.store.audit).problems == ()
    assert "@example.com" not in "".join(replica.log)
    assert json.loads(next(line for line in replica.log if "unhealthy" in line))["level"] == "error"


def test_a_full_disk_stops_everything_and_service_resumes_by_itself(deploy):
    site = deploy()
    [replica] = site.serve(site.gate.file)

    def allow(size):
        resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    assert_closed_then_open(site, replica, lambda: allow(0), lambda: allow(resource.RLIM_INFINITY))


def test_a_database_restart_stops_everything_and_service_resumes_by_itself(deploy):
    with (database := or_skip(postgresql_server)) as url:
        site = deploy(f"store: {url}")
        [replica] = site.serve(site.gate.file)
        assert_closed_then_open(site, replica, lambda: database.stop(signal.SIGINT), database.start)


def test_a_signal_lets_a_stream_finish_and_takes_no_new_request(deploy):
    site = deploy()
    [replica] = site.serve(site.gate.file)
    site.provider.say(["Write to ", HANG, "[이메일-1] today"])

    def is_closed():
        with suppress(httpx2.TransportError):
            return not replica.is_healthy()
        return True

    with replica.stream("a@example.com") as pieces:
        first = next(filter(None, pieces))
        replica.process.terminate()
        until(is_closed)
        site.provider.resume()
        assert first + "".join(pieces) == "Write to a@example.com today"
    assert replica.process.wait(SECONDS) == 0
    assert [(e.path, e.action) for e in site.audited].count(("model_reply", "restored")) == 1
    assert "error" not in "".join(replica.log)


def test_what_is_too_large_wide_deep_or_frequent_is_refused_under_a_cap_on_memory(deploy):
    site = deploy("server: {requests_per_minute: 150}")
    [replica] = site.serve(site.gate.file)
    replica.ask("a@example.com")
    replica.mail("[이메일-1]")
    cap = replica.memory("VmData") + 256 * MB
    resource.prlimit(replica.process.pid, resource.RLIMIT_DATA, (cap, cap))

    def post(path, body):
        headers = {"accept": "application/json", "content-type": "application/json"}
        return replica.http.post(replica.url + path, content=body, headers=headers)

    call = {"name": "mail__send", "arguments": {"body": "NESTED"}}
    requests = {
        CHAT: chat("hello", metadata="NESTED"),
        "/mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
    }
    for path, request in requests.items():
        for body in (bytes(65 * MB), itertools.repeat(bytes(MB), 4096)):
            refusal = post(path, body)
            assert (refusal.status_code, "max_body_mb" in refusal.text) == (413, True)
        wide = json.dumps(request).replace('"NESTED"', f"[{'{},' * 10_000_000}0]")
        assert "JSON values" in post(path, wide).text
        for depth in (500, 900_000):
            refusal = post(path, json.dumps(request).replace('"NESTED"', "[" * depth + "]" * depth))
            assert refusal.status_code == 400
    assert replica.ask("a@example.com") == "a@example.com"
    assert (len(site.asked), site.mailed) == (2, [])

    answers = (post("/v1/none", b"") for _ in range(301))
    refusal = next(answer for answer in answers if answer.status_code == 429)
    assert "requests_per_minute" in refusal.text and int(refusal.headers["retry-after"]) <= 60
    assert "error" not in "".join(replica.log)
