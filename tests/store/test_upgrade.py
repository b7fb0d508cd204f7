"""What an earlier Garim stored opens whole. Each folder in `written/` is a store as that version
wrote it, with a key that protects nothing but its made-up values."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import garim
from garim.store import audit_search
from garim.store.audit_verify import verify

WRITTEN = Path(__file__).with_name("written")
HASHES = {"first-schema": "h_gggfffhfdmmdejibpddlfbcp", "0.1.0": "h_iaibmkmkaihbakfhmmhicjoh"}


@pytest.fixture
def opened(request, tmp_path, monkeypatch):
    shutil.copytree(WRITTEN / request.param, tmp_path, dirs_exist_ok=True)
    (tmp_path / ".garim").mkdir()
    with closing(sqlite3.connect(tmp_path / ".garim/store.db")) as store:
        store.executescript((tmp_path / "store.sql").read_text("utf-8"))
        [(written_at,)] = store.execute("SELECT max(at) / 1e6 FROM audit")
    monkeypatch.setattr(time, "time", lambda: written_at + 60)
    with garim.Gate.open(tmp_path / "garim.yaml") as gate:
        yield gate


@pytest.mark.parametrize(("opened", "hashed"), HASHES.items(), indirect=["opened"])
def test_tokens_and_hashes_keep_their_values(opened, hashed):
    session = opened.session("mina", "c1")
    tokens = "[이름-1] [전화번호-1] [이메일-1] [증권번호-1]"
    values = "김하늘 010-2345-6789 minsu@example.com PL-12345678"
    assert session.release(tokens) == values
    assert session.mask(values).text == tokens
    assert session.mask("010-9876-5432").text == "[전화번호-2]"
    assert session.mask_table([{"id": 7}], [{"match": "id", "mode": "hash"}]).rows == [(hashed,)]


@pytest.mark.parametrize("opened", HASHES, indirect=True)
def test_the_audit_verifies_and_is_searched(opened):
    assert verify(opened.store.audit).problems == ()
    wanted = audit_search.Filter(user="mina", kind="phone", action="masked")
    [row] = audit_search.rows(opened.store.database, wanted)
    assert row.event.counts["phone"] == 1


@pytest.mark.parametrize("opened", ["0.1.0"], indirect=True)
def test_a_held_call_is_still_held(opened):
    approvals = opened.session("mina", "c1").tools.approvals
    [held] = approvals.list()
    assert approvals.show(held.id).arguments == {"body": "010-2345-6789"}
