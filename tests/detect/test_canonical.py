import unicodedata

import pytest

from garim.detect.canonical import canonical, canonical_many
from garim.kinds import BUILT_IN
from tests.detect.samples import mixtures

SAME = [
    (
        "phone",
        [
            "01023456789",
            "010-2345-6789",
            "+82 10-2345-6789",
            "+82 (0)10 2345 6789",
            "공일공 이삼사오 육칠팔구",
            "０１０－２３４５－６７８９",
            "1023456789",
            "1023456789.0",
            "821023456789",
            "010에 2345에 6789",
        ],
    ),
    ("phone", ["02-345-6781", "(02) 345-6781", "+82-2-345-6781", "02)345-6781"]),
    ("phone", ["+1 (415) 555-2671", "+14155552671", "415-555-2671"]),
    (
        "email",
        [
            "minsu.k@example.com",
            "MinSu.K@Example.COM",
            "minsu.k 골뱅이 example 닷 com",
            "minsu.k[at]example[dot]com",
        ],
    ),
    ("email", ["minsu@naver.com", "minsu골뱅이네이버닷컴"]),
    (
        "birthdate",
        [
            "1990.01.01",
            "1990년 1월 1일",
            "1990-01-01 00:00:00",
            "19900101",
            "1990. 1. 1.",
            "January 1, 1990",
            "1st Jan 1990",
        ],
    ),
    ("person", ["김민수", "김 민 수", " 김민수 ", unicodedata.normalize("NFD", "김민수")]),
    ("rrn", ["900101-1234568", "9001011234568", "900101 1234568"]),
    ("card", ["4111 1111 1111 1111", "4111-1111-1111-1111"]),
    ("plate", ["12가 3456", "12가3456"]),
    ("iban", ["DE89 3704 0044 0532 0130 00", "de89370400440532013000"]),
]

DIFFERENT = [
    (
        "phone",
        [
            "010-1111-2222",
            "010-1111-2222 내선 3",
            "010-1111-2222 x3",
            "없음",
            "",
            " ",
            "010-1111-2222-3",
        ],
    ),
    ("phone", ["+1 415 555 2671", "+44 415 555 2671", "0415552671"]),
    ("phone", ["(820) 234-5678", "02-345-678", "(821) 234-5678", "0212345678", "+82 2-1234-5679"]),
    ("phone", ["010-1111-2222/3", "010-1111-2222/33", "010-1111-22223", "010-1111-2222, 3"]),
    (
        "birthdate",
        [
            "1990-01-01",
            "1990-01-01 09:30:00",
            "90.01.01",
            "01/02/1990",
            "02/01/1990",
            "1990-11-01",
            "1990-1-11",
        ],
    ),
    ("email", ["a.b@x.com", "ab@x.com", "a.b+c@x.com", "a@x.com, b@x.com"]),
    ("person", ["Ann Lee", "AnnLee", "Anne Lee"]),
    ("secret", ["abc", "ABC", "abc ", "ａｂｃ"]),
    ("ip", ["1.11.1.1", "11.1.1.1"]),
    ("value", ["010-2345-6789", "01023456789"]),
    (
        "account",
        ["0123456789", "123456789", "국민 123456789", "신한 123456789", "-123456789", "1234567.89"],
    ),
    ("plate", ["12가3456", "12나3456", "12오3456", "1253456", "12구3456", "1293456"]),
]


@pytest.mark.parametrize(("kind", "spellings"), SAME)
def test_every_spelling_of_a_value_has_one_key(kind, spellings):
    assert len({canonical(kind, spelling) for spelling in spellings}) == 1


@pytest.mark.parametrize(("kind", "values"), DIFFERENT)
def test_different_values_never_share_a_key(kind, values):
    assert len({canonical(kind, value) for value in values}) == len(values)


def test_a_cell_out_of_shape_is_its_own_key():
    assert canonical("phone", "010-1111-2222 내선 3") == "010-1111-2222 내선 3"


@pytest.mark.parametrize("kind", BUILT_IN)
def test_many_at_once_give_the_same_keys(kind):
    values = [value for _, values in SAME + DIFFERENT for value in values] + list(mixtures(200))
    assert canonical_many(kind, values) == [canonical(kind, value) for value in values]
    for value in values:
        assert canonical_many(kind, [value] * 20) == [canonical(kind, value)] * 20
    assert canonical_many(kind, []) == []
