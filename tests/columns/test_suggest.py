import random
from datetime import date

import pytest

from garim.columns.suggest import is_heading_word, kind_in_parts, suggest_kind
from garim.columns.suggest.rules import Sampled, propose, reconciled

NAMED = {
    "person": "CUST_NM 고객명 성명 firstName LAST_NAME custname 담당자 EMP_NM 예금주명 MBR_NM",
    "phone": "HP_NO TEL_NO 휴대폰번호 연락처1 mobile CUST_TELNO Fax MBTLNUM phone_number",
    "rrn": "JUMIN_NO 주민번호 RRN 주민등록번호 RES_NO",
    "email": "E-mail EMAIL_ADDR 이메일 메일주소",
    "address": "ADDR1 주소 BillingAddress ZIP_CD 상세주소 PostalCode",
    "birthdate": "BIRTH_DT 생년월일 date_of_birth BRTH_YMD BirthDate",
    "account": "ACCT_NO 계좌번호",
    "card": "CARD_NO 카드번호",
    "ip": "ip_address",
    "secret": "PASSWD api_key 비밀번호",
}
USABLE = """CUST_NO CUST_ID
    고객번호 PRD_NM 상품명 PROD_CD PREM_AMT 보험료 JOIN_DT 가입일자 BR_NM 지점명
    STAT_CD USE_YN EMAIL_YN CARD_TYPE address_id phone_type 계약상태 hotel_name
    journalname CNTR_STAT_NM JOB_NM LOGIN_CNT
    discount_amount POL_NO REG_DTM"""


def proposal(table, column, type="varchar(50)", cells=()):
    return propose(table, [Sampled(column, type, cells)])[0]


@pytest.mark.parametrize(("kind", "names"), NAMED.items())
def test_a_name_says_what_its_column_holds(kind, names):
    for name in names.split():
        assert (name, suggest_kind(name), proposal("TB_X01", name).kind) == (name, kind, kind)


@pytest.mark.parametrize("name", USABLE.split())
def test_keys_amounts_dates_codes_and_product_names_stay_usable(name):
    assert proposal("TB_CUST", name).mode == "pass"
    assert suggest_kind(name) is None


def test_a_heading_is_read_as_people_type_it():
    kinds = {
        "성 명": "person",
        "휴대폰 번호": "phone",
        "이름(한글)": "person",
        "Home Phone": "phone",
    }
    kinds |= dict.fromkeys(("file_name", "주소록", "전화 상담 건수", "motel", "", "설명"))
    assert {heading: suggest_kind(heading) for heading in kinds} == kinds


@pytest.mark.parametrize(
    ("table", "column", "type", "cells", "mode", "kind"),
    [
        ("Track", "Name", "text", ["Angela Lee", "Mary Jane"], "pass", None),
        ("customers", "name", "text", [], "token", "person"),
        ("T1", "name", "text", ["alpha"], "token", "person"),
        ("T1", "COL1", "text", ["김하늘", "박도윤"], "token", "person"),
        ("product", "ETC1", "text", ["김하늘", "박도윤"], "token", "person"),
        ("T1", "USER_ID", "text", ["a@example.com", "b@example.com"], "token", "email"),
        ("T1", "REF_NO", "text", ["010-7391-8264"], "token", "phone"),
        ("T1", "COL2", "bigint", [1073918264, 1055289147], "token", None),
        ("T1", "COL3", "text", ["zq 81", "kx 17"], "token", None),
        ("T1", "COL4", "text", [], "token", None),
        ("T1", "COL5", "text", ["Y", "N"], "pass", None),
        ("T1", "COL6", "int", ["김하늘"], "token", "person"),
        ("T1", "COL7", "blob", [b"x"], "full", None),
        ("TB_CUST", "MEMO", "text", ["내일 연락"], "regex", None),
        ("TB_CUST", "REG_NO", "text", ["4417203958120"], "token", None),
        ("게시판", "제목", "text", ["김하늘 고객님 문의", "박도윤 님 해지 요청"], "regex", None),
        ("contract", "name", "text", [], "token", "person"),
        ("car", "name", "text", ["김하늘", "박도윤", "이서준"], "token", "person"),
        ("TB_CUST", "증권번호", "text", ["4417203958120"], "pass", None),
        ("sales", "TOT_AMT", "bigint", [1073918264], "pass", None),
    ],
)
def test_values_decide_where_a_name_does_not_and_doubt_masks(
    table, column, type, cells, mode, kind
):
    found = proposal(table, column, type, cells)
    assert (found.mode, found.kind) == (mode, kind)


def drawn(make, count=40):
    rng = random.Random(1)
    return [make(rng.randint) for _ in range(count)]


BIRTHS = drawn(lambda pick: date(pick(1950, 2001), pick(1, 12), pick(1, 28)))
LATELY = drawn(lambda pick: date(pick(2019, 2025), pick(1, 12), pick(1, 28)))


@pytest.mark.parametrize(
    ("table", "column", "type", "cells", "mode", "kind"),
    [
        ("T1", "XQ_DT", "date", BIRTHS, "token", "birthdate"),
        ("T1", "XQ_YMD", "char(8)", [f"{day:%Y%m%d}" for day in BIRTHS], "token", "birthdate"),
        ("T1", "JM1", "int", [int(f"{day:%y%m%d}") for day in BIRTHS], "token", "birthdate"),
        ("T1", "xq", "text", [f"{day:%m/%d/%Y}" for day in BIRTHS], "token", "birthdate"),
        ("T1", "XQ_DT", "date", LATELY, "pass", None),
        ("employee", "hire_date", "date", BIRTHS, "pass", None),
        ("album", "xq", "date", BIRTHS, "pass", None),
        ("TB_CUST", "FST_XQDT", "char(8)", [f"{day:%Y%m%d}" for day in LATELY], "pass", None),
        ("TB_CUST", "XQ", "char(4)", drawn(lambda pick: str(pick(1000, 9999))), "token", None),
        ("TB_CUST", "XQ_CD", "char(5)", drawn(lambda pick: f"0{pick(1000, 9999)}"), "token", None),
        ("TB_CUST", "JM2", "int", drawn(lambda pick: pick(1000000, 2999999)), "token", None),
        ("TB_CUST", "XQ", "int", drawn(lambda pick: pick(10, 99) * 1000), "pass", None),
        ("TB_CUST", "XQ_CD", "char(4)", drawn(lambda pick: f"00{pick(11, 16)}"), "pass", None),
        ("T1", "XQ", "bigint", drawn(lambda pick: pick(220000000, 299999999)), "token", "phone"),
        ("payments", "last4", "text", drawn(lambda pick: str(pick(1000, 9999))), "token", None),
        ("payments", "cc_num", "text", ["4929000000000011", "4929000000000029"], "token", None),
        ("TB_CUST", "XQNO", "char(9)", [f"10000000{n}" for n in range(9)], "pass", None),
        ("TB_CUST", "nino", "char(9)", ["QQ123456C", "QQ881290A", "QQ430177B"], "token", None),
        ("T1", "XQNM", "text", ["정기예금", "주거래 우대통장", "청년적금"], "pass", None),
        ("T1", "MEMO", "text", ["김하늘", "박도윤", "급여"], "token", "person"),
        ("tickets", "subject", "text", ["Refund for Grace Nguyen", "Late"], "regex", None),
        ("tickets", "file_name", "text", ["김하늘_신분증.jpg", "박도윤_통장.jpg"], "regex", None),
        ("T1", "xq", "candidate_name", ["zq 81", "kx 17"], "token", None),
    ],
)
def test_the_values_under_a_cryptic_name_decide(table, column, type, cells, mode, kind):
    found = proposal(table, column, type, cells)
    assert (found.mode, found.kind) == (mode, kind)


def test_a_key_is_treated_alike_in_every_table():
    found = [
        ("XQNO", proposal("T1", "XQNO", cells=["E101", "E102", "E103"])),
        ("XQNO", proposal("T2", "XQNO", cells=["E102"])),
        ("USER_ID", proposal("T1", "USER_ID", cells=["a@example.com"])),
        ("USER_ID", proposal("T2", "USER_ID")),
        ("id", proposal("T1", "id", cells=["a@example.com"])),
        ("id", proposal("T2", "id", "int", [7])),
    ]
    assert [(each.mode, each.kind) for each in reconciled(*zip(*found, strict=True))] == [
        *[("pass", None)] * 2,
        *[("token", "email")] * 3,
        ("pass", None),
    ]


def test_a_bank_sheet_is_known_by_its_headings():
    people = [
        "입금자명",
        "송금인",
        "차주",
        "보증인",
        "명의자",
        "영문명",
        "姓名",
        "Payee",
        "Cardholder",
    ]
    kinds = dict.fromkeys(people, "person") | dict.fromkeys(("H.P", "H/P", "비상연락망"), "phone")
    kinds |= {"소재지": "address", "D.O.B": "birthdate", "access_token": "secret"}
    kinds |= dict.fromkeys(("상품영문명", "nextPageToken", "sync_token", "total_tokens"))
    assert {heading: suggest_kind(heading) for heading in kinds} == kinds
    assert kind_in_parts("주민번호2") == kind_in_parts("주민번호 뒷자리") == "rrn"
    assert all(map(is_heading_word, ("나이", "비고", "소속", "메모")))
