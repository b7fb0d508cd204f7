"""What the words just before a value say it is."""

import re

OTHER = "other"
"""The label names something that is not personal: an order, an amount, a version."""

NUMBER = "number"
"""The label says only that a number follows."""

REACH = 40
"""How far before a value its label may start."""

BARRIER = "\0"
"""No value and no context crosses this character, so texts can be scanned joined by it."""

# Spaces part the words; an underscore stands for a space, an underscore, a hyphen or nothing.
_WORDS = {
    "phone": """전화 연락처 연락 휴대폰 핸드폰 휴대전화 폰 팩스 내선 직통 자택 문자 통화 회신 발신 콜백
        phone telephone tel mobile cell cellphone cellular fax call calls called calling dial hp h.p
        sms whatsapp contact reach_me text_me messages answering desk landline msisdn""",
    "rrn": "주민 주민_등록 주민등록증 실명 신분증 rrn jumin resident resident_registration",
    "foreigner_id": "외국인 외국인_등록 외국인등록증 거소 거소_신고 alien_registration foreigner",
    "passport": "여권 passport",
    "driver_license": "면허 면허증 license licence dl",
    "account": """계좌 통장 은행 뱅크 농협 신협 수협 축협 우체국 금고 증권사 입금 송금 이체 예금주
        국민 신한 카뱅 토스 씨티 account acct a/c bank routing""",
    "card": "카드 비자 마스터 card cc visa mastercard amex pan",
    "ssn": "사회_보장 ssn social_security itin",
    "ip": "아이피 ip ipv4 host",
    "plate": "차량 자동차 번호판 plate",
    NUMBER: "번호 number",
    OTHER: """주문 송장 운송장 등기 증권 계약 사건 접수 승인 거래 문서 관리 일련 상품 제품 모델 품번 코드
        사업자 사업자_등록 법인 법인_등록 사번 학번 예약 청구 고지 특허 출원 바코드 버전 펌웨어 빌드
        금액 잔액 합계 총액 매출 한도 보험료 수량 건수 일자 일시 날짜 기간 시각 횟수
        order invoice tracking policy case claim ticket ref reference serial sku isbn ean upc
        barcode version ver build release firmware amount total balance price count id uuid code
        transaction txn timestamp ts time date created updated epoch size bytes""",
}
# A word here is a label only before 번호 or "number": 계약자 and 주문하신 분 name people.
_ALSO_VERBS = frozenset(["주문", "계약", "접수", "청구", "예약", "관리", "승인", "거래", "법인"])
_KINDS = {word.replace("_", ""): kind for kind, words in _WORDS.items() for word in words.split()}


def _spelling(word: str) -> str:
    pattern = re.escape(word).replace("_", "[ _-]?")
    if word.isascii():
        return f"{pattern[0]}(?<![a-z].){pattern[1:]}(?:(?![a-z])|(?=n[ou]))"
    return f"{pattern}(?![자인처하한해했])" if word in _ALSO_VERBS else pattern


_LONGEST_FIRST = sorted(" ".join(_WORDS.values()).split(), key=len, reverse=True)
_LABEL = re.compile(f"({'|'.join(map(_spelling, _LONGEST_FIRST))})(?: ?번호|[ _-]?number)?")
_JOINERS = str.maketrans("", "", " _-")
# Another value, the end of a sentence or a blank line stands between the label and this value.
_BROKEN = re.compile(rf"[0-9]{{3}}|[다요][.!?]\s|\n\s*\n|@|{BARRIER}")


def label_before(text: str, start: int) -> str | None:
    """Return the kind, `OTHER` or `NUMBER` that the nearest label before `start` names."""
    window = text[start - REACH if start > REACH else 0 : start].lower()
    matches = list(_LABEL.finditer(window))
    if not matches or _BROKEN.search(window, matches[-1].end()):
        return None
    last = matches[-1]
    kind = _KINDS.get(last[1]) or _KINDS[last[1].translate(_JOINERS)]
    if kind == NUMBER and not _STANDS_ALONE.search(window, 0, last.start()):
        return OTHER
    return kind


_STANDS_ALONE = re.compile(
    r"(?:(?<![가-힣])(?:제|내|새|이|그|저|본인|고객님|바뀐|아래|다음|[가-힣]+의|my|his|her|new)? ?)\Z"
)
