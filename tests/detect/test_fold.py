import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from garim.detect.fold import fold, may_hold_hangul, whole_letters
from garim.detect.span import Span

NFD = unicodedata.normalize("NFD", "김민수 José")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("０１０－２３４５＠ｘ", "010-2345@x"),
        ("1‑2–3−4ㅡ5", "1-2-3-4-5"),
        ("a\u00a0b\u3000c", "a b c"),
        ("0\u200b1\ufeff0\u00ad", "010"),
        ("𝟎𝟏𝟎 ٠١٠ 0️⃣", "010 010 0"),
        (NFD, "김민수 José"),
        ("①010 x² 😀", "①010 x² 😀"),
    ],
)
def test_odd_spellings_become_plain(text, plain):
    assert fold(text).text == plain


def test_a_text_with_a_syllable_is_never_ruled_out():
    for filler in ("", "é " * 5000):
        assert all(may_hold_hangul(filler + syllable) for syllable in "가나쿠힣")
    assert not may_hold_hangul("é " * 5000)


def test_a_span_returns_to_the_original_without_the_invisible_characters_round_it():
    text = f"\u200b{NFD}\u200b!"
    [(start, end, _)] = fold(text).unfold([Span(0, 8, "person")])
    assert text[start:end] == NFD


@given(
    st.text("a1 김０－\u200b\u00ad😀")
    | st.text("김민é 1").map(lambda t: unicodedata.normalize("NFD", t))
)
def test_every_folded_character_maps_to_the_characters_it_came_from(text):
    folded = fold(text)
    for n, char in enumerate(folded.text):
        assert fold(text[folded.offset(n) : folded.offset(n + 1)]).text == char


def test_a_syllable_that_may_still_grow_is_left_off():
    assert whole_letters(unicodedata.normalize("NFD", "김고")) == unicodedata.normalize("NFD", "김")


@pytest.mark.parametrize(
    "odd", ["０", "\u00a0", "\u00ad", "\u200b", "𝟎", "\U000e0041", NFD, "“😀\ud800”"]
)
def test_a_long_text_folds_as_a_short_one_does(odd):
    assert fold("가" * 5000 + odd).text == "가" * 5000 + fold(odd).text
