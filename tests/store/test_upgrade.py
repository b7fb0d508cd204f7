"""What an earlier release stored opens whole. Each folder in `written/` is one release's store,
with a key that protects nothing but its made-up values."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import garim
from garim.store.audit_verify import verify

WRITTEN = Path(__file__).with_name("written")


def test_a_store_written_by_the_first_release(tmp_path, monkeypatch):
    shutil.copytree(WRITTEN / "0.1.0", tmp_path, dirs_exist_ok=True)
    (tmp_path / ".garim").mkdir()
    with closing(sqlite3.connect(tmp_path / ".garim/store.db")) as store:
        store.executescript((tmp_path / "store.sql").read_text("utf-8"))
        [(written_at,)] = store.execute("SELECT max(at) / 1e6 FROM audit")
    monkeypatch.setattr(time, "time", lambda: written_at + 60)

    with garim.Gate.open(tmp_path / "garim.yaml") as gate:
        session = gate.session("mina", "c1")
        tokens = "[이름-1] [전화번호-1] [이메일-1] [증권번호-1]"
        values = "김하늘 010-2345-6789 minsu@example.com PL-12345678"
        assert session.release(tokens) == values
        assert session.mask(values).text == tokens
        hashed = session.mask_table([{"id": 7}], [{"match": "id", "mode": "hash"}])
        assert hashed.rows == [("h_iaibmkmkaihbakfhmmhicjoh",)]
        [held] = session.tools.approvals.list()
        assert session.tools.approvals.show(held.id).arguments == {"body": "010-2345-6789"}
        assert verify(gate.store.audit).problems == ()
