from hypothesis import given
from hypothesis import strategies as st

from garim.tokens.numbers import Numbers, runs_of

NUMBERS = st.lists(st.integers(1, 60))


@given(st.lists(NUMBERS, max_size=5), NUMBERS)
def test_ranges_hold_exactly_the_numbers_that_were_added(batches, asked):
    numbers, plain = Numbers(), set()
    for batch in batches:
        plain.update(batch)
        for run in runs_of("phone", sorted(set(batch))):
            numbers.add(run.first, run.last)
    assert numbers.present(asked) == sorted(plain.intersection(asked))
    assert numbers.absent(asked) == [number for number in asked if number not in plain]
