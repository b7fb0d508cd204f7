import subprocess
import sys

import pytest

from garim.detect.scanner import FORMATTED, Scanner, detect
from garim.detect.span import Span
from garim.errors import DetectorError, GarimError
from tests.detect.samples import PLAIN, found, mixtures


class Fixed:
    def __init__(self, *spans):
        self.spans = spans

    def detect(self, text):
        return self.spans


class Broken:
    def detect(self, text):
        yield Span(0, 1, "x")
        raise ValueError(text)


def test_only_the_kinds_asked_for_are_found():
    text = "010-2345-6789 a@example.com"
    assert found(text, detect(text, ["email"])) == [("a@example.com", "email")]
    assert detect(text, "phone") == detect(text, iter(["phone"])) == [Span(0, 13, "phone")]
    assert detect(text, []) == []


def test_an_unknown_kind_is_refused_with_the_known_ones():
    with pytest.raises(GarimError, match=r"unknown kind 'phon'; the kinds are person, phone"):
        detect("", ["phon"])


def test_bytes_are_refused():
    with pytest.raises(GarimError, match="takes a str, not bytes"):
        detect(b"010-2345-6789")


def test_overlaps_merge_and_leave_no_remainder():
    scanner = Scanner([], detectors=[Fixed((4, 9, "b"), (0, 5, "a"), (8, 14, "c"), (14, 15, "d"))])
    assert scanner.scan("x" * 20) == [Span(0, 14, "c"), Span(14, 15, "d")]


@pytest.mark.parametrize(
    ("longer", "shorter", "kind"),
    [
        ("email", "secret", "secret"),
        ("person", "address", "address"),
        ("address", "phone", "address"),
    ],
)
def test_a_merged_span_keeps_a_restricted_kind_and_is_a_person_last(longer, shorter, kind):
    scanner = Scanner([], detectors=[Fixed((0, 9, longer), (2, 4, shorter))])
    assert scanner.scan("x" * 9) == [Span(0, 9, kind)]


def test_a_pattern_names_a_value_that_a_built_in_kind_matches_too():
    assert Scanner(FORMATTED, {"policy_no": r"\d{3}-\d{3}-\d{6}"}).scan("110-452-987654") == [
        Span(0, 14, "policy_no")
    ]


def test_a_detector_that_raises_stops_the_call_and_leaks_nothing():
    scanner = Scanner(FORMATTED).with_detectors(Broken())
    for call in (scanner.scan, lambda text: scanner.scan_many([text])):
        with pytest.raises(DetectorError, match="Broken raised ValueError") as raised:
            call("김민수")
        assert "김민수" not in str(raised.value)
        assert raised.value.__cause__ is None
        assert raised.value.__context__ is None


@pytest.mark.parametrize(
    "span", [(0, 9, "x"), (-1, 2, "x"), (2, 1, "x"), (0.5, 2, "x"), (0, 1), None]
)
def test_a_span_that_is_not_in_the_text_stops_the_call(span):
    with pytest.raises(DetectorError):
        Scanner([], detectors=[Fixed(span)]).scan("abc")


def test_with_detectors_leaves_the_original_scanner_alone():
    scanner = Scanner(["phone"])
    assert scanner.with_detectors(Fixed((0, 1, "x"))).scan("a") == [Span(0, 1, "x")]
    assert scanner.scan("a") == []


def test_many_texts_give_what_each_gives_alone():
    patterns = {"whole": r"^\d{4}$", "quoted": r'"[^"]*"', "maybe": r"(?:^x)?"}
    scanner = Scanner(FORMATTED | {"address"}, patterns)
    halves = [
        half for text in PLAIN for n in range(0, len(text), 9) for half in (text[:n], text[n:])
    ]
    texts = [*halves, *mixtures(500), "", "1234", "１２３４", "1234", "x"]
    expected = {n: spans for n, text in enumerate(texts) if (spans := scanner.scan(text))}
    assert scanner.scan_many(texts) == expected
    assert scanner.scan_many([]) == {}


def test_a_column_of_few_outlines_gives_what_each_cell_gives_alone():
    scanner = Scanner(FORMATTED)
    texts = [text for text in [*PLAIN, *mixtures(300)] if "\0" not in text for _ in range(8)]
    for column in (texts, [*texts, "a\0b 010-2345-6789"]):
        expected = {n: spans for n, text in enumerate(column) if (spans := scanner.scan(text))}
        assert scanner.scan_many(column) == expected


def test_many_texts_give_the_names_that_each_gives_alone():
    texts = ["김민수님께 안내", "없음", "김민수님께 안내"]
    assert Scanner().scan_many(texts) == {0: [Span(0, 3, "person")], 2: [Span(0, 3, "person")]}


def test_texts_that_were_read_ahead_give_the_same_spans():
    scanner, texts = Scanner(), ["김민수님 010-2345-6789", "없음", "a@example.com"]
    ahead = scanner.read_ahead(["박서준 과장", *texts])
    extended = scanner.with_detectors(Fixed((0, 1, "x")))
    for _ in range(2):
        assert extended.scan_many(texts, ahead) == extended.scan_many(texts)
    assert scanner.scan_many(["010-1111-2222", *texts], ahead)[0] == [Span(0, 13, "phone")]
    assert Scanner({"email"}).scan_many(texts, ahead) == {2: [Span(0, 13, "email")]}


def test_spans_are_sorted_disjoint_and_inside_any_text():
    for text in mixtures(500, seed=2):
        edges = [edge for span in detect(text) for edge in span[:2]]
        assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


def test_finding_formatted_values_loads_nothing_heavy():
    code = (
        "import sys; from garim.detect.scanner import detect, FORMATTED;"
        "detect('010-2345-6789', FORMATTED); print({'numpy', 'pydantic', 're2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("최민석(1988.12.03, 서울) 외 2명", ["1988.12.03"]),
        ("최민석（１９８８.12.03）", ["１９８８.12.03"]),
        ("자녀 김도윤(2018.05.06), 이민서 님(850302)", ["2018.05.06", "850302"]),
        ("박서준(M/1988-12-16)\n김민수 1964.11.21 010-3333-4444", ["1988-12-16", "1964.11.21"]),
        ("배기철이고요 680214요\n남준혁\t930317\t정상", ["680214", "930317"]),
        ("김민수 350101원, 박서준 500000, 이민서 451201,300", []),
        ("임서윤(2024.03.02), 한서율(2013.12.31.) 퇴사, 박민호(2015.01.05~2019.12.31)", []),
        ("김현수(20190342), 설립(1988.12.03), 김민수 1998.03.02 입사", []),
    ],
)
def test_an_old_date_beside_a_name_is_a_birthdate(text, dates):
    spans = Scanner().scan(text)
    assert [text[start:end] for start, end, kind in spans if kind == "birthdate"] == dates
    assert Scanner().scan_many(["", text]) == {1: spans}
    assert {span.kind for span in Scanner({"person"}).scan(text)} == {"person"}
