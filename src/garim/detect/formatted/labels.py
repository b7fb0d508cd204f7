"""What the words just before a value say it is."""

import re
from collections.abc import Iterator

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from garim.detect.joined import BARRIER

OTHER = "other"
"""The label names something that is not personal: an order, an amount, a version."""

CODE = "code"
"""The label names some identifier, without ruling out that a personal number serves as one."""

NUMBER = "number"
"""The label says only that a number follows."""

_REACH = 40

# An underscore stands for a space, an underscore, a hyphen or nothing.
_WORDS = {
    "phone": """전화 연락처 연락 휴대폰 핸드폰 휴대전화 폰 팩스 내선 직통 자택 문자 통화 회신 발신 수신 콜백
        대표_번호 제_번호 내_번호 ☎ ☏ 📞 📱 phone telephone tel mobile cell cellphone cellular fax call
        calls called calling dial hp h.p sms whatsapp contact reach_me text_me message messages
        answering desk landline msisdn my_number""",
    "rrn": "주민_번호 주민_등록 주민등록증 민번 실명_번호 신분증 rrn jumin resident_registration",
    "foreigner_id": "외국인_번호 외국인_등록 외국인_등록증 거소_신고 거소증 alien_registration arc",
    "passport": "여권 passport",
    "driver_license": "면허 면허증 license licence dl",
    "account": """계좌 통장 은행 뱅크 농협 신협 수협 축협 우체국 금고 입금 송금 이체 예금주 국민 신한 카뱅
        토스 씨티 sc제일 투자증권 account acct acc_no a/c bank routing""",
    "card": "카드 비자 마스터 card cc visa mastercard amex pan",
    "ssn": "사회_보장 ssn social_security itin",
    "ip": "아이피 ip ipv4 host dns",
    "plate": "차량 자동차 번호판 plate",
    NUMBER: "번호 number",
    CODE: """사번 학번 관리 코드 건강_보험 국민_연금 보험증 차트 처방전 id uuid code ref reference""",
    OTHER: """주문 송장 운송장 등기 증권 계약 사건 접수 승인 거래 문서 일련 상품 제품 모델 품번 쿠폰 사업자
        사업자_등록 법인 법인_등록 예약 청구 고지 납부 특허 출원 공고 바코드 버전 펌웨어 빌드 금액 잔액 잔고
        합계 총액 입금액 송금액 이체액 매출 매출액 한도 보험료 수량 건수 횟수 일자 일시 날짜 기간 시각
        order invoice tracking policy case claim ticket serial sku isbn ean upc imei barcode
        version ver build firmware amount total balance price count transaction txn timestamp ts
        time date epoch size bytes""",
}
_NUMBER_WORDS = {False: ("_번호",), True: ("_number", "_num", "_no")}
_IDENTIFIED = ("_id",)


def _spellings(word: str) -> Iterator[str]:
    head, joined, rest = word.partition("_")
    if not joined:
        yield word
        return
    for tail in _spellings(rest):
        for joiner in ("", " ", "_", "-") if word.isascii() else ("", " "):
            yield head + joiner + tail


_MEANINGS = {
    spelling: kind
    for kind, words in _WORDS.items()
    for word in words.split()
    for suffix in ("", *_NUMBER_WORDS[word.isascii()], *(_IDENTIFIED if kind == OTHER else ()))
    for spelling in _spellings(word + suffix)
}
_LABELS = [(kind, spelling.isascii()) for spelling, kind in _MEANINGS.items()]
_find_labels = BytesAhoCorasick(
    [spelling.encode() for spelling in _MEANINGS],
    MatchKind.LeftmostLongest,
    Implementation.ContiguousNFA,
).find_matches_as_indexes

_USUAL_GAPS = frozenset(
    gap.encode() for gap in ("", " ", ": ", ":", "(", "는 ", "은 ", "=", '": "')
)
_ADJACENT = re.compile(r"(?:[은는이가인]| is| was)?[\s:=#\"'(\[|*.\\-]*(?:제 ?|[a-z]{1,6}-?)?")
_INSIDE_A_WORD = re.compile("(?![은는이가을를의에로과와도])[가-힣]")
# Another value, the end of a sentence or a blank line stands between the label and this value.
_BROKEN = re.compile(r"[0-9]{3}|[다요][.!?]\s|\n\s*\n|@")
_LISTED = re.compile(r"[^0-9\n]{0,4}(?:[0-9][0-9-]{8,}(?:, | / | 또는 | 및 | or | and ))+")


def label_before(text: str, start: int) -> str | None:
    """Return the kind, `OTHER`, `CODE` or `NUMBER` that the nearest label before `start` names.

    A label that speaks for a personal kind reaches across a few words. One that speaks against
    counts only right beside the value, since in doubt a value is hidden.
    """
    before = text[start - _REACH if start > _REACH else 0 : start].rpartition(BARRIER)[2]
    if not before:
        return None
    window = before.encode("utf-8", "replace").lower()
    for n, first, last in reversed(_find_labels(window)):
        kind, is_english = _LABELS[n]
        rest = window[last:]
        if is_english and _is_part_of_a_word(window, first, last):
            continue
        if kind is NUMBER and first and window[first - 1] > 0x7F:
            kind = CODE  # 회원번호, 좌석번호
        if rest in _USUAL_GAPS:
            return kind
        gap = rest.decode()
        if kind not in (OTHER, CODE, NUMBER):
            return kind if not _BROKEN.search(gap) or _LISTED.fullmatch(gap) else None
        if _ADJACENT.fullmatch(gap):
            return kind
        if kind is not NUMBER and not _INSIDE_A_WORD.match(gap):
            return None
    return None


def _is_part_of_a_word(window: bytes, first: int, last: int) -> bool:
    """A long label may end a word, as in `customerPhone`; a short one may not, as in `hotel`."""
    return window[last : last + 1].isalpha() or (
        last - first < 5 and window[max(0, first - 1) : first].isalpha()
    )
