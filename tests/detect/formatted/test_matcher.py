from garim.detect.formatted.matcher import Matcher


def test_the_matches_are_the_same_before_and_after_warming_up():
    matcher = Matcher([b"ab", b"abc", b"bc"])
    cold = matcher.find(b"xabc", True)
    assert matcher.find(b"x" * 100_000, True) == []
    assert matcher.find(b"xabc", True) == cold == [(0, 1, 3), (1, 1, 4), (2, 2, 4)]
