import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from garim import FileRefused
from garim.formats import text as streaming

TABLE = "이름,연락처,금액\n김똠방,010-2345-6789,1000\n"
MASKED = "이름,연락처,금액\n[이름-1],[전화번호-1],1000\n"


@pytest.mark.parametrize(
    ("mark", "codec"),
    [("", "utf-8"), ("", "cp949"), *(("\ufeff", it) for it in ("utf-8", "utf-16le", "utf-16be"))],
)
@pytest.mark.parametrize("sample", [5, 1 << 20])
def test_the_output_keeps_the_encoding(desk, monkeypatch, mark, codec, sample):
    monkeypatch.setattr(streaming, "MEGABYTE", sample)
    masked = desk.mask("a.csv", (mark + TABLE).encode(codec))
    assert masked == (mark + MASKED).encode(codec)
    assert desk.release("a.csv", masked) == (mark + TABLE).encode(codec)


def test_utf_8_is_not_taken_for_a_tidier_encoding(desk):
    assert desk.mask("a.csv", "price,name\n€5,John Smith\n") == "price,name\n€5,[이름-1]\n"


def test_hangul_is_never_passed_as_western_letters(desk, monkeypatch):
    monkeypatch.setattr(streaming, "MEGABYTE", 5)
    with pytest.raises(FileRefused, match="is not text"):
        desk.mask("a.csv", "Café Zürich\n".encode("cp1252") + TABLE.encode("cp949"))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: "sep=|\n" + text.replace(",", "|"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n\n,,\n"),
        lambda text: text.replace(",", ", "),
        lambda text: text.rstrip(),
        lambda text: "고객 명단, 2026년\n\n" + text,
        lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
    ],
)
def test_a_table_as_people_save_it_changes_only_in_its_values(desk, save):
    assert desk.mask("A.CSV", save(TABLE)) == save(MASKED)


def test_a_western_file_gets_tokens_that_its_encoding_can_hold(desk):
    original = "name,city\nJosé Müller,Zürich\n".encode("cp1252")
    masked = desk.mask("a.csv", original)
    assert masked == "name,city\n[PERSON-1],Zürich\n".encode("cp1252")
    assert desk.release("a.csv", masked) == original


def test_the_encoding_is_judged_by_the_first_text_that_is_not_ascii(desk, monkeypatch):
    monkeypatch.setattr(streaming, "MEGABYTE", 1000)
    head = "1,2,3\n" * 3000 + "\n"
    assert desk.mask("a.csv", (head + TABLE).encode("cp949")) == (head + MASKED).encode("cp949")


@pytest.mark.parametrize("value", ["=1+1", "@SUM(A1)", "-2+3", "+82-10-2345-6789", "\t=1"])
def test_a_restored_value_never_becomes_a_formula(desk, value):
    assert desk.release("a.csv", f"a,{desk.token(value)}\n") == f"a,'{value}\n"


def test_a_restored_value_stays_in_its_cell(desk):
    value = 'a,"b"\nc'
    released = desk.release("a.csv", f"x,{desk.token(value)},y\n")
    assert list(csv.reader(io.StringIO(released))) == [["x", value, "y"]]


def test_a_value_that_the_encoding_lacks_is_refused_not_mangled(desk):
    with pytest.raises(FileRefused, match="save it as UTF-8"):
        desk.release("a.csv", f"이름,비고\n{desk.token('😀')},가나다\n".encode("cp949"))


def test_an_unclosed_quote_is_refused_with_its_row(desk):
    with pytest.raises(FileRefused, match="quote in row 2"):
        desk.mask("a.csv", 'a,b\n1,"2\n3,4\n')


@pytest.mark.parametrize(
    "data",
    [TABLE.encode()[:-22], TABLE.encode("utf-32"), TABLE.encode("utf-16be"), b"a\0\0\0b\1\2"],
)
def test_bytes_that_are_not_text_are_refused(desk, data):
    with pytest.raises(FileRefused, match="is not text"):
        desk.mask("a.csv", data)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('1 ,"\n', max_size=6), min_size=1, max_size=12), st.integers(1, 40))
def test_cells_stay_under_their_headings_wherever_batches_end(desk, monkeypatch, notes, batch):
    monkeypatch.setattr(streaming, "BATCH_CHARS", batch)
    monkeypatch.setattr(streaming, "_BLOCK_BYTES", 24)

    def table(name):
        written = io.StringIO()
        csv.writer(written).writerows([["memo", "CUST_NM"], *([note, name] for note in notes)])
        return written.getvalue()

    assert desk.mask("a.csv", table("Oak")) == table("[이름-1]")
