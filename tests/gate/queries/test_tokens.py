# ruff: noqa: E501 (a case is one line)
"""A token or a hash in the next query."""

import unicodedata

import pytest

from garim import QueryFailed, QueryRefused, UnknownToken
from garim.sources.databases.database import Reader
from garim.sources.databases.failures import TIME_LIMIT
from tests.gate.queries.conftest import SCRIPT

SPELLED = """
CREATE TABLE customer (id int, name text, phone varchar(40), email text, birth date, birth8 char(8));
INSERT INTO customer VALUES
    (1, '김하늘', '010-7391-8264', 'Sky.Kim@Example.com', '1990-01-02', '19900102'),
    (2, '김 하늘', '01073918264', 'sky.kim@example.com', '1990-11-02', '19901102'),
    (3, '김하늘빛', '+82 (0)10 7391 8264', 'xsky.kim@example.com', '1991-01-02', '19910102'),
    (4, '박도윤', '010-7391-8265', NULL, NULL, NULL),
    (5, 'O''Neil %', '010-1739-18264', NULL, NULL, NULL);
"""
KINDS = {"name": "person", "phone": "phone", "email": "email", "birth*": "birthdate"}
RULES = [{"match": match, "mode": "token", "kind": kind} for match, kind in KINDS.items()]


def ids(session, condition):
    return [
        row[0]
        for row in session.query(
            "crm", f"select id from customer where {condition} order by id"
        ).rows
    ]


def test_a_token_finds_its_row_whatever_the_spelling(engine, open_gate):
    session = open_gate(engine.shared(SPELLED), rules=RULES).session("mina")
    phone = session.mask("공일공 칠삼구일 팔이육사").text
    assert ids(session, f"phone = '{phone}'") == [1, 2, 3]
    assert ids(session, f"phone <> '{phone}'") == [4, 5]
    assert ids(session, f"replace(phone, '-', '') in ('{phone}', '01073918265')") == [1, 2, 3, 4]
    rows = session.query("crm", "select name, email, birth from customer order by id").rows
    name, email, birth = rows[0]
    assert ids(session, f"name = '{name}'") == ids(session, f"email = '{email}'") == [1, 2]
    assert ids(session, f"upper(email) = '{email}'") == [1, 2]
    assert ids(session, f"birth = '{birth}'") == ids(session, f"birth8 = '{birth}'") == [1]
    assert ids(session, f"name = '{rows[4][0]}'") == [5]


def test_a_token_that_is_in_no_row_matches_none_and_excludes_none(engine, open_gate):
    session = open_gate(engine.shared(SPELLED), rules=RULES).session("mina")
    birth = session.mask("생년월일: 1970년 3월 4일").text.rpartition(" ")[2]
    assert ids(session, f"birth = '{birth}'") == []
    assert ids(session, f"birth not in ('{birth}')") == [1, 2, 3]


def test_an_unusual_spelling_is_found_beside_a_usual_one_in_a_large_table(sqlite, open_gate):
    count = "with recursive n(i) as (select 6 union all select i + 1 from n where i < 210000)"
    url = sqlite.create(f"{SPELLED} {count} insert into customer (id) select i from n")
    session = open_gate(url, rules=RULES).session("mina")
    assert ids(session, f"phone = '{session.mask('010.7391.8264').text}'") == [1, 2, 3]


def test_a_connection_can_ask_for_the_usual_spellings_alone(engine, open_gate):
    session = open_gate(engine.shared(SPELLED), rules=RULES, spellings="usual").session("mina")
    assert ids(session, f"phone = '{session.mask('010.7391.8264').text}'") == [1, 2]
    birth = session.query("crm", "select birth8 from customer where id = 1").rows[0][0]
    assert ids(session, f"birth = '{birth}'") == [1]


def test_a_scan_that_runs_out_of_time_names_the_mend(sqlite, open_gate, monkeypatch):
    session = open_gate(sqlite.shared(SPELLED), rules=RULES).session("mina")

    def too_slow(reader, count):
        raise QueryFailed(TIME_LIMIT)

    monkeypatch.setattr(Reader, "take", too_slow)
    with pytest.raises(QueryFailed, match="spellings: usual"):
        ids(session, f"phone = '{session.mask('010.7391.8264').text}'")


def test_a_token_is_looked_up_in_a_subquery_or_in_values(engine, open_gate):
    session = open_gate(engine.shared(SPELLED), rules=RULES).session("mina")
    phone, email = (session.mask(each).text for each in ("010.7391.8264", "no@example.com"))
    for condition, found in {
        f"'{phone}' in (select phone from customer where id = 3)": [1],
        f"'{phone}' in (select phone from customer where id = 4)": [],
        f"'{phone}' not in (select trim(phone) from customer where id > 3)": [1],
        f"'{email}' not in (select email from customer where id < 4)": [1],
        f"'{email}' not in (select email from customer)": [],
    }.items():
        assert ids(session, f"id = 1 and {condition}") == found
    if engine.name != "mysql":  # There, VALUES( starts a function.
        assert ids(session, f"phone in (values ('{phone}'), ('x'))") == [1, 2, 3]
        assert ids(session, f"(id, phone) in (values (1, '{phone}'), (2, 'x'))") == [1]
    sql = "select count(*) from customer where :p in (select phone from customer)"
    assert session.sql.query("crm", sql, arguments={"p": phone}).rows == [(5,)]
    for other in ("id", "substr(phone, 1, 3)"):
        with pytest.raises(QueryRefused):
            ids(session, f"'{phone}' in (select {other} from customer)")


def test_many_tokens_at_once_are_found_in_every_spelling(engine, open_gate):
    session = open_gate(engine.shared(SPELLED), rules=RULES).session("mina")
    tokens = session.mask(", ".join(f"010-7391-{n}" for n in range(8200, 8265))).text.split(", ")
    assert ids(session, f"phone in ({', '.join(map(repr, tokens))})") == [1, 2, 3]


def test_a_row_is_found_by_its_own_token_however_oddly_it_is_spelled(sqlite, open_gate):
    odd = f"('{unicodedata.normalize('NFD', '김하늘')}', '공일공 칠삼구일 팔이육사', 0)"
    url = sqlite.create(f"{SPELLED} insert into customer (name, phone, id) values {odd}")
    session = open_gate(url, rules=RULES).session("mina")
    name = session.query("crm", "select name from customer where id = 1").rows[0][0]
    phone = session.query("crm", "select phone from customer where id = 0").rows[0][0]
    assert ids(session, f"name = '{name}'") == [0, 1, 2]
    assert ids(session, f"phone = '{phone}'") == [0, 1, 2, 3]


def test_hashed_keys_feed_the_next_query(engine, open_gate):
    rules = [{"match": "customer.id", "mode": "hash"}, {"match": "customer_id", "mode": "hash"}]
    session = open_gate(engine.shared(), rules=rules).session("mina")
    keys = [
        key for (key,) in session.query("crm", "select id from customer where grade = 'A'").rows
    ]
    assert all(key.startswith("h_") for key in keys)
    total = "select sum(premium) from contract where customer_id in ({})"
    assert session.query("crm", total.format(", ".join(map(repr, keys)))).rows == [(400,)]
    assert session.sql.query("crm", total.format(":ids"), arguments={"ids": keys}).rows == [(400,)]
    joined = "select count(*) from contract k join customer c on c.id = k.customer_id"
    assert session.query("crm", joined).rows == [(3,)]


def test_a_number_is_not_matched_against_the_start_of_a_protected_text(engine, open_gate):
    session = open_gate(engine.shared()).session("mina")
    if engine.name != "postgresql":  # It refuses to compare them at all.
        for condition in ("phone = 10", "10 = phone", "phone in (10.0)", "name = false"):
            assert ids(session, condition) == []
    sql = "select id from customer where phone = :p"
    assert session.sql.query("crm", sql, arguments={"p": 10}).rows == []


def test_a_token_is_found_under_a_collation(sqlite, open_gate):
    session = open_gate(sqlite.shared(SPELLED), rules=RULES).session("mina")
    assert ids(session, "email = 'SKY.KIM@example.com' collate nocase") == [1, 2]


def test_a_coarse_domain_never_shows_a_cell_that_has_none(sqlite, open_gate):
    rules = [{"match": "name", "mode": "token", "coarse": ["domain"]}]
    session = open_gate(sqlite.shared(), rules=rules).session("mina")
    sql = "select distinct substr(name, instr(name, '@') + 1) from customer"
    assert session.query("crm", sql).rows == [(None,)]


def test_arithmetic_on_a_protected_number_is_restored_for_a_person(engine, open_gate):
    session = open_gate(engine.shared(), rules=[{"match": "premium", "mode": "token"}]).session(
        "boss"
    )
    [row] = session.query(
        "crm", "select sum(premium * 12), max(premium) - min(premium) + 1 from contract"
    ).rows
    assert [session.release(cell) for cell in row] == ["7200", "201"]


def test_a_token_from_another_conversation_or_user_is_unknown(sqlite, open_gate):
    gate = open_gate(sqlite.shared())
    token = gate.session("mina", "one").query("crm", "select phone from customer").rows[0][0]
    for other in (gate.session("mina", "two"), gate.session("joon", "one")):
        with pytest.raises(UnknownToken):
            ids(other, f"phone = '{token}'")


def test_parts_get_fresh_tokens_that_cannot_be_compared(sqlite, open_gate):
    session = open_gate(sqlite.shared()).session("mina")
    sql = "select substr(phone, 1, 3), nullif(substr(phone, 5, 1), '7'), name || phone from customer where id < 4"
    cells = [cell for row in session.query("crm", sql).rows for cell in row]
    assert None not in cells
    assert len(set(cells)) == 9
    assert session.release(cells[2]) == cells[2]
    assert session.release(cells[2], viewer="boss") == "김하늘010-7391-8264"
    with pytest.raises(QueryRefused, match="computed value"):
        ids(session, f"phone = '{cells[0]}'")


def test_a_token_of_another_kind_is_refused(sqlite, open_gate):
    session = open_gate(sqlite.shared()).session("mina")
    token = session.query("crm", "select phone from customer").rows[0][0]
    with pytest.raises(QueryRefused, match="another kind"):
        ids(session, f"name = '{token}'")


def test_a_computed_cell_needs_the_right_to_what_its_passed_text_holds(sqlite, open_gate):
    url = sqlite.create(SCRIPT + "update customer set grade = '010-2345-6789' where id = 2")
    session = open_gate(url).session("mina")
    sql = "select name || ' ' || grade from customer order by id limit 2"
    [(plain,), (with_phone,)] = session.query("crm", sql).rows
    assert session.release(f"{plain} {with_phone}") == f"김하늘 A {with_phone}"
    assert session.release(with_phone, viewer="boss") == "박도윤 010-2345-6789"


def test_the_token_of_a_json_cell_finds_its_row_or_is_refused(engine, open_gate):
    url = engine.create("""CREATE TABLE t (meta json); INSERT INTO t VALUES ('{"a": 1}')""")
    session = open_gate(url, rules=[{"match": "meta", "mode": "token"}]).session("mina")
    [(token,)] = session.query("crm", "select meta from t").rows
    try:
        found = session.query("crm", f"select count(*) from t where meta = '{token}'").rows
    except QueryRefused as refusal:
        found = str(refusal)
    assert found == [(1,)] or "use the row's key" in found
