import pytest
from yaml import load

from garim.policy.loader import Loader, RepeatedKey


def test_only_plain_numbers_and_true_and_false_are_not_text():
    text = "[no, on, 010, 9:30, 0x1F, =, 11_12, 0, -3, .5, 1e3, true, ~]"
    words = ["no", "on", "010", "9:30", "0x1F", "=", "11_12"]
    assert load(text, Loader) == [*words, 0, -3, 0.5, 1000.0, True, None]


def test_a_key_may_be_repeated_only_over_a_merge():
    assert load("a: &a {x: 1}\nb: &b {<<: *a, x: 2}\nc: {<<: *b}", Loader)["c"] == {"x": 2}
    with pytest.raises(RepeatedKey):
        load("a: {x: 1, x: 2}", Loader)
