"""The words that column and table names are made of, in English, Korean and legacy shorthand."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


KINDS = {
    "secret": _words("""
        password passwd passwrd pwd pw pswd passcode passphrase secret token apikey salt otp pin cvv
        cvc credential 비밀번호 비번 암호 패스워드
    """),
    "foreigner_id": _words("foreigner frgnr alien 외국인번호 외국인등록번호"),
    "rrn": _words("""
        jumin rrn rrno rrnum resno resident resi rsdt rsdn ihidnum rnno 주민 주민번호 주민등록
        주민등록번호 실명번호
    """),
    "ssn": _words("ssn socialsecurity"),
    "passport": _words("passport pasprt pspt psprt 여권"),
    "driver_license": _words("license licence lcns 면허 운전면허"),
    "iban": _words("iban"),
    "email": _words("email mail eml emal emaddr 이메일 메일 전자우편"),
    "ip": _words("ip ipaddr ipv 아이피"),
    "phone": _words("""
        phone telephone tel telno tlno hp hpno hphone mobile mobl mbl mbtlnum moblphon cell
        cellphone mphone mpno cp fax fxnum phn cttpc mbtl clph msisdn 연락망 전화 휴대폰 휴대전화
        핸드폰 연락처 팩스
    """),
    "birthdate": _words("""
        birth birthday birthdate dob bday born brth brthdy brdt bdate bymd btdy 생년월일 생일 생년
        출생
    """),
    "card": _words("card crd cardno pan creditcard 카드"),
    "account": _words("account acct acnt acno acnut acnutno accno actno 계좌"),
    "plate": _words("plate carno vhclno vhcleno vhrno 차량번호 차번호 번호판"),
    "address": _words("""
        address addr adres adrs adr street zip zipcode postal postcode zonecode zpcd jibun doro
        소재지 주소 주소지 도로명 지번 거주지 배송지 우편번호
    """),
}  # fmt: skip
"""The first kind that a name mentions wins: `email_address` is an e-mail."""

PAIRS = {
    ("api", "key"): "secret", ("private", "key"): "secret", ("access", "key"): "secret",
    ("res", "no"): "rrn", ("social", "security"): "ssn", ("car", "no"): "plate",
    ("vhcl", "no"): "plate", ("post", "no"): "address", ("post", "code"): "address",
    ("contact", "no"): "phone", ("contact", "number"): "phone", ("acc", "no"): "account",
    ("acc", "num"): "account", ("tax", "id"): "ssn",
}  # fmt: skip

NAME = _words("name names nm nme nam flnm fnm 명 이름 성명 성함 명칭")
PERSON_NAME = _words("""
    firstname lastname surname forename fullname fname lname nickname nick username uniqname flnm
    beneficiary payee payer cardholder 성명 성함 닉네임 별명 姓名 氏名
""")
NAME_PARTS = _words("first last given family middle maiden full real legal sur 실")
NEUTRAL = _words("""
    kor ko eng en kr korean english display short tb tbl t m mst master info dim fact sb the of 한글
    영문 정보 마스터
""")

PEOPLE = _words("""
    customer cust cstmr cst client user usr member mbr mber mem person people employee emp empl
    staff agent planner fc patient student teacher instructor professor doctor nurse author writer
    composer contact owner holder manager mgr salesperson seller buyer sender receiver recipient
    rcvr beneficiary insured insd contractor applicant guardian parent spouse driver guest passenger
    subscriber lead candidate reviewer approver assignee ceo representative depositor operator admin
    tenant donor voter resident worker profile by 고객 회원 사용자 직원 사원 담당자 설계사 계약자
    피보험자 수익자 환자 학생 작성자 등록자 수정자 대표자 대표 예금주 수취인 수령인 신청자 신청인
    보호자 배우자 주문자 구매자 가입자 상담원 받는분 입금자 송금인 의뢰인 민원인 차주 채무자 보증인
    세대주 결재자 모집인 임차인 임대인 납부자 소유자 명의자
""")

THINGS = _words("""
    offc product prod prd prdt goods gds item itm sku catalog catalogue category ctgr brand model
    plan service svc package option coupon promotion campaign event project program course subject
    semester class department dept division team branch br brn store shop warehouse office company
    corp organization org business merchant vendor supplier manufacturer bank school university
    college hospital restaurant hotel track album artist genre playlist media song movie film book
    journal conference venue paper publication dataset keyword keyphrase domain tag topic country
    state city county region province district area zone neighbourhood neighborhood continent lake
    river mountain border airport airline aircraft flight fare route station car vehicle drug
    medicine med ticker stock currency fund gateway channel code cd status type role menu board file
    table day month language color colour unit grade level time food meal equipment coverage rider
    상품 제품 품목 품 부서 지점 점포 매장 회사 업체 법인 기관 은행 학교 병원 과목 코드 분류 카테고리
    브랜드 모델 서비스 국가 도시 지역 시도 시군구 채널 메뉴 담보 특약 보험 요금제 팀 파일 등급 상태
    본부 센터 예금 적금 통장 청약
""")

DEALS = _words("""
    order ord contract cntr cont policy pol poly ins invoice inv tracking claim clm receipt rcpt
    transaction tx txn payment pay ticket case serial 주문 송장 운송장 계약 증권 접수 청구 거래 결제
    관리 trn loan approval 대출 승인
""")
"""What has a long number of its own, which is no person's."""

EVENTS = _words("""
    create created reg rgst register registered join joined signup hire hired start end open opened
    close issue issued expiry expire update updated modified release released publish published
    founded 가입 등록 입사 퇴사 개설 발급 시작 종료 만기 변경 수정 설립 신규
""")
"""What has a date of its own, however long ago."""

KEYS = _words("id txid uid uuid guid key pk fk seq sn sno idx index ref 아이디 순번 일련번호 키")
NUMBERS = _words("no num number nbr 번호")
CODES = _words("""
    job occupation nation chnl cycle cycl 직업 국적 수단 주기 옵션 카드사 code cd cde type typ tp
    kind status stat sts state yn flag flg category ctgr class cls grade grd level lvl tier segment
    gb gbn gubun div dv dvsn se method channel currency ccy unit symbol sku gender sex country city
    county region province continent language locale color colour role title department dept genre
    brand model make version verified enabled consent agree carrier source 방식 소속 코드 구분 유형
    종류 상태 여부 등급 분류 성별 국가 도시 지역 시도 시군구 채널 통화 단위 직급 직위 직책 부서 지점
    상품 제목 방법 동의
""")
AMOUNTS = _words("""
    amount amt price prc cost total tot sum fee premium prem prm balance bal qty quantity count cnt
    rate ratio pct percent score rank limit tax length salary income points age 나이 연령 소득 급여
    연봉 금액 액 가격 단가 합계 보험료 료 잔액 수량 건수 횟수 율 점수 매출 한도
""")
TIMES = _words("""
    date dt de dttm dtm datetime time tm timestamp ts at ymd ym yyyymm yymm year yr month mon day
    days week quarter period 일 일자 일시 날짜 시각 시간 년 연도 년도 년월 연월 월
""")
PROSE = _words("""
    memo note notes comment comments cmt remark remarks rmk rmrk message msg content contents cn
    cntn ctnt body text txt description desc dsc detail details reason rsn summary review feedback
    bio bigo question answer 메모 비고 내용 사유 설명 의견 특이사항 후기
""")
TITLES = _words("subject file attachment 파일 첨부")
"""Things that people name as they like, and often after someone."""

PLACES = _words("latitude longitude lat lng lon gps geo 위도 경도")
IDENTIFYING = _words("""
    login imei imsi iccid usim sin tfn nino nhs mac device ci di tin national fingerprint biometric
    photo picture signature
""")

KNOWN = frozenset().union(
    *KINDS.values(), NAME, PERSON_NAME, NAME_PARTS, NEUTRAL, PEOPLE, THINGS, KEYS, NUMBERS, CODES,
    DEALS, EVENTS, AMOUNTS, TIMES, PROSE, TITLES, PLACES, IDENTIFYING,
)  # fmt: skip
_NEEDS_NUMBER = ("card", "account", "driver_license", "foreigner_id")
_HARMLESS_TOKENS = _words("""
    page pagination next continuation sync cursor prompt completion input output total max
""")
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+")


def kind_named(words: Sequence[str]) -> str | None:
    """The formatted kind that the words mention. A card or an account needs to be a number."""
    paired = (PAIRS.get(pair) for pair in pairwise(words))
    if kind := next(filter(None, paired), None):
        return kind
    if "token" in words and not _HARMLESS_TOKENS.isdisjoint(words[: words.index("token")][-1:]):
        return None
    for kind, known in KINDS.items():
        if not known.isdisjoint(words) and (
            kind not in _NEEDS_NUMBER or words[-1] in known | NUMBERS
        ):
            return kind
    return None


def says_nothing(name: str) -> bool:
    """Whether unrelated columns may share the name, as they do `id`, `no` and `COL1`."""
    words = words_of(name)
    return name[-1:].isdigit() or (len(words) == 1 and not is_legacy_key(words[0]))


def is_legacy_key(word: str) -> bool:
    """Whether a word that is not known ends as `CSNO` and `PDCD` do."""
    return word.endswith(("no", "cd", "id"), 1)


def words_of(name: str) -> list[str]:
    """Split `CUST_NM`, `custName`, `custname` or `고객명` into known words and what is left."""
    pieces = _PIECE.findall(unicodedata.normalize("NFKC", name))
    if all(len(piece) == 1 for piece in pieces) and "".join(pieces).lower() in KNOWN:
        return ["".join(pieces).lower()]  # H.P, d_o_b
    return [word for piece in pieces for word in _split(piece.lower()[-64:])]


@lru_cache(maxsize=4096)
def _split(piece: str) -> list[str]:
    if piece in KNOWN:
        return [piece]
    for plural, ending in (("s", ""), ("es", ""), ("ies", "y")):
        singular = piece.removesuffix(plural) + ending
        if piece.endswith(plural) and (len(singular) > 2 or singular == "id") and singular in KNOWN:
            return [singular]
    guess = None
    for start in range(1, len(piece)):
        if (ending := piece[start:]) in KNOWN:
            before = _split(piece[:start])
            if before[-1] in KNOWN and len(before[-1]) > 1 and len(ending) > 1:
                return [*before, ending]
            # A short ending after an unknown word is chance: the `tel` of `motel`.
            if (len(ending) > 3 and ending not in ("fname", "lname")) or not ending.isascii():
                guess = guess or [*before, ending]
    return guess or [piece]
