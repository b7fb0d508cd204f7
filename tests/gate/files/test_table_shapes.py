"""Tables in JSON and in workbooks, through the entrance and the exit."""

import io
import json
import re

import openpyxl
import pytest

from garim.formats import draft

# What is to be masked stands in angle brackets.
JSON = {
    "query": '{"columns":["이름","연락처","금액"],"rows":[["<강물>",<1048217010>,1500000]]}',
    "split": '{"columns":["n","HP_NO"],"index":[0,1],"data":[[1,null],[2,<1048217010>]]}',
    "headings last": '{"data":[["<강물>",<1048217010>]],"headers":["이름","연락처"]}',
    "objects": '{"columns":[{"name":"hp","type":"int"}],"rows":[[<1048217010>]]}',
    "first row": '[["이름","연락처"],["<강물>",<1048217010>]]',
    "by column": '{"연락처":{"0":<1048217010>},"금액":{"0":1500000}}',
    "parts": '{"columns":["TEL1","TEL2","TEL3","n"],"rows":[["<010>",<4821>,<7009>,4821]]}',
    "parts under a first row": '[["TEL2","TEL3"],[<4821>,<7009>]]',
    "parts as keys": '{"tel1":"<010>","tel2":<4821>,"tel3":"<7009>","year":2026}',
    "a colon in a cell": '[["주소"],["<앞마을 끝집 (비번: 없음)>"]]',
    "not a number": '[["금액","연락처"],[NaN,<1048217010>],[-Infinity,<1048217011>]]',
    "facets": '{"name":{"first":"<Oak>"},"고객명":{"value":"<노을>"},"item":{"value":"봄"}}',
    "labelled values": '[{"key":"성명","value":"<노을>"},{"name":"연락처","value":"<2345-6789>"}]',
    "two tables": (
        '[{"columns":["연락처"],"rows":[[<1048217010>]]},{"columns":["금액"],"rows":[[1500000]]}]'
    ),
}
SPREADSHEET_2003 = (
    '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" '
    'xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Table><Row><Cell><Data>품목</Data>'
    '</Cell><Cell><Data>이름</Data></Cell></Row><Row><Cell ss:Index="2"><Data>{노을}</Data></Cell>'
    "</Row></Table></Workbook>"
)
# Here it stands in braces.
TEXTS = {
    "Excel's text": ("a.txt", '이름\t연락처\t금액\r\n"{노을}"\t{1048217006}\t"1,500,000"\r\n'),
    "pasted into prose": ("a.txt", '명단, "1차 입니다.\n\n이름\t금액\n{노을}\t3\n\n확인, 부탁'),
    "bars": ("a.dat", "CUST_NM|HP_NO\n{노을}|{1048217006}\n"),
    "commas": ("a.txt", "금액,이름\n1000,{노을}\n"),
    "prose with commas": ("a.txt", "Name, address and so on.\nPlease call, thanks.\n"),
    "a list in prose": ("a.txt", "이름,주소,직업을 적어 주세요\n알겠습니다,곧 보냅니다\n"),
    "an outline": ("a.txt", "1.\t고객 정보\n2.\t계약 내용\n가.\t보험료는 매월 낸다\n"),
    "keys and values": ("a.txt", "n=1|phone=none\nn=2|seq=20260105\n"),
    "a printed query": ("a.txt", " 이름 | 금액\n------+-----\n {노을} | 3\n(1 row)\n"),
    "code": ("a.sql", "name,email\nOrders,x\n"),
    "a page called xls": ("a.xls", "<table><tr><td>이름<td>금액<tr><td>{노을}<td>3</table>"),
    "text called xls": ("a.xls", "이름\t금액\n{노을}\t3\n"),
    "XML called xls": ("a.xls", SPREADSHEET_2003),
    "an escaped bar": ("a.md", "|메모|이름|\n|-|-|\n|a \\| b|{노을}|\n"),
    "old line ends": ("a.md", "|이름|금액|\r|-|-|\r|{노을}|3|\r"),
    "a quoted table": ("a.md", "> |이름|금액|\n> |-|-|\n> |{노을}|3|\n"),
    "beside a file": ("a.md", "|이름|첨부|\n|-|-|\n|{노을}|[a](data:text/plain;base64,YQ==)|\n"),
    "definitions": (
        "a.html",
        "<dl><dt>성명<dd>\n<p>{노을}</dd><dt>성명<dd></dd><dt>품목<dd>배</dl>",
    ),
    "controls": (
        "a.html",
        "성명<input value='{노을}'><input value='봄'><textarea name=cust_nm>{소리}",
    ),
    "a button": ("a.html", "성명<input type=submit value='검색'>"),
    "named columns": ("a.xml", '<Row><Col id="CUST_NM">{노을}</Col></Row>'),
}
ROWS = [
    ["전화1", "전화2", "전화3", "코드"],
    ["010", "4821", "7009", "2026"],
    ["010", "0123", "123", "4821"],
]


def hidden(desk, way, name, data):
    return desk.mask(name, data) if way == "entrance" else desk.release(name, data, "joon")


def workbook(rows):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    target = io.BytesIO()
    with xlsxwriter.Workbook(target) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return target.getvalue()


def cells(data):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(data)).active.values]


@pytest.mark.parametrize("marked", JSON.values(), ids=JSON)
def test_a_json_table_is_masked_by_its_columns(desk, marked):
    masked = desk.mask("a.json", re.sub("[<>]", "", marked))
    json.loads(masked)
    assert re.sub(r'"\[\w+-\d+\]"', "?", masked) == re.sub(r'"?<.*?>"?', "?", marked)


@pytest.mark.parametrize("way", ["entrance", "exit"])
@pytest.mark.parametrize(("name", "marked"), TEXTS.values(), ids=TEXTS)
def test_a_table_or_a_form_in_text_is_masked_by_position(desk, way, name, marked):
    original = re.sub("[{}]", "", marked)
    masked = hidden(desk, way, name, original)
    assert re.sub(r"\[\w+-\d+\]", "?", masked) == re.sub(r"\{.*?\}", "?", marked)
    assert desk.release(name, masked) == original.replace("1048217006", "01048217006")


def test_a_phone_that_a_data_frame_made_a_float_is_the_same_phone(desk):
    masked = desk.mask("a.csv", "연락처\n1048217006.0\n010-4821-7006\n")
    assert desk.release("a.csv", masked) == "연락처\n01048217006\n01048217006\n"


@pytest.mark.parametrize(
    ("name", "head", "row", "tail"),
    [
        ("a.json", "[", '{"성명": "@", "010-4821-7006": 1},', "{}]"),
        ("a.xml", "<a>", "<r><성명>@</성명><n>1</n></r>", "</a>"),
        ("a.html", "<table><tr><th>n<th>성명", '<tr><td title="010-4821-7006">1<td>@', ""),
        ("a.html", "가", "<p>a<dl><dt>성명<dd>@</dd></dl>", ""),
    ],
)
def test_a_long_document_is_edited_in_turns_to_the_same_end(
    desk, monkeypatch, name, head, row, tail
):
    monkeypatch.setattr(draft, "_MOST_WAITING", 3)
    original = head + "".join(row.replace("@", f"노을{it}") for it in "가나다라마바사") + tail
    masked = desk.mask(name, original)
    assert "노을" not in masked
    assert "4821" not in masked
    assert desk.release(name, masked) == original


@pytest.mark.parametrize("way", ["entrance", "exit"])
def test_a_json_table_keeps_no_phone(desk, way):
    assert "1048217010" not in hidden(desk, way, "a.json", re.sub("[<>]", "", JSON["query"]))


@pytest.mark.parametrize("way", ["entrance", "exit"])
def test_a_sideways_sheet_keeps_no_phone(desk, way):
    data = workbook([["이름", "노을", "소리"], ["연락처", 1048217006, 1048217007]])
    assert cells(hidden(desk, way, "a.xlsx", data))[1] == ["연락처", "[전화번호-1]", "[전화번호-2]"]


@pytest.mark.parametrize("way", ["entrance", "exit"])
def test_each_part_of_a_phone_has_its_own_token_and_comes_back(desk, way):
    masked = hidden(desk, way, "a.xlsx", workbook(ROWS))
    parts = [cell for row in cells(masked)[1:] for cell in row[:3]]
    assert all(cell.startswith("[전화번호-") for cell in parts)
    assert len(set(parts)) == 5
    assert [row[3] for row in cells(masked)] == ["코드", "2026", "4821"]
    assert cells(desk.release("a.xlsx", masked)) == ROWS


@pytest.mark.parametrize("way", ["entrance", "exit"])
def test_a_part_of_a_phone_is_an_ordinary_number_elsewhere(desk, way):
    desk.mask("a.csv", "전화1,전화2,전화3\n010,4821,7009\n")
    assert hidden(desk, way, "b.txt", "합계 4821 원, 7009") == "합계 4821 원, 7009"
