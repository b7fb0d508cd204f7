import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from garim.kinds import BUILT_IN, Kind
from garim.tokens.syntax import Token, TokenSyntax

SYNTAX = TokenSyntax([*BUILT_IN.values(), Kind("code2", "코드2", "CODE2")], "ko")


@pytest.mark.parametrize(
    "spelling",
    [
        "[전화번호-12]",
        "[PHONE-12]",
        "[phone-12]",
        "전화번호-12",
        "PHONE-12",
        r"\[전화번호-12\]",
        r"\[전화번호\-12\]",
        "[전화번호 12]",
        "[전화번호_12]",
        "[전화번호12]",
        "[ 전화번호 - 12 ]",
        "［전화번호－１２］",
        "【전화번호–12】",
        unicodedata.normalize("NFD", "[전화번호-12]"),
    ],
)
def test_a_damaged_token_is_read(spelling):
    [mention] = SYNTAX.find(f"가 {spelling}로")
    assert mention == (2, 2 + len(spelling), Token("phone", 12))


@pytest.mark.parametrize(
    "text",
    ["[전화번호]", "전화번호 1", "전화번호-010-1234", "결과값-1", "PHONE-1A", "값-1.5", "[코드21]"],
)
def test_what_is_ambiguous_is_not_a_token(text):
    assert SYNTAX.find(text) == []


def test_the_backslash_of_a_windows_path_is_not_part_of_a_token():
    assert [m[:2] for m in SYNTAX.find(r"C:\[이름-1]\[이름-2]\a.txt")] == [(3, 9), (10, 16)]


def test_every_kind_is_read_back_in_both_languages():
    for language in ("ko", "en"):
        syntax = TokenSyntax(BUILT_IN.values(), language)
        for kind in BUILT_IN:
            assert SYNTAX.read(syntax.write(Token(kind, 7))) == Token(kind, 7)


PIECES = st.sampled_from(
    ["[", "]", "이름", "IP", "주소", "-", "1", "2", " ", "\\", "가" * 130, "_"]
)


@given(st.lists(PIECES | st.just("[이름-1]"), max_size=30).map("".join))
def test_the_quick_search_finds_what_a_plain_one_does(text):
    plain = [match.span() for match in SYNTAX._mention.finditer(text)]
    assert [mention[:2] for mention in SYNTAX.find(text)] == plain
    assert not plain or SYNTAX.may_hold(["", text]) == [1]
