from collections import defaultdict
from random import Random

import pytest

from training.romanise import spellings
from training.templates import Templates, mark, particle, unmark


@pytest.mark.parametrize(
    ("before", "form", "spelled"),
    [
        ("김민수", "은", "는"),
        ("이준", "와", "과"),
        ("김철", "으로", "로"),
        ("이준", "으로", "으로"),
        (mark("김민수"), "이에요", "예요"),
        ("김민수", "이랑", "랑"),
    ],
)
def test_a_particle_agrees_with_the_syllable_before_it(before, form, spelled):
    assert particle(before, form) == spelled


def test_marks_become_offsets():
    assert unmark(f"고객 {mark('이준')}과 {mark('Al')}")[:2] == ("고객 이준과 Al", [(3, 5), (7, 9)])


def test_a_syllable_is_romanised_by_custom_and_by_rule():
    assert (spellings("김"), spellings("민")) == (["kim", "gim"], ["min"])


def test_the_same_seed_gives_the_same_text_with_no_markup_left():
    class EverySlot(defaultdict):
        def __contains__(self, slot):
            return slot.isascii() and slot[0] != "#" and len(slot) > 3

    def passages():
        templates = Templates(Random(1), EverySlot(lambda: lambda: mark("가")))
        return [unmark(templates.draw("everyday")) for _ in range(200)]

    first = passages()
    assert first == passages()
    assert len({example.text for example in first}) > 150
    assert not any("{" in example.text for example in first)
