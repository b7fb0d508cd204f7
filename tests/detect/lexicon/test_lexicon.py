import unicodedata
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from garim.detect import lexicon
from garim.detect.lexicon import Lexicon, crowd
from garim.detect.lexicon.index import finder_of

VALUES = {
    "person": [
        *("김민수", "남궁서연", "정산서", "이정도", "이미지", "한민국", "이용하", "박 서 준"),
        *("이준", "이상", "정산", "고양", "金敏洙", "마이클 브라운"),
        *("Mark", "Will", "John", "Al", "Mary Jane", "José Núñez", "İpek Kaya"),
    ],
    "account": ["110-452-987654"],
    "address": ["서울 마포구 새싹로 12"],
    "value": ["A", "7", "없음", "N/A", "2024", "10000", "---", "48213", "AB12", "당뇨"],
}
KNOWN = Lexicon(VALUES)


def marked(text, known=KNOWN):
    for start, end, _ in reversed(known.detect(text)):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    return text


def unmarked(text):
    return text.replace("⟦", "").replace("⟧", "")


CASES = """
⟦김민수⟧는 어제 왔고 ⟦김민수⟧님께 안내했습니다
고객⟦김민수⟧입니다 / 난⟦김민수⟧야 / ⟦김민수⟧보험료얼마 / ⟦김민수⟧집 / ⟦김민수⟧2
⟦남궁서연⟧과장님이 ⟦김 민 수⟧와 ⟦김 민수⟧를 찾음
⟦박서준⟧과 ⟦박 서준⟧과 ⟦박 서 준⟧
⟦마이클 브라운⟧과 ⟦마이클브라운⟧, ⟦金敏洙⟧씨
정산서류를 대한민국에서 이용하시면 이미지파일이 옵니다
⟦정산서⟧가 왔고 ⟦이미지⟧님도 왔다
이 정도면 됩니다
⟦이준⟧은 왔고 고객 ⟦이준⟧ 님과 담당자⟦이준⟧입니다
이준비는 많이준다
이상한 점은 100만원 이상 고객의 정산 담당자가 이상 없음이라 한 것
담당자 이상 없음, 고양이 사료
⟦이상⟧ 님, ⟦이상⟧씨가, ⟦이상⟧ 고객님, ⟦이상⟧ 과장은, ⟦이상⟧에게
성명: ⟦이상⟧ 주소 없음
제 이름은 ⟦이상⟧입니다
고객 ⟦이상⟧(010-2345-6789)
| 7 | ⟦이상⟧ | 서울 |
{"name": "⟦정산⟧"}
⟦이상⟧
Please mark it; I will ask ⟦Mark⟧ and ⟦Will⟧. Marks, remark.
Mark the invoice as paid. Will you? I gave ⟦Mark⟧ the book. ⟦Will⟧ is here.
⟦john⟧, ⟦JOHN⟧에게, johnson, et al. and ⟦Al⟧
⟦MARY JANE⟧, ⟦Jane, Mary⟧, ⟦josé núñez⟧ and ⟦İpek Kaya⟧, not Mary Janeway
⟦110-452-987654⟧로, ⟦110452987654⟧, 1,⟦110 452 987654⟧,3, ID⟦110-452-987654⟧
9110-452-987654 110-452-9876543
⟦서울 마포구 새싹로 12⟧로, 서울 마포구 새싹로 123
A 7 없음 N/A 2024 10000 ---
⟦48213⟧번, 1.48213, 48213.5, X48213, [값-48213], ⟦ab12⟧, AB123
⟦당뇨⟧가 있고 당뇨병은 아님
😀 ⟦김민수⟧ 𠀀 ⟦이준⟧ \ud800 ⟦Mark⟧
⟦김\u200b민\u200d수⟧님, ⟦Ｍａｒｋ⟧, ⟦Mary\u00a0Jane⟧
""".strip().split("\n")


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_values_are_found_where_they_stand_as_themselves(case, form):
    case = unicodedata.normalize(form, case)
    assert marked(unmarked(case)) == case


def test_a_value_may_wrap_at_a_space():
    assert marked("to Mary\nJane") == "to ⟦Mary\nJane⟧"


def test_values_listed_in_nfd_or_with_stray_spaces_match_plain_text():
    known = Lexicon({"person": [unicodedata.normalize("NFD", " 김민수\ufeff\r"), "", " "]})
    assert marked("김민수님", known) == "⟦김민수⟧님"


def test_the_longest_value_wins_and_keeps_its_kind():
    known = Lexicon({"person": ["김민수", "Mary"], "value": ["김민수", "Mary 김민수 상회"]})
    assert known.detect("Mary 김민수 상회, 김민수") == [(0, 11, "value"), (13, 16, "person")]


def test_bytes_that_straddle_two_characters_are_no_match():
    assert Lexicon({"value": ["\uacb0\uacb0"]}).detect("\uacac\ub0ac\ub000") == []


with patch.object(lexicon, "CROWD", 1):
    CROWDED = Lexicon(VALUES)
    with patch.object(crowd, "CrowdFinder", lambda keys, numbers, _: finder_of(keys, numbers)):
        BY_AUTOMATON = Lexicon(VALUES)


@pytest.mark.parametrize(
    "case",
    [
        "⟦김민수⟧는 ⟦김민수⟧보험료, 고객⟦김민수⟧, 오늘⟦김민수⟧님, 전⟦김민수⟧입니다",
        "이미지를 ⟦이미지⟧ 님께, 수정산서가",
        "⟦이준⟧은 ⟦이준⟧ 님과 담당자⟦이준⟧입니다",
        "성명: ⟦이상⟧, 이상 없음",
    ],
)
def test_among_very_many_names_doubtful_ones_need_evidence(case):
    assert marked(unmarked(case), CROWDED) == case


def test_very_many_values_of_another_kind_leave_names_as_easy_to_find():
    with patch.object(lexicon, "CROWD", 2):
        known = Lexicon({"person": ["김민수"], "value": ["AB12", "AB13", "AB14"]})
    assert marked("김 민수와 난김민수야", known) == "⟦김 민수⟧와 난⟦김민수⟧야"


def test_one_part_of_a_split_number_is_no_value():
    known = Lexicon({"phone": ["2345"], "secret": ["7391"]})
    assert marked("2345 7391", known) == "2345 ⟦7391⟧"


def test_one_string_in_place_of_a_collection_is_refused():
    with pytest.raises(TypeError, match="collection"):
        Lexicon({"person": "김민수"})


def test_an_empty_lexicon_finds_and_holds_nothing():
    empty = Lexicon({"person": []})
    assert (empty.detect("김민수"), empty.settled("김민"), empty.suspects(["김"])) == ([], 2, [])


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("", ""),
        ("안녕하세요 오늘은", ""),
        ("담당은 김민", "김민"),
        ("담당은 김민수", "김민수"),
        ("담당은 김민수님 ", ""),
        ("담당은 이상 ", "이상 "),
        ("계좌 110-452", "110-452"),
        ("계좌 110-453", ""),
        ("글" * 5000 + " Mary J", "Mary J"),
        ("담당은 김" + "\u200b" * 500, "김" + "\u200b" * 500),
    ],
    ids=range(10),
)
def test_only_a_tail_that_could_become_a_value_is_held(text, held):
    assert text[KNOWN.settled(text) :] == held


PIECES = [
    *(value for values in VALUES.values() for value in values),
    *(" ", " ", " ", "\n", "\u200b", "\u0301", "\u11a8", "\u1100", "\u1161", "😀"),
    *",.-(|:]9e님씨류이은김",
    *("과장", "에게", "성명", "고객님", "the", "010", "민수", "입니다", "(남,"),
]
TEXTS = st.builds(
    lambda pieces, form: unicodedata.normalize(form, "".join(pieces)),
    st.lists(st.sampled_from(PIECES), max_size=14),
    st.sampled_from(["NFC", "NFD"]),
)


def check_every_cut(text, known=KNOWN):
    final = known.detect(text)
    for cut in range(len(text) + 1):
        index = known.settled(text[:cut])
        early = [span for span in known.detect(text[:cut]) if span.start < index]
        assert early == [span for span in final if span.start < index]
        assert all(span.end <= index for span in early)


@settings(max_examples=300, deadline=None)
@given(TEXTS, st.sampled_from([KNOWN, CROWDED]))
def test_what_is_settled_never_changes(text, known):
    check_every_cut(text, known)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_what_is_settled_never_changes_in_a_long_answer(form):
    check_every_cut(unicodedata.normalize(form, unmarked("\n".join(CASES[:24]))[:700]))


@given(st.lists(TEXTS, max_size=5))
def test_suspects_include_every_text_with_a_find(texts):
    assert {n for n, text in enumerate(texts) if KNOWN.detect(text)} <= set(KNOWN.suspects(texts))


@given(TEXTS, TEXTS)
def test_thirty_two_characters_of_left_context_are_enough(earlier, later):
    text = (earlier + " ").replace("\u200b", "") * 3 + "\n" + later
    start = len(text) - len(later)
    skipped = max(start - 32, 0)
    near = [(a + skipped, b + skipped) for a, b, _ in KNOWN.detect(text[skipped:])]
    assert [s[:2] for s in KNOWN.detect(text) if s.start >= start] == [
        span for span in near if span[0] >= start
    ]


CUES = [*'(,;|"*= \t[0', "님", "고객", "담당자", "선생님", "께", "군", ", 010", "(서명)", "이름은"]


@settings(max_examples=600)
@given(
    st.lists(
        st.sampled_from(["이상", "이준", "김민수", "이미지"] * 4 + CUES + PIECES[-30:]), max_size=9
    ).map("".join)
)
def test_a_crowd_drops_only_matches_that_the_rules_refuse(text):
    with patch.object(crowd, "FEW", 0):
        assert CROWDED.detect(text) == BY_AUTOMATON.detect(text)


@pytest.mark.parametrize("copies", [1, 90])
def test_a_crowd_finds_what_the_automaton_finds(copies):
    text = unmarked("\n".join(CASES)) * copies
    assert CROWDED.detect(text) == BY_AUTOMATON.detect(text) != []
