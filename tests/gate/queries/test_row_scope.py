# ruff: noqa: E501 (a case is one line)
import pytest

from garim import AccessDenied, PolicyError, QueryRefused

SCOPE = {"customer": "agent = :user", "contract": "customer_id IN (SELECT id FROM customer)"}
WAYS_IN = [
    "select id from customer",
    "select id from customer where 1 = 1 or agent = 'joon'",
    "select id from v",
    "select b.id from customer a right join customer b on 1 = 0",
    "select id from customer union select customer_id from contract",
    "with customer as (select id from v) select id from customer",
    "with n(i) as (select 1 union select 2 union select 3 union select 4) select i from n where exists (select 1 from customer where id = i)",
    "with customer as (select 2 as id) select customer_id from contract union select 3",
]


def test_the_scope_holds_for_every_reference(engine, open_gate):
    gate = open_gate(engine.shared(), row_scope=SCOPE, unscoped_roles=["manager"])
    for sql in WAYS_IN:
        assert sorted(gate.session("mina").query("crm", sql).rows) == [(1,), (3,)], sql
    assert sorted(gate.session("joon").query("crm", WAYS_IN[0]).rows) == [(2,), (4,)]
    assert len(gate.session("boss").query("crm", WAYS_IN[0]).rows) == 4
    assert [row[0] for row in gate.session("joon").sql.describe("crm", "contract").sample.rows] == [
        2
    ]
    assert list(gate.session("joon").sql.raw_column("crm", "select name from customer")) == [
        "박도윤"
    ]


def test_no_argument_overrides_the_scope(engine, open_gate):
    session = open_gate(engine.shared(), row_scope=SCOPE).session("mina")
    sql = "select id from customer where :user = 'joon' order by id"
    assert session.sql.query("crm", sql, arguments={"user": "joon"}).rows == [(1,), (3,)]


def test_a_condition_is_never_run_on_a_row_outside_the_scope(engine, open_gate):
    session = open_gate(engine.shared(), row_scope=SCOPE).session("mina")
    fails_on_200 = {
        "postgresql": "1 / (premium - 200) = 0",
        "sqlite": "abs(-9223372036854775807 - (premium = 200)) > 0",
        "mysql": "9223372036854775807 + (premium = 200) > 0",
    }[engine.name]
    assert len(session.query("crm", f"select id from contract where {fails_on_200}").rows) == 2


def test_attributes_come_from_the_login_and_a_missing_one_refuses(engine, open_gate):
    gate = open_gate(engine.shared(), row_scope={"customer": "grade IN (:grades)"})
    assert len(gate.session("mina").query("crm", "select id from customer").rows) == 3
    with pytest.raises(AccessDenied, match="grades"):
        gate.session("joon").query("crm", "select id from customer")


@pytest.mark.parametrize(
    ("scope", "message"),
    [
        ({"custmer": "agent = :user"}, "did you mean customer"),
        ({"customer": "agnt = :user"}, "did you mean agent"),
        (
            {"customer": "id IN (SELECT customer_id FROM contract)", "contract": SCOPE["contract"]},
            "itself",
        ),
    ],
)
def test_a_scope_that_cannot_be_applied_stops_the_query(sqlite, open_gate, scope, message):
    with pytest.raises(PolicyError, match=message):
        open_gate(sqlite.shared(), row_scope=scope).session("mina").query(
            "crm", "select id from customer"
        )


def test_a_view_that_cannot_be_followed_is_closed_under_a_scope(sqlite, open_gate):
    url = sqlite.create()
    sqlite.run(url, "create view odd as select id, sqlite_version() s from customer")
    session = open_gate(url, row_scope=SCOPE, unknown_column_action="mask").session("mina")
    with pytest.raises(QueryRefused, match="no row scope of its own"):
        session.query("crm", "select count(*) from odd")


@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_a_partition_has_its_root_s_rules_and_scope(engine, open_gate):
    url = engine.create("""
        CREATE TABLE customer (id int, name text, phone text, agent text) PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF customer FOR VALUES FROM (0) TO (9);
        INSERT INTO customer VALUES (1, 'Ab', 'x', 'mina'), (2, 'Cd', 'y', 'joon')""")
    session = open_gate(url, row_scope={"customer": "agent = :user"}).session("mina")
    assert session.query("crm", "select id, name from early").rows == [(1, "[PERSON-1]")]
