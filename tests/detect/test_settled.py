import pytest

from garim.detect.scanner import FORMATTED, LOOKBEHIND, Scanner
from garim.detect.span import Span
from tests.detect.samples import PLAIN, mixtures

PATTERNS = {"policy_no": r"\bPL-\d{8}\b", "room": r"(?i)(?:방|room) ?[a-c]+\d{2,}(?:-x)?"}
SCANNER = Scanner(FORMATTED, PATTERNS)
WITH_PATTERNS = [
    "증권 PL-12345678 과 ＰＬ－１２３４５６７８9, PL-1234\u200b5678",
    "Room ab123-x 방c12-y",
]


def assert_every_cut_is_safe(scanner, text):
    final = scanner.scan(text)
    for cut in range(len(text) + 1):
        index = scanner.settled(text[:cut])
        before = [span for span in final if span.start < index]
        assert [s for s in scanner.scan(text[:cut]) if s.start < index] == before, (text, cut)
        assert all(span.end <= index for span in before), (text, cut)


def streamed(scanner, text, size):
    """Return the spans as a stream sees them, keeping only LOOKBEHIND of what it has released."""
    spans, dropped, released = [], 0, 0
    for end in range(size, len(text) + size, size):
        kept = text[dropped:end]
        index = dropped + scanner.settled(kept) if end < len(text) else len(text)
        if index > released:
            moved = (Span(a + dropped, b + dropped, kind) for a, b, kind in scanner.scan(kept))
            spans += [span for span in moved if released <= span.start < index]
            released = index
            dropped = max(0, released - LOOKBEHIND)
    return spans


def test_nothing_before_the_settled_index_changes_at_any_cut():
    for text in [*PLAIN, *WITH_PATTERNS, *mixtures(150)]:
        assert_every_cut_is_safe(SCANNER, text)


def test_addresses_are_safe_at_any_cut_too():
    assert_every_cut_is_safe(
        Scanner({"address"}), "안내\n\n12 High Road,\nLeeds\n\n서울 중구 을지로 3 끝"
    )


@pytest.mark.parametrize("size", [13, 61])
def test_a_stream_that_keeps_only_the_lookbehind_finds_the_same_spans(size):
    table = "생년월일,가입일\n" + "1990-01-01,2019-07-22\n" * 70
    key = (
        "-----BEGIN PRIVATE KEY-----\n"
        + "MIIEowIBAAKCAQEA12345\n" * 70
        + "-----END PRIVATE KEY-----"
    )
    padded = "계좌 " + "\u200b" * 2 * LOOKBEHIND + "는 다음과 같다 110452987654 끝"
    text = "\n".join([*mixtures(40, seed=size), table, "", key, padded, *WITH_PATTERNS])
    assert streamed(SCANNER, text, size) == SCANNER.scan(text)


@pytest.mark.parametrize(
    ("flows", "held"),
    [
        ("안녕하세요, 고객님. 무엇을 도와드릴까요?", ""),
        ("총 3건입니다.", ""),
        ("메일은 ", "min"),
        ("메일은 ", "minsu 골뱅이 exa"),
        ("The report is ", "ready"),
        ("연락처는 ", "010-2345-"),
        ("연락처는 010-2345-6789입니다. 확인 바랍니다.", ""),
        ("증권은 ", "PL-123"),
        ("키는\n", "-----BEGIN PRIVATE KEY-----\nMIIEowIBAAKCAQEA\nMIIE"),
        ("| 지점 | 매출 |\n| 강남 | 1200 |\n", ""),
        ("| 고객 | 생년월일 |\n", "| 가 | 1990-01-01 |\n"),
    ],
)
def test_only_the_uncertain_tail_is_held(flows, held):
    assert SCANNER.settled(flows + held) == len(flows)


def test_an_extra_detector_is_asked_what_it_has_settled():
    class Slow:
        def detect(self, text):
            return []

        def settled(self, text):
            return 2

    assert SCANNER.with_detectors(Slow()).settled("가나다라마.") == 2


def test_nothing_is_settled_for_the_name_model():
    assert Scanner().settled("오늘은 날씨가 좋습니다.") == 0
