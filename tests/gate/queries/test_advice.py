from garim.gate.queries.review import check_policy


def test_columns_are_suggested_from_text_without_the_database(tmp_path, open_gate):
    sql = open_gate(f"sqlite:///{tmp_path}/none.db").session("boss").sql
    found = sql.suggest(
        "crm", "select c.phone as tel, k.amount from customer c, pay k order by tel"
    )
    assert {(s.match, s.proposal.kind, s.rule, s.of) for s in found} == {
        ("tel", "phone", None, ("customer.phone",)),
        ("customer.phone", "phone", "customer.phone", None),
        ("pay.amount", None, None, None),
    }


def test_columns_are_suggested_from_the_last_thirty_successful_queries(sqlite, open_gate):
    session = open_gate(sqlite.shared()).session("boss")
    session.query("crm", "select premium from contract")
    for _ in range(30):
        session.query("crm", "select tel as 연락처 from v")
    found = {s.match: s.queries for s in session.sql.suggest("crm")}
    assert found == {"customer.id": 30, "customer.phone": 30, "연락처": 30}


def test_the_check_finds_what_looks_set_and_is_not_applied(sqlite, open_gate):
    gate = open_gate(
        sqlite.shared(),
        rules=[
            {"match": "cutomer.phone", "mode": "token"},
            {"match": "grade", "mode": "regex", "patterns": ["gone"]},
            {"match": "contract.*", "mode": "pass"},
        ],
        catalogue={"contrct": "계약"},
        row_scope={"customer": "agnt = :user"},
        templates={
            "t": {"sql": "select id from customer where id = :id", "parameters": {"idd": "text"}}
        },
    )
    found = "\n".join(f"{each.level} {each.message}" for each in check_policy(gate.policy))
    for expected in (
        'warning rule "cutomer.phone" matches no column; did you mean customer.phone?',
        "switched off (gone)",
        "did you mean contract?",
        "error the row scope of customer is not valid",
        "has no :idd",
        "warning crm: customer.phone has no rule, so it is passed",
        "note crm: customer.id has no rule",
    ):
        assert expected in found
    assert "contract.premium" not in found
