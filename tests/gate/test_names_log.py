import sqlite3

import pytest

from garim.store.audit_search import Filter, rows

POLICY = """
connections:
  sales:
    url: sqlite:///sales.db
    unknown_column_action: pass
    catalogue: {TB_BRANCH: 지점, TB_BRANCH.BR_NM: 지점명}
    public: [KPI_SCORE]
"""


@pytest.fixture
def gate(open_gate, tmp_path):
    database = sqlite3.connect(tmp_path / "sales.db")
    database.executescript(
        "create table TB_SALES_MON (BR_CD, AMT, KPI_SCORE); create table TB_HIDDEN (X_Y)"
    )
    database.close()
    return open_gate(POLICY)


def logged(gate):
    found = rows(gate.store.database, Filter(action="named"))
    return [(row.event.path, row.event.detail["names"]) for row in found]


@pytest.mark.parametrize(
    ("answer", "names"),
    [
        ("TB_SALES_MON의 BR_CD별 AMT", ["AMT", "BR_CD", "TB_SALES_MON"]),
        (r"tb\_sales\_mon", ["TB_SALES_MON"]),
        ("TB_BRANCH.BR_NM", ["BR_NM", "TB_BRANCH"]),
        ("지점명 amt AMTS XBR_CD TOTAL_AMT KPI_SCORE TB_HIDDEN", []),
    ],
)
def test_names_shown_or_catalogued_are_logged_and_left_as_they_are(gate, session, answer, names):
    session.query("sales", "select * from TB_SALES_MON")
    assert session.release(answer) == answer
    assert logged(gate) == ([("answer", names)] if names else [])


def test_each_exit_logs_under_its_own_path(gate, session, tmp_path):
    gate.tool(lambda text: None, name="post", approval="none")
    assert "".join(session.release_stream(["TB_BR", "ANCH 기준"])) == "TB_BRANCH 기준"
    (source := tmp_path / "a.csv").write_text("BR_NM\n1\nBR_NM\n")
    session.release_file(source, tmp_path / "b.csv")
    session.tools.call("post", {"text": "TB_BRANCH_2026.xlsx"})
    assert logged(gate) == [
        ("answer", ["TB_BRANCH"]),
        ("file", ["BR_NM"]),
        ("tool_call", ["TB_BRANCH"]),
    ]


def test_a_name_that_the_user_typed_is_left_out(gate, session):
    session.mask("tb_sales_mon에서 찾아줘")
    session.query("sales", "select BR_CD from TB_SALES_MON")
    session.release("TB_SALES_MON BR_CD")
    gate.session("mina", "another").release("TB_SALES_MON BR_CD")
    assert logged(gate) == [("answer", ["BR_CD"])]
