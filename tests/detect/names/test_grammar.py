import pytest

from garim.detect.names.grammar import COMMON_TITLES, HONORIFICS, TITLES, title_of


@pytest.mark.parametrize(
    ("word", "title"),
    [
        ("과장", "과장"),
        ("과장님께서는", "과장"),
        ("대표이사가", "대표이사"),
        ("환자분", "환자"),
        ("씨에게", "씨"),
        ("과장광고", ""),
        ("씨앗", ""),
        ("", ""),
    ],
)
def test_a_title_is_read_through_its_particles(word, title):
    assert title_of(word) == title


def test_common_titles_are_titles():
    assert COMMON_TITLES <= TITLES | HONORIFICS
