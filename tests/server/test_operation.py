import asyncio
import json
import logging
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import aiohttp
import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from garim.gate import upkeep
from garim.server import operation
from garim.server.limits import values_in
from garim.server.logs import JsonFormatter
from garim.server.running import server_for
from garim.store import audit_search
from garim.store.audit_verify import verify
from tests.provider import HANG, recording
from tests.replicas import CHAT, Refused, chat, pieces_of, until
from tests.serving import key_for, serving


@pytest.fixture
def http():
    with httpx2.Client(verify=False, timeout=60) as client:
        yield client


def rename(gate, old, new):
    with gate.store.database.write() as transaction:
        transaction.run(f"ALTER TABLE {old} RENAME TO {new}")


def audited(gate, **filters):
    return list(audit_search.rows(gate.store.database, audit_search.Filter(**filters)))


def test_health_follows_the_audit_and_metrics_hold_counts_alone(gate, session, http):
    with serving(gate) as url:
        session.mask("010-2345-6789")
        key_for(gate, "mina")
        http.get(f"{url}/010-2345-6789")
        assert http.get(f"{url}/healthz").status_code == 200
        for table in ("audit", "audit_marks"):
            rename(gate, table, "gone")
            assert http.get(f"{url}/healthz").status_code == 503
            rename(gate, "gone", table)
        metrics = http.get(f"{url}/metrics").text
    assert 'garim_values_total{action="masked",kind="phone"} 1.0' in metrics
    assert 'garim_audit_rows_total{action="changed",path="account"} 1.0' in metrics
    assert "010-2345" not in metrics


def test_a_body_or_a_rate_past_its_limit_is_refused(open_gate, http):
    gate = open_gate("server: {max_body_mb: 1, requests_per_minute: 5}")
    headers = {"authorization": f"Bearer {key_for(gate, 'mina')}"}
    with serving(gate) as url:
        for body in (b" " * 1_100_000, iter([b" " * 550_000] * 2)):
            refusal = http.post(url + CHAT, content=body, headers=headers)
            assert refusal.status_code == 413
            assert "max_body_mb" in refusal.json()["error"]["message"]
        answers = [http.get(f"{url}/healthz") for _ in range(12)]
    assert next(a for a in answers if a.status_code == 429).headers["retry-after"]


@given(st.recursive(st.text('",[{\\a'), lambda inner: st.lists(inner, min_size=1)))
def test_values_are_counted_and_what_strings_hold_is_not(value):
    def count(node):
        return len(node) + sum(map(count, node)) if isinstance(node, list) else 0

    assert values_in(json.dumps(value).encode()) == count(value)


def test_bodies_that_add_up_past_the_limit_wait_their_turn(open_gate, http):
    with recording() as provider, ThreadPoolExecutor() as pool:
        models = f"models: {{m: {{base_url: '{provider.url}'}}}}"
        gate = open_gate(f"server: {{max_buffered_mb: 4}}\n{models}")
        http.headers["authorization"] = f"Bearer {key_for(gate, 'mina')}"
        wide = chat("hello", metadata=[[]] * 30_000)
        provider.say([HANG])
        with serving(gate) as url:
            first = pool.submit(http.post, url + CHAT, json=wide)
            until(lambda: provider.requests)
            refusal = http.post(url + CHAT, json=wide)
            assert http.post(url + CHAT, json=chat("small")).is_success
            provider.resume()
            assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
            assert first.result().is_success
            until(lambda: http.post(url + CHAT, json=wide).is_success)


def test_a_stalled_provider_is_given_up_on_and_holds_up_nobody_else(open_gate, http):
    with recording() as provider:
        gate = open_gate(f"models: {{m: {{base_url: '{provider.url}', timeout_seconds: 1}}}}")
        http.headers["authorization"] = f"Bearer {key_for(gate, 'mina')}"
        provider.say(["To [이메일-", HANG, "1]"])
        with serving(gate) as url:
            body = chat("a@example.com", stream=True)
            with http.stream("POST", url + CHAT, json=body) as stalled:
                until(lambda: http.post(url + CHAT, json=chat("hello")).is_success)
                with pytest.raises(Refused):
                    list(pieces_of(stalled.iter_lines()))
        assert provider.hung_up.wait(20)


def test_a_changed_policy_takes_effect_without_a_restart(gate, session):
    with serving(gate):
        gate.file.write_text(gate.file.read_text() + "language: en\n")
        deadline = time.monotonic() + 20
        while gate.policy.language != "en" and time.monotonic() < deadline:
            time.sleep(0.05)
    assert session.mask("010-2345-6789").text == "[PHONE-1]"


def test_a_running_server_deletes_what_has_expired(gate, session, monkeypatch):
    session.mask("010-2345-6789")
    monkeypatch.setattr(operation, "FIRST_PURGE_SECONDS", 0)

    def run(sql):
        with gate.store.database.write() as transaction:
            return transaction.run(sql)

    run("UPDATE vault SET used_on = used_on - 31")
    with serving(gate):
        until(lambda: not run("SELECT id FROM vault"))


def test_audit_rows_and_files_are_kept_as_long_as_the_policy_says(open_gate, monkeypatch):
    session = open_gate("retention: {vault_days: 10, audit_days: 400}").session("mina")
    old, recent = (session.files.report(f"{name}.docx", "text") for name in ("old", "recent"))
    for file, days in ((old, 11), (recent, 9)):
        os.utime(file, (0, time.time() - days * 86_400))

    def purged_after(days):
        later = datetime.now(UTC) + timedelta(days)
        monkeypatch.setattr(upkeep, "datetime", SimpleNamespace(now=lambda _: later))
        return upkeep.purge(session.caller)["audit"]

    assert (purged_after(399), old.exists(), recent.exists()) == (0, False, True)
    assert purged_after(401) and not audited(session.caller.gate, path="report")
    assert verify(session.caller.gate.store.audit).problems == ()


def test_a_request_is_logged_and_timed_by_its_routes_pattern(gate, http, caplog):
    with caplog.at_level(logging.INFO, "garim.requests"), serving(gate) as url:
        http.get(f"{url}/welcome/010-2345-6789?to=010-2345-6789")
        metrics = http.get(f"{url}/metrics").text
    line = next(JsonFormatter().format(r) for r in caplog.records if r.name == "garim.requests")
    assert json.loads(line).items() >= {"route": "/welcome/{secret}", "status": 404}.items()
    assert 'garim_request_seconds_count{route="/welcome/{secret}",status="404"} 1' in metrics
    assert "010-2345" not in line + metrics


def test_a_forwarded_address_is_not_believed_unless_the_proxy_is_trusted(gate):
    async def seen(scope, *_):
        clients.append(scope["client"][0])

    clients, headers = [], [(b"x-forwarded-for", b"192.0.2.7")]
    for trusted in (None, "192.0.2.1", "127.0.0.1"):
        config = server_for(gate, trusted).config
        config.app, config.interface = seen, "asgi3"
        config.load()
        scope = {"type": "http", "client": ("127.0.0.1", 1), "headers": headers}
        asyncio.run(config.loaded_app(scope, None, None))
    assert clients == ["127.0.0.1", "127.0.0.1", "192.0.2.7"]


def test_two_hundred_streams_at_once_each_get_their_own_value(open_gate):
    async def ask(client, url, n):
        body = {"model": "m", "stream": True}
        body["messages"] = [{"role": "user", "content": f"n{n}@example.com"}]
        async with client.post(url + CHAT, json=body) as response:
            lines = (await response.text()).splitlines()
        chunks = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
        return "".join(c["delta"].get("content") or "" for k in chunks for c in k["choices"])

    async def everyone(url, key):
        headers, connector = {"authorization": f"Bearer {key}"}, aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(headers=headers, connector=connector) as client:
            return await asyncio.gather(*(ask(client, url, n) for n in range(200)))

    async def once_all_are_open(*exchange):
        while len(provider.requests) < 200:
            await asyncio.sleep(0.01)
        return await stream(*exchange)

    with recording() as provider:
        stream, provider._stream = provider._stream, once_all_are_open
        gate = open_gate(f"models: {{m: {{base_url: '{provider.url}', timeout_seconds: 60}}}}")
        with serving(gate) as url:
            answers = asyncio.run(everyone(url, key_for(gate, "mina")))
    assert all(f"n{n}@example.com" in answer for n, answer in enumerate(answers))
    assert "@example.com" not in provider.everything
    assert len(audited(gate, path="model_reply", action="restored")) == 200
    assert verify(gate.store.audit).problems == ()


def test_a_warning_or_a_threads_crash_is_logged_without_its_text():
    program = (
        "import sys, threading, warnings; from garim.server.logs import log_as_json;"
        "log_as_json(False); warnings.warn(sys.argv[1]);"
        "threading.Thread(target=int, args=sys.argv[1:]).start()"
    )
    log = subprocess.run(
        [sys.executable, "-c", program, "a@example.com"], capture_output=True
    ).stderr
    assert [json.loads(line).get("error") for line in log.splitlines()] == [None, "ValueError"]
    assert b"example.com" not in log


def test_the_log_leaves_out_what_other_code_put_in_a_message_or_an_exception():
    try:
        int("010-2345-6789")
    except ValueError:
        failure = sys.exc_info()
    records = [
        logging.LogRecord("httpx", logging.ERROR, "a.py", 1, "to %s", ("010-2345-6789",), None),
        logging.LogRecord("uvicorn.error", logging.ERROR, "a.py", 1, "Exception", (), failure),
    ]
    lines = [JsonFormatter().format(record) for record in records]
    assert "2345" not in "".join(lines)
    assert json.loads(lines[1])["error"] == "ValueError"
