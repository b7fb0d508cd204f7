import pytest
from hypothesis import given
from hypothesis import strategies as st

import garim
from garim.drill import made_up
from garim.kinds import PERSONAL
from garim.policy.fields import compile_regex

SERIALS = st.integers(made_up.FIRST_SERIAL, 60_000)


@pytest.mark.parametrize(
    "regex",
    [
        r"PL-\d{8}",
        r"\b[A-Z]{2}\d{6,}\b",
        r"(?i)emp_\d{5}",
        r"\p{Hangul}{2}제\d+호",
        r"(AB|CD)/\d{7}",
    ],
)
def test_an_example_matches_its_pattern(regex):
    assert compile_regex(regex).fullmatch(made_up.example_of(regex))


def test_a_pattern_that_nothing_matches_has_no_example():
    assert made_up.example_of(r"a\bb") is None


@given(SERIALS, st.sampled_from([kind.name for kind in PERSONAL if kind.name != "person"]))
def test_no_shape_finds_an_unusual_spelling(serial, kind):
    assert not garim.detect(made_up.unusual(kind, serial), kinds=[kind])


def test_every_name_planted_in_free_text_is_one_that_the_name_model_finds():
    for name in set(map(made_up.common_name, range(1000))):
        text = f"배우자 {name} 님이 010-7342-1000 으로 연락 요청"
        assert garim.detect(text, kinds=["person"]) == [garim.Span(4, 7, "person")], name
