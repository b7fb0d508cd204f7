import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import garim
from garim.gate import upkeep
from garim.store import keys, vault
from garim.store.audit_verify import verify
from garim.store.schema import metadata
from garim.store.store import store_modules

PHONES = [{"match": "phone", "mode": "token", "kind": "phone"}]


def token_of(session, phone):
    return session.mask_table([{"phone": phone}], PHONES).rows[0][0]


def days_later(monkeypatch, days):
    day = vault.today() + days
    monkeypatch.setattr(vault, "today", lambda: day)


def test_one_value_has_one_token_and_the_first_spelling_until_a_database_gives_one(session):
    assert session.mask("01023456789, 010 2345 6789").text == "[전화번호-1], [전화번호-1]"
    assert session.release("[전화번호-1]") == "01023456789"
    assert token_of(session, "010-2345-6789") == token_of(session, "+82 10 2345 6789")
    session.mask("010.2345.6789")
    assert session.release("[전화번호-1]") == "010-2345-6789"


def test_a_token_restores_only_where_it_was_issued(gate, session):
    session.mask("010-2345-6789")
    other = gate.session("mina", "c2")
    assert other.release("[전화번호-1]") == "[전화번호-1]"
    assert gate.session("sora", "c1").release("[전화번호-1]") == "[전화번호-1]"
    assert other.mask("010-1111-2222 010-2345-6789").text == "[전화번호-2] [전화번호-1]"
    assert other.release("[전화번호-1]") == "010-2345-6789"
    assert session.release("[전화번호-2]") == "[전화번호-2]"
    assert gate.session("sora").mask("010-1111-2222").text == "[전화번호-1]"


def test_another_process_sees_what_was_issued(open_gate):
    one, two = (open_gate().session("mina") for _ in range(2))
    assert two.release("[전화번호-1]") == "[전화번호-1]"
    one.mask("010-2345-6789")
    assert two.release("[전화번호-1]") == "010-2345-6789"


def test_a_value_expires_thirty_days_after_its_last_use(session, monkeypatch):
    session.mask("010-2345-6789 010-1111-2222")
    days_later(monkeypatch, 20)
    session.release("[전화번호-1]")
    days_later(monkeypatch, 20)
    assert session.release("[전화번호-1] [전화번호-2]") == "010-2345-6789 [전화번호-2]"
    assert upkeep.purge(session.caller)["vault"] == 1
    assert session.mask("010-1111-2222").text == "[전화번호-3]"


def test_erasing_a_value_reaches_every_vault_and_frees_no_number(gate, session):
    sora = gate.session("sora")
    for holder in (session, sora):
        holder.mask("010-2345-6789 010-1111-2222")
    assert upkeep.erase_value(session.caller, "01023456789") == 2
    assert sora.release("[전화번호-1] [전화번호-2]") == "[전화번호-1] 010-1111-2222"
    (sora.caller.folder / "report.csv").write_text("x")
    assert upkeep.erase_owner(session.caller, "sora")["vault"] == 1
    assert not list(sora.caller.folder.iterdir())
    assert sora.mask("010-1111-2222").text == "[전화번호-3]"
    assert session.release("[전화번호-2]") == "010-1111-2222"


def test_nothing_of_a_conversation_outlasts_its_values(open_gate, monkeypatch):
    gate = open_gate("connections: {crm: {url: 'sqlite:///crm.db'}}")

    def owners(table):
        with gate.store.database.read() as transaction:
            return {row[0] for row in transaction.run(f"SELECT owner FROM {table}")}

    for day, user in enumerate(("mina", "joon", "sora")):
        gate.session(user, "c").mask("premium 010-2345-6789")
        days_later(monkeypatch, 0 if day else 31)
    upkeep.purge(gate.session("root").caller)
    assert owners("issued") == {"joon", "sora"}
    upkeep.erase_owner(gate.session("root").caller, "joon")
    assert owners("issued") == {"sora"} and "joon" not in owners("shown_names")
    assert gate.session("sora", "c").release("[전화번호-1]") == "010-2345-6789"


def test_a_value_erased_by_another_process_gets_a_new_token_that_restores(open_gate):
    one, two = (open_gate().session("mina") for _ in range(2))
    assert token_of(one, "010-2345-6789") == token_of(one, "010-2345-6789") == "[전화번호-1]"
    upkeep.erase_value(two.caller, "010-2345-6789")
    assert token_of(one, "010-2345-6789") == "[전화번호-2]"
    assert one.release("[전화번호-1] [전화번호-2]") == "[전화번호-1] 010-2345-6789"


def test_a_ciphertext_opens_only_for_its_owner_and_token(gate, session):
    session.mask("010-2345-6789 010-1111-2222")
    with gate.store.database.write() as transaction:
        transaction.run("UPDATE vault SET value = (SELECT value FROM vault ORDER BY id LIMIT 1)")
    with pytest.raises(garim.StoreError, match="altered"):
        session.release("[전화번호-2]")


def test_after_rotation_the_old_key_can_go_and_nothing_else_changes(open_gate):
    session = open_gate().session("mina")
    hashed = [{"match": "id", "mode": "hash"}]
    before = session.mask("010-2345-6789"), session.mask_table([{"id": 7}], hashed)
    assert upkeep.rotate(session.caller) == 3
    key_file = session.caller.policy.key_file
    key_file.write_text(key_file.read_text().split()[0])
    gate = open_gate()
    session = gate.session("mina")
    assert (session.mask("01023456789"), session.mask_table([{"id": 7}], hashed)) == before
    assert session.release("[전화번호-1]") == "010-2345-6789"
    assert not verify(gate.store.audit).problems


def test_keys_can_come_from_the_environment_and_rotate_there(open_gate, monkeypatch):
    old, new = keys.new_key(), keys.new_key()
    monkeypatch.setenv("GARIM_KEY", old)
    open_gate().session("mina").mask("010-2345-6789")
    monkeypatch.setenv("GARIM_KEY", new)
    with pytest.raises(garim.StoreError, match="does not hold"):
        open_gate()
    monkeypatch.setenv("GARIM_KEY", f"{new},{old}")
    upkeep.rotate(open_gate().session("mina").caller)
    monkeypatch.setenv("GARIM_KEY", new)
    assert open_gate().session("mina").release("[전화번호-1]") == "010-2345-6789"
    assert not open_gate().policy.key_file.exists()


def test_a_lost_key_is_reported_and_never_replaced(open_gate):
    key_file = open_gate().policy.key_file
    assert key_file.stat().st_mode & 0o077 == 0
    key_file.unlink()
    with pytest.raises(garim.StoreError, match="missing"):
        open_gate()
    assert not key_file.exists()


def _issue_in_threads(policy, offset):
    with garim.Gate.open(policy) as gate, ThreadPoolExecutor(3) as pool:
        phones = [f"010-2345-{(n * 7 + offset) % 40:04}" for n in range(40)]
        tokens = pool.map(lambda phone: token_of(gate.session("mina"), phone), phones)
        return dict(zip(phones, tokens, strict=True))


def test_racing_threads_and_processes_agree_on_every_token_in_a_new_store(store_line, tmp_path):
    policy = tmp_path / "garim.yaml"
    policy.write_text(store_line + "users: {mina: {}}")
    with multiprocessing.get_context("spawn").Pool(3) as pool:
        results = pool.starmap(_issue_in_threads, [(policy, n) for n in range(3)])
    assert results[0] == results[1] == results[2]
    assert sorted(results[0].values()) == sorted(f"[전화번호-{n}]" for n in range(1, 41))
    with garim.Gate.open(policy) as gate:
        verdict = verify(gate.store.audit)
    assert (verdict.rows, verdict.problems) == (120, ())


def test_the_migrations_build_the_declared_tables(gate):
    store_modules()
    with gate.store.database.read() as transaction:
        assert compare_metadata(MigrationContext.configure(transaction.core), metadata) == []


def test_a_store_from_a_newer_release_is_refused(open_gate):
    with open_gate().store.database.write() as transaction:
        transaction.run("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(garim.StoreError, match="newer"):
        open_gate()


def test_a_user_whose_numbers_run_out_is_refused_and_others_are_not(gate, session, monkeypatch):
    monkeypatch.setattr(vault, "LAST_NUMBER", 1)
    assert token_of(session, "010-2345-6789") == "[전화번호-1]"
    with pytest.raises(garim.InputRefused, match="used up"):
        token_of(session, "010-1111-2222")
    assert token_of(gate.session("sora"), "010-1111-2222") == "[전화번호-1]"
