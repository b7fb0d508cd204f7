"""Tables in JSON and in workbooks, through the entrance and the exit."""

import io
import json
import re

import openpyxl
import pytest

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
    "two tables": (
        '[{"columns":["연락처"],"rows":[[<1048217010>]]},{"columns":["금액"],"rows":[[1500000]]}]'
    ),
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
