import io
from datetime import date

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName

from garim.formats import text as streaming
from garim.formats.excel import numbers
from tests.formats import documents
from tests.formats.documents import MAIN, SHEET, workbook
from tests.formats.planting import parts, saved, zipped

CUSTOMERS = [
    ["2026년 고객 명단"],
    [],
    ["No", "이름", "HP_NO", "보험료", "메모"],
    [1, "봄이", 1023456789, 1500000000, "봄이 님 재통화"],
    [2, "Oak", "2345-6789", 52000, "=D5*2"],
    [None, "합계", "없음", 3.5, None],
]


def cells(data, sheet=0):
    rows = openpyxl.load_workbook(io.BytesIO(data)).worksheets[sheet].values
    return [list(row) for row in rows]


def by_openpyxl(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


def with_inline_strings(rows):
    return workbook(rows, in_memory=False, constant_memory=True)


@pytest.mark.parametrize("write", [workbook, by_openpyxl, with_inline_strings])
def test_headed_columns_are_masked_by_position_under_a_title(desk, write):
    masked = desk.mask("a.xlsx", write(CUSTOMERS))
    assert cells(masked)[2:] == [
        CUSTOMERS[2],
        [1, "[이름-1]", "[전화번호-1]", 1500000000, "[이름-1] 님 재통화"],
        [2, "[이름-2]", "[전화번호-2]", 52000, "=D5*2"],
        CUSTOMERS[5],
    ]
    assert cells(desk.release("a.xlsx", masked))[3:5] == [
        [1, "봄이", "01023456789", 1500000000, "봄이 님 재통화"],
        CUSTOMERS[4],
    ]


def test_headed_columns_are_masked_for_a_viewer_without_the_right(desk):
    row = cells(desk.release("a.xlsx", workbook(CUSTOMERS), "joon"))[3]
    assert row == [1, "[이름-1]", "[전화번호-1]", 1500000000, "[이름-1] 님 재통화"]


def test_a_birth_date_cell_is_masked_and_other_dates_stay_dates(desk):
    masked = desk.mask("a.xlsx", by_openpyxl([["생년월일", "가입일"], [date(1990, 1, 2)] * 2]))
    assert cells(masked)[1][0] == "[생년월일-1]"
    assert cells(masked)[1][1].date() == date(1990, 1, 2)
    assert cells(desk.release("a.xlsx", masked))[1][0] == "1990-01-02"


def test_a_resident_number_stored_as_a_number_is_found_without_a_heading(desk):
    assert cells(desk.mask("a.xlsx", workbook([[9001011234568]]))) == [["[주민번호-1]"]]


@pytest.mark.parametrize("write", [workbook, with_inline_strings])
@pytest.mark.parametrize("value", ["=1+1", "007", " a<b>&c ", "_x0041_ 줄\n바꿈"])
def test_a_restored_value_stays_text(desk, write, value):
    released = desk.release("a.xlsx", write([[desk.token(value)]]))
    cell = openpyxl.load_workbook(io.BytesIO(released)).active["A1"]
    assert (cell.value.replace("_x005F", ""), cell.data_type) == (value, "s")


def test_a_restored_value_cannot_leave_a_formula_literal(desk):
    token = desk.token('a"&EVIL()&"')
    released = desk.release("a.xlsx", workbook([[f'="{token}"&B1']]))
    assert cells(released) == [['="a""&EVIL()&"""&B1']]


def test_references_follow_a_renamed_sheet_table_column_and_name(desk, plants):
    original = documents.xlsx(plants)
    masked = desk.mask("a.xlsx", original)
    book = openpyxl.load_workbook(io.BytesIO(masked))
    main, name = book["Main"], book.sheetnames[1]
    assert name.startswith("전화번호-")
    assert main["E2"].value == f"='{name}'!B3*2"
    assert f"'{name}'!$B$2:$B$3" in parts(masked)["xl/charts/chart1.xml"].decode()
    column = main.tables["Table1"].tableColumns[0].name
    assert column == main["C1"].value
    assert main["E1"].value == f"=COUNTA(Table1['{column[:-1]}']])"
    before, after = (
        openpyxl.load_workbook(io.BytesIO(data))
        for data in (original, desk.release("a.xlsx", masked))
    )
    assert after.sheetnames == before.sheetnames
    assert list(after.defined_names) == list(before.defined_names)
    assert list(after["Main"].values)[:2] == list(before["Main"].values)[:2]


def test_a_token_that_would_run_into_a_name_is_set_apart_and_comes_back(desk):
    book = openpyxl.Workbook()
    book.active.title = "고객010-2345-6789"
    book.defined_names["고객010_2345_6789"] = DefinedName("고객010_2345_6789", attr_text="1")
    masked = desk.mask("a.xlsx", saved(book))
    for data, names in (
        (masked, ["고객［전화번호-1］", "고객__전화번호_1"]),
        (desk.release("a.xlsx", masked), ["고객010-2345-6789", "고객010_2345_6789"]),
    ):
        opened = openpyxl.load_workbook(io.BytesIO(data))
        assert [*opened.sheetnames, *opened.defined_names] == names


def test_two_sheets_that_mask_to_one_name_stay_two(desk):
    book = openpyxl.Workbook()
    book.active.title = "010-2345-6789"
    book.create_sheet("01023456789")
    masked = openpyxl.load_workbook(io.BytesIO(desk.mask("a.xlsx", saved(book))))
    assert masked.sheetnames == ["전화번호-1", "전화번호-1(2)"]


def test_prefixed_cells_without_positions_are_read_too(desk):
    def row(*texts):
        cell = '\n<x:c t="inlineStr">\n<x:is><x:t>{}</x:t></x:is></x:c>'
        return f"<x:row>{''.join(map(cell.format, texts))}</x:row>"

    sheet = (
        f'<x:worksheet xmlns:x="{MAIN}"><x:sheetData>{row("순번", "이름")}{row("첫째", "봄이")}'
        "</x:sheetData></x:worksheet>"
    )
    masked = desk.mask("a.xlsx", zipped(parts(workbook([["a"]])) | {SHEET: sheet}))
    assert cells(masked) == [["순번", "이름"], ["첫째", "[이름-1]"]]


@pytest.mark.parametrize("write", [workbook, with_inline_strings])
def test_the_result_does_not_depend_on_where_batches_end(desk, monkeypatch, write):
    rows = [
        ["이름", "메모"],
        *([f"봄{chr(0xAC00 + n)}", f"010-2345-{1000 + n}"] for n in range(90)),
    ]
    original = write(rows)
    whole = parts(desk.mask("a.xlsx", original))
    monkeypatch.setattr(streaming, "BATCH_CHARS", 300)
    monkeypatch.setattr(streaming, "_BLOCK_BYTES", 101)
    assert parts(desk.mask("a.xlsx", original)) == whole
    assert cells(zipped(whole))[-1] == ["[이름-90]", "[전화번호-90]"]


@pytest.mark.parametrize("write", [workbook, with_inline_strings])
def test_rows_that_need_no_headings_are_still_restored_and_checked(desk, monkeypatch, write):
    monkeypatch.setattr(streaming, "BATCH_CHARS", 300)
    monkeypatch.setattr(streaming, "_BLOCK_BYTES", 101)
    desk.session.mask("010-2345-6789")

    def rows(phone, resident, number, headed):
        filler = [["a", 1.5]] * 70
        middle = [[f" {phone}", 1], *filler, [resident, 1], *filler, ["a", number], *filler]
        return [*filler, *middle, [None, None], ["주민번호", "b"], [headed, 1], *filler]

    original = write(rows("[전화번호-1]", "900101-1234568", 9001011234568, "900101"))
    tokens = ("[주민번호-1]", "[주민번호-1]", "[주민번호-2]")
    released = cells(desk.release("a.xlsx", original, "mina"))
    assert released == rows("010-2345-6789", *tokens)


@pytest.mark.parametrize("write", [workbook, with_inline_strings])
def test_odd_cells_far_down_a_headed_column_are_masked(desk, monkeypatch, write):
    monkeypatch.setattr(streaming, "BATCH_CHARS", 300)
    monkeypatch.setattr(streaming, "_BLOCK_BYTES", 101)
    pad = [None] * 26
    usual = [[*pad, "2345-6789", None, None]] * 70
    odd = [[*pad, 23456780, None, None], *usual, [*pad, "010", "4821", "7009"]]
    masked = desk.mask("a.xlsx", write([[*pad, "연락처", None, None], *usual, *odd, *usual]))
    assert all(cell.startswith("[") for row in cells(masked)[1:] for cell in row if cell)


def test_a_workbook_as_text_is_its_rows(desk):
    assert desk.text("a.xlsx", workbook(CUSTOMERS)).splitlines()[:4] == [
        "## Sheet1",
        "2026년 고객 명단",
        "No\t이름\tHP_NO\t보험료\t메모",
        "1\t[이름-1]\t[전화번호-1]\t1500000000\t[이름-1] 님 재통화",
    ]


@pytest.mark.parametrize(
    ("stored", "code", "shown"),
    [
        ("1023456789", r"000\-0000\-0000", "010-2345-6789"),
        ("1023456789", '"0"##"-"####"-"####', "010-2345-6789"),
        ("1.023456789E9", "00000000000", "01023456789"),
        ("101013234567", r"000000\-0000000", "010101-3234567"),
        ("1023456789", r"[<=999999]####\-####;\(0##\)\ ####\-####", "(010) 2345-6789"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(stored, code, shown):
    assert numbers.shown_digits(stored, code) == shown
