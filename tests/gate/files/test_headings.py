"""Each case is a table with `|` between cells. What is to be masked stands in braces."""

import re

import pytest

CASES = {
    "heading": "No|이름|부서 / 1|{봄이}|영업",
    "legacy names": "CUST_NM|HP_NO|PROD_NM / {Oak}|{2345-6789}|봄날",
    "spaced heading": "성 명|금액 / {봄이}|1000",
    "one column": "이름 / {봄이} / {여름}",
    "title that reads like a heading": "신규 고객 / 상품|이름 / 사과|{봄이}",
    "title and date": "명단|2026-01-05 / | / 순번|이름|부서 / 1|{봄이}|영업",
    "dates as headings": "이름|2026-01-05|2026-01-06 / {봄이}|출석|결석",
    "two tiers": "번호|개인 정보||계약 / |이름|연락처| / 1|{봄이}|{2345-6789}|종신",
    "repeated heading": "이름|금액 / {봄이}|1 / 이름|금액 / {여름}|2",
    "empty rows between": "이름|부서 / {봄이}|영업 / | / | / {여름}|총무",
    "totals and notes": "이름|금액 / {봄이}|1 / 합계|1 / -|0 / ※ 단위는 원|",
    "placeholders": "이름|연락처 / {봄이}|없음 / 미상|확인 필요",
    "second table": "이름|연락처 / {봄이}|{2345-6789} / | / 품목|수량 / 사과|3",
    "second table with people": "품목|수량 / 사과|3 / | / 담당자|부서 / {봄이}|영업",
    "form": "성명|{봄이} / 부서|영업 / 생년월일|{1990-01-02} / 직급|대리",
    "form in pairs": (
        "성명|{봄이}|연락처|{010-2345-6789} / 주소|{앞마을 끝집}|부서|영업 / 이메일|없음||"
    ),
    "labels as data": "일자|채널|건수 / 2026-01-05|전화|1500000 / 2026-01-06|이메일|3",
    "labels as data beside names": "이름|등급|채널 / {봄이}|우수고객|전화 / {여름}|신규고객|이메일",
    "counts under a label": "월|전화|이메일 / 1월|1234|56",
    "things named": "name|version / left-pad|1.3 / get_weather|2",
    "repeated in a memo": "메모|이름 / {봄이} 님 재통화|{봄이}",
    "sideways": "이름|{노을}|{소리}|{하루} / 연락처|{1048217006}|{1048217007}|{1048217008}",
    "sideways with amounts and dates": (
        "구분|1|2 / 이름|{노을}|{소리} / 금액|1500000|1048219 / 가입일|2026-01-05|2026-01-06"
        " / 연락처|{1048217006}|{1048217007} / 코드|A100|B200"
    ),
    "sideways with names last": "연락처|{1048217006}|{1048217007} / 이름|{노을}|{소리}",
    "sideways with phones far down": (
        "이름|{노을}|{소리} / 나이|31|42 / 부서|영업|총무 / 직급|대리|과장 / 지역|서울|부산"
        " / 등급|우수|일반 / 연락처|{1048217006}|{1048217007}"
    ),
    "sideways with gaps": "이름|{노을}|{소리}|{하루} / 연락처|없음||{1048217008}",
    "sideways in groups": "고객|이름|{노을}|{소리} / |연락처|{1048217006}|{1048217007}",
    "sideways names alone": "이름|{김민수}|{박지영}|{하루} / 부서|영업|총무|영업",
    "form with other labels": "성명|{봄이}|부서|영업 / 연락처|{1048217006}|금액|1500000",
    "amounts by channel": "채널|1월|2월 / 전화|1500000|2300000 / 카드|1200000|3400000",
    "phone in parts": "전화1|전화2|전화3|금액 / {010}|{4821}|{7009}|4821 / {02}|{345}|{0012}|7009",
    "legacy phone in parts": "HP_NO1|HP_NO2|HP_NO3|TEL1|TEL2 / {10}|{4821}|{12}||0",
    "named parts": "휴대폰 앞자리|휴대폰 중간|휴대폰(뒤) / {010}|{4821}|{7009}",
    "parts under one heading": "연락처|||금액 / {010}|{4821}|{7009}|1000",
    "parts in a form": "성명|{봄이}|| / 연락처|{010}|{4821}|{7009}",
    "dashes in cells of their own": "연락처||||| / {010}|-|{4821}|-|{7009}|1000",
    "resident number under one heading": "주민번호||금액 / {880312}|{1234567}|1500000",
    "resident number and its back": "주민번호(앞)|뒷자리 / {880312}|{1234567}",
    "front of a resident number, then an amount": "주민번호(앞)|보험료 / {880312}|1500000",
    "resident number in a form": "성명|{봄이}|| / 주민번호|{880312}|-|{1234567}",
    "card under one heading": "카드번호|||| / {4111}|{1111}|{2222}|{3333}|5000",
    "sideways, no name detectable": "이름|{노을}|{소리} / 부서|영업|총무 / 직급|대리|과장",
    "names that end as headings do": "이름|국어|영어 / {서준일}|90|80 / {김주민}|70|60",
    "sideways with such a name": "이름|{노을}|{김주민} / 연락처|{1048217006}|{1048217007}",
    "second table under names alone": "이름|금액 / {봄이}|1 / | / 품목|수량 / 사과|3",
    "names with marks": "이름|금액 / {1팀 가람}|1 / {*바다}|2 / {다솜:본인}|3 / 3명|6 / * 단위|",
    "kept as text": '이름|연락처 / ="{소리}"|="{01048217007}" / {하루}|\'{2345-6789}',
    "card in parts": "카드번호1|카드번호2|카드1|Cell 1 / {4111}|{1111}|5000|12",
    "whole phones, numbered": "전화1|전화2 / {2345-6789}|{1048217006}",
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_cells_are_known_by_position(desk, case):
    marked = case.replace(" / ", "\n").replace("|", ",") + "\n"
    masked = desk.mask("a.csv", re.sub("[{}]", "", marked))
    assert re.sub(r"\[\w+-\d+\]", "{}", masked) == re.sub(r"\{.*?\}", "{}", marked)
