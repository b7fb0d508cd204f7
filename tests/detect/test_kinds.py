"""A value planted in a sentence is found whole, with its kind, however it is spelled."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from garim.detect.scanner import FORMATTED, detect
from tests.detect.samples import found

VALUES = [
    ("phone", "", "010-2345-6789"),
    ("phone", "", "010-23456-789"),
    ("plate", "", "서울 강남 가 1234"),
    ("phone", "", "031-234-5678"),
    ("phone", "", "+44 20 7946 0958"),
    ("email", "", "min.su+a@example.co.kr"),
    ("rrn", "", "900101-1234567"),
    ("rrn", "", "210305-3987650"),
    ("foreigner_id", "", "900101-5234567"),
    ("passport", "", "M123A4567"),
    ("driver_license", "", "11-12-345678-90"),
    ("account", "", "110-452-987654"),
    ("account", "계좌 ", "301023456789"),
    ("card", "", "4111 1111 1111 1111"),
    ("plate", "", "123가 4567"),
    ("ip", "", "203.0.113.45"),
    ("ssn", "", "123-45-6789"),
    ("iban", "", "GB82 WEST 1234 5698 7654 32"),
    ("birthdate", "생년월일 ", "1990년 1월 1일"),
    ("secret", "", "ghp_" + "a1B2" * 9),
    ("address", "", "서울 마포구 새싹로 12길 34, 101동 1203호"),
    ("address", "", "350 Fifth Avenue, New York, NY 10118"),
]
RESPELLINGS = [
    str,
    lambda text: text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)}),
    lambda text: text.replace("-", "–").replace(" ", "\u00a0"),
    "\u200b".join,
    lambda text: unicodedata.normalize("NFD", text),
]
SAID = ["공영", "일", "이", "삼", "사", "오", "육", "칠", "팔", "구"]


@pytest.mark.parametrize(("kind", "label", "value"), VALUES)
def test_a_value_is_found_whole_in_every_spelling_and_setting(kind, label, value):
    settings = [
        ("", ""),
        ("바뀐 것은 ", "이고 3건"),
        ("(", ")"),
        ("2024-03-15, ", "; 128,000원"),
        ('"', '"'),
    ]
    for respell in RESPELLINGS:
        for before, after in settings:
            text = before + respell(label) + respell(value) + after
            assert found(text, detect(text, FORMATTED | {"address"})) == [(respell(value), kind)]


@settings(max_examples=200)
@given(
    st.integers(2000_0000, 9999_9999).map("010{}".format),
    st.lists(st.booleans(), min_size=11, max_size=11),
    st.sampled_from(["", " ", "-", "에 "]),
    st.sampled_from(["", "로 전화", "이고요", "입니다"]),
)
def test_a_mobile_number_is_found_with_any_of_its_digits_spelled(digits, spelled, gap, after):
    said = [
        SAID[int(digit)][0] if spell else digit
        for digit, spell in zip(digits, spelled, strict=True)
    ]
    value = gap.join("".join(group) for group in (said[:3], said[3:7], said[7:]))
    text = f"번호가 {value}{after}"
    assert found(text, detect(text, FORMATTED)) == [(value, "phone")]
