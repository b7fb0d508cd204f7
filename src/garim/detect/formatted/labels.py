"""What the words beside a value say it is. Offsets and lengths here count bytes of UTF-8."""

import re
from collections.abc import Iterator

from ahocorasick_rs import MatchKind

from garim.detect.formatted.cue import OUTLINE
from garim.detect.formatted.matcher import Matcher
from garim.detect.joined import BARRIER
from garim.detect.lazy import lazy

OTHER = "other"
"""The label names something that is not personal: an order, an amount, a version."""

CODE = "code"
"""The label names some identifier, without ruling out that a personal number serves as one."""

NUMBER = "number"
"""The label says only that a number follows."""

BANK = "bank"
"""The label is a bank or a transfer, so an account follows, or an amount."""

_BANK_NAME = "bank name"
"""A bank's short name is an everyday word, so it is a label only right beside a number."""

_REACH = 84
_LONGEST_GAP = 45

# An underscore stands for a space, an underscore, a hyphen or nothing.
_WORDS = {
    "phone": """전화 연락처 연락 휴대폰 핸드폰 휴대전화 폰 팩스 내선 직통 자택 문자 통화 회신 발신
        수신 콜백 대표_번호 제_번호 내_번호 ☎ ☏ 📞 📱 phone telephone tel mobile cell cellphone
        cellular fax call calls called calling dial hp h.p sms whatsapp contact reach_me reach_her
        reach_him mbl mbtlnum moblphon cp_no text_me message messages answering desk landline
        msisdn my_number""",
    "rrn": """주민_번호 주민_등록 주민등록증 민번 뒷자리 실명_번호 rrn rrno ihidnum jumin
        resident_registration""",
    "foreigner_id": "외국인_번호 외국인_등록 외국인_등록증 거소_신고 거소증 alien_registration arc",
    "passport": "여권 passport",
    "driver_license": "신분증 면허 면허증 license licence dl",
    "account": "계좌 통장 예금주 account acct acnt acno act_no acc_no a/c routing",
    BANK: """은행 뱅크 농협 신협 수협 축협 우체국 금고 입금 송금 이체 국민 신한 카뱅 토스 씨티 bank
        transfer remittance
        투자증권 삼성증권 키움증권 미래에셋증권 대신증권 하나증권 메리츠증권 토스증권 kb증권""",
    _BANK_NAME: "우리 하나 기업 제일 새마을 카카오 케뱅 키움 kb nh ibk keb cma irp",
    "card": "카드 비자 마스터 card crd_no cc visa mastercard amex pan",
    "ssn": "사회_보장 ssn social_security itin",
    "ip": "아이피 ip ipv0 host dns",
    "plate": "차량 자동차 번호판 plate",
    NUMBER: "번호 number",
    CODE: """사번 학번 관리 코드 건강_보험 건강_보험증 국민_연금 보험증 차트 처방전 id uuid
        code ref reference""",
    OTHER: """주문 송장 운송장 등기 증권 계약 사건 접수 승인 거래 문서 일련 상품 제품 모델 품번
        쿠폰 사업자 사업자_등록 법인 법인_등록 예약 청구 고지 납부 특허 출원 공고 바코드 버전
        펌웨어 빌드 금액 잔액 잔고 합계 총액 입금액 송금액 이체액 매출 매출액 한도 보험료 수량
        건수 횟수 일자 일시 날짜 기간 시각 order invoice tracking policy case claim ticket
        serial sku isbn ean upc imei barcode version ver build firmware amount total balance
        price count transaction txn timestamp ts time date epoch size bytes""",
}
LABELS = ("", *(kind for kind in _WORDS if kind is not _BANK_NAME))
"""All that a label can say."""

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
# Forms space their labels out: 계 좌 번 호.
_MEANINGS |= {
    " ".join(word): kind
    for word, kind in _MEANINGS.items()
    if not word.isascii() and len(word) > 2 and " " not in word
}
_LABELS = [("", False), *((kind, word.isascii()) for word, kind in _MEANINGS.items())]
_WORD_FINDER = Matcher([word.encode() for word in (BARRIER, *_MEANINGS)], MatchKind.LeftmostLongest)


def _on_bytes(pattern: str) -> re.Pattern[bytes]:
    """Compile a pattern in which 〇 stands for any Korean syllable."""
    return lazy(pattern.encode().replace("〇".encode(), rb"(?:[\xea-\xed]..)"))


_USUAL_GAPS = {gap.encode() for gap in ("", " ", ": ", ":", "(", "는 ", "은 ", "=", '": "')}
_BESIDE_A_BANK = (b"", b" ", b": ", b") ", b")", b"/", b" / ")
_ADJACENT = _on_bytes(r"(?:은|는|이|가|인| is| was)?[\s:=#\"'(\[|*.\\-]*(?:제 ?|[a-z]{1,6}-?)?")
_INSIDE_A_WORD = _on_bytes("(?!은|는|이|가|을|를|의|에|로|과|와|도)〇")
FIELD_ENDS = r": ?\"[^\"]*\",|\*\*\*|null|\|[^\n]*\||[,|\t][^\n]*\n|\n\s*\n"
"""Between a label and a value, these show that the value belongs to another field."""

# So do another value, the rest of a token such as [계좌번호-1], and the end of a sentence.
_BROKEN = _on_bytes(rf"000|@|^-0+\\?\]|(?:다|요)[.!?]\s|{FIELD_ENDS}")
# In a transcript, the label is in the question and the value in the next speaker's answer.
_ANSWERED = _on_bytes(r"[^0\n]*(?:요[.?]?|\?)\r?\n[^0\n:]{1,16}: [^0\n]{0,12}")
_LISTED = _on_bytes(r"[^0\n]{0,8}(?:0[0-]{8,}(?:, | / |에서 | → | -> | 또는 | 및 | or | and ))+")
_ALIKE = _on_bytes(r"(?:은|는)?[ :]*(0[-0]+), ?(?:\1, ?)*")
_HYPHENATED = _on_bytes("0+(?:-0+)*")
_AFTER = _on_bytes(
    r"(?![)\n,.\0\"])(?:(%| ?(?:(?:만|억)? ?원(?:(?!〇)|이|을|은|의|에|으|입|정|과|도|만|씩)|달러"
    r"|krw|usd)|(?:건|개|명|회)(?!〇))"
    r"|((?: ?(?:번으|으)?로 ?(?:전화|연락|문자))|[ (-]{1,2}(?:office|fax|mobile|cell|home)\b)"
    r"|((?!x0|ext)-?[a-z])"
    r"|[ (]{0,2}(?:(〇{0,3}카드)|(계좌|통장|(?:〇|[a-z]){0,5}(?:은행|뱅크)|농협|예금주"
    r"|(?:국민|신한|우리|하나|기업)[,)]|(?:으)?로 ?(?:입금|송금|이체))))"
)
_AFTER_MEANS = (OTHER, "phone", CODE, "card", BANK)


def label_at(outline: bytes, start: int) -> str:
    """Return the kind, `OTHER`, `CODE` or `NUMBER` that the nearest label before `start` names.

    With no label, return "". A label that speaks for a personal kind reaches across a few words.
    One that speaks against counts only right beside the value, since in doubt a value is hidden.
    """
    window = outline[start - _REACH if start > _REACH else 0 : start]
    labels = _WORD_FINDER.find(window, False)
    said = ""
    while labels:
        n, first, last = labels.pop()
        kind, is_english = _LABELS[n]
        if is_english and _is_part_of_a_word(window, first, last):
            continue
        if kind is NUMBER and first and window[first - 1] > 0x7F:
            kind = CODE  # 회원번호, 좌석번호
        gap = window[last:]
        if kind is NUMBER:
            said = NUMBER if _ADJACENT.fullmatch(gap) else said
        elif kind is _BANK_NAME:
            said = BANK if gap in _BESIDE_A_BANK else said  # Any earlier label still outweighs it.
        elif gap in _USUAL_GAPS:
            return kind
        elif kind and kind is not OTHER and kind is not CODE:
            near = len(gap) <= _LONGEST_GAP and not _BROKEN.search(gap)
            if kind == "phone" and b", " in gap[:-2]:
                near = False  # Any seven digits could be a phone: 연락처 미상, 환급 1284500.
            return kind if near or _LISTED.fullmatch(gap) or _ANSWERED.fullmatch(gap) else said
        elif _ADJACENT.fullmatch(gap) or (kind and _lists_alike(gap, outline, start)):
            return kind
        elif not kind or not _INSIDE_A_WORD.match(gap):
            break
    return said


def label_before(text: str, start: int) -> str:
    """As `label_at`, for an offset in characters."""
    before = text[max(0, start - _REACH) : start].encode("utf-8", "replace")
    return label_at(before.translate(OUTLINE), len(before))


def last_label(line: str) -> str:
    """Return what the last label of `line` names, passing over a bare word for a number."""
    labels = _WORD_FINDER.find(line.encode("utf-8", "replace").translate(OUTLINE), False)
    return next((_LABELS[n][0] for n, _, _ in reversed(labels) if _LABELS[n][0] is not NUMBER), "")


def label_after(outline: bytes, end: int) -> str:
    """Return what a unit, attached letters or a word straight after a number say it is, or ""."""
    match = _AFTER.match(outline, end)
    return _AFTER_MEANS[match.lastindex - 1] if match and match.lastindex else ""


def _lists_alike(gap: bytes, outline: bytes, start: int) -> bool:
    """Say whether only numbers grouped like the one at `start` stand in `gap`, as a list."""
    listed = _ALIKE.fullmatch(gap)
    number = _HYPHENATED.match(outline, start) if listed else None
    return bool(listed and number and listed[1] == number[0])


def _is_part_of_a_word(window: bytes, first: int, last: int) -> bool:
    """A long label may end a word, as in `customerPhone`; a short one may not, as in `hotel`."""
    return window[last : last + 1].isalpha() or (
        last - first < 5 and window[max(0, first - 1) : first].isalpha()
    )
