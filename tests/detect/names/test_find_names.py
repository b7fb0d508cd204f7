import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from garim.detect.names.assembly import completed
from garim.detect.names.network import WEIGHTS
from garim.detect.names.page import LONGEST
from garim.detect.scanner import Scanner

SCANNER = Scanner({"person"})
find_names = SCANNER.scan

CASES = [
    # Particles and titles stay outside the span.
    "⟦김민수⟧는 어제 왔고 ⟦김민수⟧님께 안내했습니다",
    "⟦박서연⟧ 고객님 상담 기록",
    "⟦김지은⟧은 휴가이고 ⟦최도윤⟧과장이 대신합니다",
    "고객⟦김민수⟧님 확인 바랍니다",
    # Sorts of name.
    "고객 ⟦이준⟧ 님과 ⟦남궁서연⟧ 과장",
    "피보험자 ⟦오말순⟧(1948년생)의 보호자 ⟦최덕배⟧ 씨",
    "상속인 ⟦朴炯洙⟧의 인감증명서",
    "영문명은 ⟦HONG GILDONG⟧이고 동행인은 ⟦Seo-yeon Park⟧입니다",
    "대표이사 ⟦백 준 서⟧ (인)",
    "참석: ⟦마이클 브라운⟧ 이사, ⟦다나카 히로시⟧ 고문",
    "⟦박*수⟧ 고객님",
    "경찰은 ⟦김⟧ 씨를 불렀다",
    "Please ask ⟦Priya Raman⟧ whether Dr. ⟦Kowalski⟧ has signed.",
    "My name is ⟦Björn K. Lindqvist⟧ and I live in Stockholm.",
    # Places where names stand.
    "⟦홍길동⟧",
    "⟦서지안⟧ 이번달 보험료 얼마야",
    "| 20193 | ⟦길준호⟧ | 경영지원 | 4.5 |",
    "101-302,⟦방기철⟧,214300,미납",
    '{"buyer": "⟦위재곤⟧", "item": "복분자즙"}',
    "참석자: ⟦노형권⟧, ⟦하연묵⟧, ⟦정다겸⟧",
    "감사합니다.\n인사팀 ⟦한서율⟧ 드림",
    "😀 ⟦김\u200b민수⟧ 님 𠀀 \ud800 담당 ⟦이서연⟧",
    # A label, a heading or a list gives away even an everyday word.
    "성명: ⟦이상⟧  생년월일: 1978. 3. 9.",
    "제 이름은 ⟦정의⟧입니다. 성명(한글) ⟦문화⟧ (한자)",
    "상담사: 성함 말씀해 주시겠어요?\n고객: 네 ⟦정성⟧이요.",
    "성명\t부서\n⟦정산⟧\t재무\n⟦오만⟧\t총무\n합계\t2",
    "| 이름 | 관계 |\n|---|---|\n| ⟦이슬⟧ | 본인 |\n| 공란 | - |",
    "참석: ⟦정우⟧, ⟦혜린⟧, ⟦태민⟧, ⟦수아⟧, 기획",
    "보증인 ⟦방실⟧(생년월일: 61.09.30), 퇴직자 ⟦뇌성진⟧(사번 A10293)",
    "⟦응웬티흐엉⟧(외국인등록번호 950101-6780012)의 체류기간",
    "피해자(여, 27세), 보호자 남편(790101-1234567), 개인정보(생년월일 6자리), 조카(남, 7세)",
    # Common given names in a chat.
    "⟦수빈⟧: 내일 몇 시?\n⟦태호⟧: 3시\n장소: 미정",
    "ㅇㅋ ⟦민지⟧한테도 말해둘게",
    # Typed with no spaces.
    "계약자⟦박준모⟧피보험자⟦박서아⟧수익자⟦이미영⟧으로변경요청",
    "어제온⟦김순자⟧할머니통장재발급해드렸어요",
    "내일⟦강지원⟧대리휴가라서제가대신⟦임순옥⟧어르신방문할게요",
    "이번주금요일까지정산서류제출해주시고최종선정자는주소지인서울로부탁드려요",
    # Under a key or a heading for a person's role, and before a person's number.
    '{"insuredName": "⟦공정⟧", "agentNm": "⟦고요⟧", "productName": "정기", "lastName": "⟦Long⟧"}',
    "<CUST_NM>⟦성공⟧</CUST_NM> rcvrNm=⟦하지만⟧ fileName=정산",
    "| 차주 | 잔액 | 담당 |\n|---|---|---|\n| ⟦소원⟧ | 31 | ⟦진주⟧ |\n| ⟦장미⟧ | 8 | 미정 |",
    "고객명   상태\n⟦이유⟧     실효\n⟦최고⟧     정상",
    "| 계약자 | ⟦김민수⟧ |\n| 금액 | 52,000 |\n| 기간 | 20년 |",
    "2 ⟦유건호⟧ 710215-1****** 880,000",
    "⟦영숙⟧ 언니가 소개해 준 ⟦미자⟧ 씨",
    # An honorific after anything but a role, and a pet name without its ending.
    "⟦강말분⟧님이 조합원님과 지점장님께, ⟦성두루⟧ 고객과 우수한 고객",
    "⟦성훈⟧이형 ⟦오태식⟧ 차주 건 경매 언제 들어가요",
    # Not names.
    "소중한 고객님, 신청한 고객님께 안내드립니다",
    "Ask Claude to run garim-core, then restart Cassandra. Mr. ⟦Jenkins⟧ agreed.",
    "성명: 미상 / 예금주: 본인 / 이름: 공란 / 구성: 정상",
    "이름,가격\n김치,3000\n양파,2000",
    "봄이 오긴 오나봐\n봄이 왔어\n봄이 왔으면 좋겠어",
    "이상한 점은 정산서 기준으로 강남지점에서 조정했습니다",
    "무배당 한아름종합보험의 유사암 진단비와 해지환급금",
    "지점별 실적: 노원 12건, 하남 7건, 남양주 11건",
    "근로자 정보와 민원 처리 결과, 운전자 과실, 신청자 IP 주소",
    "위 본인은 같은 조 제3항에 따라 밥 먹고 안 왔다",
    "Mark the invoice as paid. Will the Seoul office be open in May?",
    "Tabelle1 itemArray sha256 LibreOfficeCalc",
    "[이름-1] 고객님과 [PERSON-2], Dear [JOHN-3], 성명: [김민수-4]",
    "고객 한 명의 요약과 이 고객님의 계약",
    "5 Jan 2026",
    "05-Jan-2026",
    "NaN",
    "sha: a1b2",
    '"lon": "a1b2"',
    *("max", "min", "lang", "sha", "jan", "lon", "Key"),
    "#DIV/0!",
    "Special cases aren't special enough.",
    "010-2345-6789",
    "",
]


def unmarked(text):
    return text.replace("⟦", "").replace("⟧", "")


def marked(text):
    for start, end, kind in reversed(find_names(text)):
        assert kind == "person"
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    return text


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_names_are_found_and_other_words_are_left(case, form):
    case = unicodedata.normalize(form, case)
    assert marked(unmarked(case)) == case


@pytest.mark.parametrize(
    "case",
    [
        "성명: ⟦도명환⟧\n오늘은요⟦도명환⟧얘기만했다",
        "Customer: ⟦Adaeze Okonkwo⟧\nfile=⟦Okonkwo⟧.pdf",
    ],
)
def test_a_name_found_once_is_found_wherever_it_stands(case):
    assert marked(unmarked(case)) == case


@pytest.mark.parametrize("frame", ["{}", "{}님", "성명: {}", "{}에게 보내줘", "어제 {} 왔었어"])
def test_every_common_name_is_found(frame):
    given = ["민수", "서연", "지훈", "도윤", "영희", "철수", "정숙", "현우", "미경", "준호"]
    for name in (surname + rest for surname in "김이박최정강조윤장임" for rest in given):
        assert marked(frame.format(name)) == frame.format(f"⟦{name}⟧")


@pytest.mark.parametrize("shift", range(-520, -500))
def test_a_name_is_found_once_where_a_long_text_is_cut_into_pages(shift):
    case = "-" * (LONGEST + shift - 5) + " 담당자 ⟦John Smith⟧, ⟦김민수⟧ 과장 " + "-" * LONGEST
    assert marked(unmarked(case)) == case


def test_a_doubtful_name_that_was_passed_over_at_most_of_its_places_is_a_word():
    text = "권태기 왔나 권태기 이별 권태기 극복"
    assert completed(text, [(0, 3, True)]) == []
    assert len(completed(text, [(0, 3, False)])) == 3
    assert len(completed(text[:13], [(0, 3, True)])) == 2


def test_a_word_too_long_for_a_name_is_not_one():
    assert find_names("Name: " + "Mc" * 500) == []


TEXTS = st.lists(
    st.one_of(st.sampled_from(unmarked(" ".join(CASES)).split()), st.text(max_size=3)), max_size=8
).map(" ".join)


@given(TEXTS)
def test_spans_are_sorted_disjoint_and_inside_the_text(text):
    edges = [edge for start, end, _ in find_names(text) for edge in (start, end - 1)]
    assert edges == sorted(edges)
    assert all(0 <= edge < len(text) for edge in edges)


@given(st.lists(TEXTS, max_size=6))
def test_a_batch_gives_what_each_text_gives_alone(texts):
    alone = {n: spans for n, text in enumerate(texts * 2) if (spans := find_names(text))}
    assert SCANNER.scan_many(texts * 2) == alone


def test_a_label_counts_at_the_start_of_a_line_and_beside_other_texts():
    text = "보증인 방실(생년월"
    assert marked(f"안내\n{text}") == "안내\n보증인 ⟦방실⟧(생년월"
    assert SCANNER.scan_many(["안녕하세요", text, "오늘 날씨"]) == {1: [(4, 6, "person")]}


def test_the_model_is_under_three_megabytes():
    assert sum(path.stat().st_size for path in WEIGHTS.parent.iterdir()) < 3_000_000


def test_numpy_is_not_loaded_until_the_model_is_needed():
    code = (
        "import sys; from garim.detect.lexicon import Lexicon\n"
        "from garim.detect.names import find_names\n"
        "assert Lexicon({'person': ['이준']}).detect('이준 님') and not find_names('12')\n"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
