# ruff: noqa: E501 (a case is one line)
"""Two databases differ only in protected values, which have the same equalities and order in
both. Whatever is asked, the model must see the same, up to the numbering of tokens."""

import os
import random
import re

from garim import GarimError

# Digits, lengths and first letters all differ. Only the order within and between columns is kept.
WORLDS = [
    (["010-2391-8264", "010-7528-9147", "010-7702-3385"], ["Abe", "Bea", "Cyrus"]),
    (["011-777-1000", "016-5100-0007", "019-111-7272"], ["Maximilian", "Noor", "Zo"]),
]
ROWS = [(1, 0, 2, "A", "NULL"), (2, 1, 0, "B", 1), (3, 2, 1, "A", 2), (4, 1, 1, "C", 2)]
# Each falls between or inside the values of one world, and equals none in either.
LITERALS = ["'7'", "'010-5'", "'010'", "'B'", "'A'", "''", "'-'", "'Ma'", "10", "3", "NULL"]
QUERIES = int(os.environ.get("GARIM_TEST_QUERIES", "200"))


def script(phones, names):
    rows = [f"({i}, '{names[n]}', '{phones[p]}', '{grade}', {ref})" for i, p, n, grade, ref in ROWS]
    return f"""CREATE TABLE customer (id int, name varchar(30), phone varchar(30), grade varchar(30), ref int);
        INSERT INTO customer VALUES {", ".join(rows)}, (5, NULL, NULL, 'B', 4);
        CREATE VIEW v AS SELECT id, phone AS name, grade AS phone, name AS grade FROM customer"""


class Writer:
    """Writes queries whose every relation has the columns id, name, phone and grade."""

    def __init__(self, seed, engine):
        self.random, self.engine = random.Random(seed), engine

    def fill(self, templates, depth):
        makers = {
            "T": self.text,
            "N": self.number,
            "C": self.condition,
            "R": self.relation,
            "L": self.literal,
        }
        return re.sub(
            r"<(\w)>", lambda hole: makers[hole[1]](depth - 1), self.random.choice(templates)
        )

    def literal(self, depth):
        return self.random.choice(LITERALS[: None if self.engine != "postgresql" else 8])

    def text(self, depth):
        if depth <= 0 or self.random.random() < 0.45:
            return self.random.choice(["name", "phone", "phone", "name", "grade", self.literal(0)])
        joined = "concat(<T>, <T>)" if self.engine == "mysql" else "(<T> || <T>)"
        return self.fill(
            [
                "substr(<T>, <N>, 1)", "substr(<T>, 5, 1)", "trim(<T>)", "upper(<T>)", joined,
                "replace(<T>, <L>, <L>)", "coalesce(<T>, <T>)", "nullif(<T>, <T>)",
                "case when <C> then <T> else <T> end", "case when <C> then <T> end",
                "case <T> when <T> then <T> end", "(select max(<T>) from <R> s where <C>)",
                "(select <T>)", "(select <T> from customer order by <T>, id limit 1)",
            ],
            depth,
        )  # fmt: skip

    def number(self, depth):
        if depth <= 0 or self.random.random() < 0.4:
            return self.random.choice(["id", "1", "3", "7"])
        integer = "signed" if self.engine == "mysql" else "integer"
        return self.fill(
            [
                "length(<T>)", "(<N> - <N>)", "(<N> / <N>)", "abs(<N>)", "case when <C> then 1 else 0 end",
                f"cast(substr(length(<T>) {'' if self.engine != 'postgresql' else ':: text'}, 1, 1) as {integer})",
                "(select count(<T>) from <R> s where <C>)", "(select count(distinct <T>) from <R> s)",
            ],
            depth,
        )  # fmt: skip

    def condition(self, depth):
        simple = [
            "<T> = <T>",
            "<T> <> <T>",
            "<T> is null",
            "id > 2",
            "<T> in (<T>, <L>)",
            "<T> = <L>",
        ]
        finer = ["<T> like '%7%'", "<T> < <T>", "<N> = <N>", "<T> between <L> and <L>"]
        nested = [
            "(<C> and <C>)",
            "(<C> or <C>)",
            "not (<C>)",
            "<T> in (select <T> from <R> s)",
            "exists (select 1 from <R> s where <C>)",
        ]
        return self.fill(simple * 2 + finer + nested * (depth > 0), depth)

    def relation(self, depth):
        if depth <= 0 or self.random.random() < 0.5:
            return self.random.choice(["customer", "customer", "v"])
        row = "select id, <T> as name, <T> as phone, <T> as grade from <R> r"
        return self.fill(
            [
                f"({row})", f"({row} where <C>)", f"({row} order by <T>, id limit 3)",
                "(select id, name, phone, grade from <R> a union all select id + 10, <T>, <T>, <T> from <R> b)",
                "(with recursive w(id, name, phone, grade) as (select id, name, phone, grade from customer "
                "union all select id + 10, <T>, <T>, <T> from w where id < 20) select * from w)",
            ],
            depth,
        )  # fmt: skip

    def query(self):
        return self.fill(
            [
                "select id, <T>, <N> from <R> t order by id",
                "select id, <T> from <R> t where <C> order by id",
                "select id from <R> t order by <T>, id",
                "select min(id), count(*), max(<T>) from <R> t group by <T> order by 1",
                "select count(*) from (select distinct <T> as x from <R> t) d",
                # One window a query: with two, MariaDB 10.11 itself can return a wrong LAG.
                "select id, rank() over (partition by <T> order by <T>) from <R> t order by id",
                "select id, lag(<T>) over (order by id) from <R> t order by id",
                "select count(*) from (select <T> as x from <R> a intersect select <T> from <R> b) u",
                "select count(*) from (select <T> as x from <R> a union select <T> from <R> b) u",
                "select count(*) from <R> a join <R> b using (phone)",
                "select count(<T>), sum(<N>) from <R> t",
            ],
            3,
        )


def seen(session, sql):
    try:
        text = session.query("crm", sql).text
    except GarimError as error:
        return f"refused: {error}"
    order = {}
    return re.sub(
        r"\[([A-Z]+)-\d+\]", lambda m: f"{m[1]}{order.setdefault(m[0], len(order))}", text
    )


def outcomes(engine, open_gate, **connection):
    urls = [engine.shared(script(*world)) for world in WORLDS]
    one, other = (open_gate(url, **connection).session("boss") for url in urls)
    for seed in range(QUERIES):
        sql = Writer(seed, engine.name).query()
        yield sql, seen(one, sql), seen(other, sql)


def test_masked_results_agree_up_to_the_renaming_of_tokens(engine, open_gate):
    answered = 0
    for sql, one, other in outcomes(engine, open_gate):
        assert one == other, sql
        answered += not one.startswith("refused")
    assert answered > QUERIES / 4


def test_the_queries_do_tell_the_databases_apart_once_parts_are_allowed(sqlite, open_gate):
    rules = [{"match": name, "mode": "token", "allow": ["part"]} for name in ("name", "phone")]
    assert any(one != other for _, one, other in outcomes(sqlite, open_gate, rules=rules))
