import pytest
from hypothesis import given
from hypothesis import strategies as st

from garim.detect.patterns import Pattern
from garim.detect.scanner import Scanner
from garim.errors import DetectorError
from tests.detect.samples import found


@pytest.mark.parametrize("value", ["PL-12345678", "ＰＬ－１２３４５６７８", "PL‑1234\u200b5678"])
def test_a_pattern_sees_through_odd_spellings(value):
    text = f"증권\u200b은 {value}이고\ud800"
    assert found(text, Scanner([], {"policy_no": r"PL-\d{8}"}).scan(text)) == [(value, "policy_no")]


def test_a_pattern_written_with_an_odd_character_still_matches():
    assert Scanner([], {"code": r"Ａ–\d+"}).scan("Ａ–12") == [(0, 4, "code")]


def test_a_pattern_that_would_backtrack_for_ever_finishes():
    assert Scanner([], {"slow": r"(a+)+$"}).scan("a" * 100_000 + "b") == []


def test_an_invalid_pattern_is_refused_without_quoting_it():
    with pytest.raises(DetectorError, match='pattern "vip" is not a valid RE2') as raised:
        Scanner([], {"vip": "(?<=김민수)x"})
    assert "김민수" not in str(raised.value)
    assert raised.value.__context__ is None


@given(
    st.sampled_from(
        [
            r"ab*c",
            r"\ba{2,3}\b",
            r"(?i)A|[]b-]+c",
            r"\Qa-\E\p{Hangul}?",
            r"^a+|c$",
            r"(?P<n>a.)+?b",
            r"[[:alpha:]]\x2d",
        ]
    ),
    st.text("abc- 가", max_size=8),
    st.text("abc- 가", max_size=4),
)
def test_no_appended_text_changes_a_match_before_the_settled_index(regex, text, more):
    pattern = Pattern("kind", regex)
    index = pattern.settled(text)
    before = [span for span in pattern.detect(text) if span.start < index]
    assert [span for span in pattern.detect(text + more) if span.start < index] == before
