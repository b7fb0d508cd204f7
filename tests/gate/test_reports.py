import io
from datetime import date

import docx
import openpyxl
import pytest

from garim import InputRefused
from garim.gate.reports import Chart, Table
from tests.formats.planting import readings

PHONE, TOKEN = "010-2345-6789", "[전화번호-1]"


@pytest.fixture
def table(session):
    rows = [
        {"tel": PHONE, "지점": "=강남", "매출": 1250000, "cust_id": 10001, "일자": date(2026, 1, 5)}
    ]
    rules = [{"match": "tel", "mode": "token", "kind": "phone"}]
    return session.mask_table(rows, rules, unknown_column_action="pass")


def released(session, path, viewer=None):
    target = io.BytesIO()
    session.files.release(path, target, viewer)
    return target


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv", "a.DOCX"])
def test_a_report_holds_tokens_and_reaches_each_reader_by_their_rights(session, table, name):
    path = session.files.report(name, [f"문의: {PHONE}", table], title=PHONE)
    assert path.parent == session.caller.folder
    for data in (path.read_bytes(), released(session, path, "joon").getvalue()):
        text = "".join(readings(data))
        assert TOKEN in text
        assert PHONE not in text
    assert TOKEN not in "".join(readings(released(session, path).getvalue()))


def test_a_workbook_has_a_header_widths_formats_and_a_native_chart(session, table):
    path = session.files.report("a.xlsx", table, chart=Chart("bar", x="지점", y=["매출"]))
    sheet = openpyxl.load_workbook(released(session, path)).active
    assert (sheet["A1"].font.b, sheet.freeze_panes) == (True, "A2")
    assert sheet.column_dimensions["A"].width > len(PHONE)
    assert [(cell.data_type, cell.number_format) for cell in sheet[2]] == [
        ("s", "General"),
        ("s", "General"),
        ("n", "#,##0"),
        ("n", "0"),
        ("d", "yyyy-mm-dd"),
    ]
    assert [cell.value for cell in sheet[2]][:3] == [PHONE, "=강남", 1250000]
    assert sheet._charts[0].series[0].val.numRef.f == "Sheet1!$C$2"


def test_a_csv_opens_in_excel_and_computes_nothing(session):
    path = session.files.report("a.csv", Table(["a", "b"], [["=1+1", -5]]))
    assert path.read_bytes() == "a,b\r\n'=1+1,-5\r\n".encode("utf-8-sig")


def test_markdown_becomes_a_document(session):
    text = "# 제목\n\n**굵게** <b>글</b>\n\n1. 하나\n\n|가|나|\n|-|-|\n|007|1,200|"
    document = docx.Document(session.files.report("a.docx", text))
    paragraphs = [(it.style.name, it.text) for it in document.paragraphs if it.text]
    assert paragraphs == [
        ("Heading 1", "제목"),
        ("Normal", "굵게 <b>글</b>"),
        ("Normal", "1. 하나"),
    ]
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["007", "1,200"]


def test_a_name_stays_in_the_folder_holds_no_value_and_overwrites_nothing(session):
    names = [session.files.report(f"../{PHONE}.csv", "a") for _ in range(2)]
    assert [path.name for path in names] == [f"_{TOKEN}.csv", f"_{TOKEN}(2).csv"]
    assert {path.parent for path in names} == {session.caller.folder}


@pytest.mark.parametrize(
    ("name", "content", "chart", "reason"),
    [
        ("a.pdf", "a", None, "ends in one of"),
        ("a.xlsx", "a", Chart(), "needs a table"),
        ("a.xlsx", Table(["a"], [[1]]), Chart(y=["b"]), "names a column"),
        ("a.xlsx", Table(["a", "b"], [["x", "y"]]), Chart(), "column of numbers"),
        ("a.xlsx", Table(["a"], [[1, 2]]), None, "one value for each column"),
        ("a.xlsx", [{"a": 1}], None, "not dict"),
    ],
)
def test_a_report_that_cannot_be_made_says_why(session, name, content, chart, reason):
    with pytest.raises(InputRefused, match=reason):
        session.files.report(name, content, chart=chart)
    assert not list(session.caller.folder.iterdir())


def test_a_plain_table_is_masked_by_its_headings_and_keeps_its_tokens(session):
    token = session.mask("서울특별시 강남구 테헤란로 152").text
    table = Table(["이름", "주소", "매출"], [["노을", token, 1250000]])
    written = session.files.report("a.csv", table).read_text("utf-8-sig")
    assert written == f"이름,주소,매출\n[이름-1],{token},1250000\n"


def test_a_date_object_is_masked_by_its_heading_and_other_dates_keep_their_type(session):
    table = Table(["생년월일", "가입일"], [[date(1988, 3, 12), date(2024, 3, 15)]])
    sheet = openpyxl.load_workbook(session.files.report("a.xlsx", table)).active
    assert (sheet["A2"].value, sheet["B2"].is_date) == ("[생년월일-1]", True)


def test_a_long_name_is_not_cut_inside_a_token(session):
    assert session.files.report(f"{'가' * 52} {PHONE}.csv", "a").name == f"{'가' * 52}.csv"


def test_an_unknown_type_of_chart_is_refused():
    with pytest.raises(InputRefused, match="one of column, bar"):
        Chart("donut")
