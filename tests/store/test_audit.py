import shutil
from datetime import UTC, datetime

import pytest

import garim
from garim.gate.administration.filters import parse_filter
from garim.store import audit_search
from garim.store.audit_verify import verify
from garim.store.keys import new_key

PHONES = [{"match": "phone", "mode": "token", "kind": "phone"}]


def rows(gate, **filters):
    return list(audit_search.rows(gate.store.database, parse_filter(gate, filters)))


def run(gate, *statements):
    with gate.store.database.write() as transaction:
        for statement in statements:
            transaction.run(statement)


def test_one_read_is_one_row_with_identity_counts_modes_and_origins(gate):
    session = gate.session("mina", "c1", client="192.0.2.7", workflow="w", step="s", run="r")
    session.mask_table([{"phone": "010-2345-6789", "x": 1}] * 3, PHONES)
    [row] = [row.as_json() for row in rows(gate)]
    assert (
        row.items()
        >= {
            "path": "table",
            "action": "read",
            "user_id": "mina",
            "user_name": "mina",
            "client": "192.0.2.7",
            "conversation": "c1",
            "workflow": "w",
            "step": "s",
            "run": "r",
            "counts": {"phone": 3},
            "subject_count": 1,
        }.items()
    )
    assert [(c["name"], c["mode"], c["origin"]) for c in row["detail"]["columns"]] == [
        ("phone", "token", "call"),
        ("x", "full", "default"),
    ]


def test_the_audit_says_who_looked_at_a_customer_even_in_a_bulk_read(gate, session):
    session.mask("010-2345-0007")
    gate.session("joon").mask_table([{"phone": f"010-2345-{n:04}"} for n in range(500)], PHONES)
    gate.session("root").mask("010-9999-0007")
    session.release("[전화번호-1]", viewer="sora")
    found = [(r.event.actor.user_id, r.event.action) for r in rows(gate, customer="01023450007")]
    assert found == [("mina", "masked"), ("joon", "read"), ("sora", "restored")]
    assert not rows(gate, customer="010-2345-0500")


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        (["UPDATE audit SET user_id = 'joon' WHERE seq = 2"], "row 2 was edited"),
        (["UPDATE audit SET at = at + 1 WHERE seq = 4"], "row 4 was edited"),
        (["UPDATE audit SET counts = 'x' WHERE seq = 1"], "row 1 was edited"),
        (["UPDATE audit SET subjects = mac WHERE seq = 3"], "row 3 was edited"),
        (["DELETE FROM audit WHERE seq = 2"], "row 2 is missing"),
        (["DELETE FROM audit WHERE seq < 3"], "rows 1 to 2 are missing"),
        (["DELETE FROM audit WHERE seq > 2"], "the tail was cut"),
        (["DELETE FROM audit"], "the tail was cut"),
        (["DELETE FROM audit", "DELETE FROM audit_marks"], "mark"),
        (["DELETE FROM audit_tags WHERE seq = 2"], "index"),
    ],
)
def test_verify_finds_edits_gaps_and_a_cut_tail(gate, session, statements, problem):
    for _ in range(4):
        session.mask("010-2345-6789")
    assert verify(gate.store.audit).problems == ()
    run(gate, *statements)
    assert problem in verify(gate.store.audit).problems[0]


def test_later_rows_do_not_cover_a_cut(gate, session):
    for _ in range(3):
        session.mask("a")
    run(gate, "DELETE FROM audit WHERE seq = 3")
    session.mask("a")
    assert verify(gate.store.audit).problems == ("row 3 is missing",)


@pytest.mark.parametrize("key", ["", new_key()], ids=["key file", "key in the environment"])
def test_a_store_put_back_to_an_older_state_is_found_however_it_goes_on(
    open_gate, monkeypatch, key
):
    monkeypatch.setenv("GARIM_KEY", key)
    gate = open_gate()
    gate.session("mina").mask("a")
    with gate.store.database.read() as transaction:
        [(old,)] = transaction.run("SELECT mark FROM audit_marks WHERE name = 'head'")
    gate.session("mina").mask("b")
    run(gate, "DELETE FROM audit WHERE seq = 2", "DELETE FROM audit_tags WHERE seq = 2")
    run(gate, f"UPDATE audit_marks SET mark = '{old}' WHERE name = 'head'")
    gate = open_gate()
    for _ in range(3):
        assert "older copy" in verify(gate.store.audit).problems[0]
        gate.session("mina").mask("c")


def test_retention_removes_old_rows_and_the_rest_still_verifies(gate, session):
    session.mask("010-2345-6789")
    middle = datetime.now(UTC)
    session.mask("010-2345-6789")
    assert gate.store.audit.purge(middle) == 1
    verdict = verify(gate.store.audit)
    assert (verdict.rows, verdict.problems) == (1, ())


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.mask("clean"),
        lambda s: s.mask_table([{"phone": "010-2345-6789"}], PHONES),
        lambda s: s.mask_record({"grade": "A"}, ["grade"]),
        lambda s: s.release("[전화번호-1]"),
        lambda s: s.release("clean", viewer="joon"),
        lambda s: next(s.release_stream(["clean words. ", "[전화번호-1]"])),
    ],
)
def test_with_the_audit_unwritable_no_call_returns_data(gate, session, call):
    session.mask("010-2345-6789")
    run(gate, "ALTER TABLE audit RENAME TO elsewhere")
    with pytest.raises(garim.StoreError, match="audit") as refusal:
        call(session)
    assert "2345" not in f"{refusal.value} {refusal.value.__context__}"
    run(gate, "ALTER TABLE elsewhere RENAME TO audit")
    assert call(session)


@pytest.mark.parametrize("filters", [{"pth": "query"}, {"path": "qury"}, {"since": "yesterday"}])
def test_an_unknown_filter_is_an_error(gate, filters):
    with pytest.raises(garim.InputRefused):
        rows(gate, **filters)


@pytest.mark.parametrize("store_line", [""])
def test_a_store_that_was_deleted_whole_is_found(open_gate, tmp_path):
    with open_gate() as gate:
        gate.session("mina").mask("a")
    shutil.rmtree(tmp_path / ".garim")
    gate = open_gate()
    gate.session("mina").mask("b")
    assert "another store" in verify(gate.store.audit).problems[0]
