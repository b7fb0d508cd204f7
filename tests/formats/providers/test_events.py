import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from garim.formats.providers.escapes import Unescaper
from garim.formats.providers.events import DONE, EventReader

CUTS = st.lists(st.integers(0, 120), max_size=12)


def cut(whole, cuts):
    return [whole[start:end] for start, end in pairwise([0, *sorted(cuts), None])]


@given(CUTS, st.sampled_from(["\n", "\r\n", "\r"]))
def test_events_are_read_however_they_are_cut_and_their_lines_end(cuts, newline):
    lines = [
        ": alive",
        "",
        "event: a",
        'data: {"a":',
        'data:"가"}',
        "",
        "data: [DONE]",
        "",
        'data: {"b',
    ]
    reader = EventReader()
    pieces = filter(None, cut(newline.join(lines).encode(), cuts))
    assert [event for piece in pieces for event in reader.feed(piece)] == [{"a": "가"}, DONE]


@given(st.text('가\\u0"\n😀d8', max_size=20), CUTS)
def test_unescaping_keeps_the_value_however_it_is_cut(text, cuts):
    unescaper = Unescaper()
    *pieces, last = cut(json.dumps(text), cuts)
    spelled = "".join(unescaper.feed(piece, False) for piece in pieces) + unescaper.feed(last, True)
    assert spelled == json.dumps(text, ensure_ascii=False)
