"""What forms and systems call a name's field, and what they put in it."""

import re

from garim.detect.lazy import lazy
from garim.detect.names.grammar import NAME_LABELS, TITLES, words
from garim.detect.names.word_lists import (
    RARE_SURNAMES,
    SURNAMES,
    borne_names,
    given_names,
    ordinary_words,
)

type Place = tuple[int, int]

# Keys and column names, in full and as Korean systems shorten them: customer_name, custNm.
PERSON_KEY = lazy(
    r"(?:(?P<part>first|last|given|family|middle|sur)|full|real|kor|cust(?:omer)?|cstmr|client|user"
    r"|mbe?r|member|emp(?:loyee)?|insu?re?d|owner|holder|agent|patient|applicant|buyer|payee|payer"
    r"|rcvr|receiver|recipient|sndr|sender|dpstr|depositor|contractor|beneficiary|driver|guardian)"
    r"[_-]?(?:nm|name)(?=[\"']?[:=>]?\Z)",
    re.IGNORECASE,
)
# What forms hold in place of a name, as far as it opens like one.
NO_NAME = (
    NAME_LABELS
    | TITLES
    | words(
        """공란 공백 기재 기입 기타 고정 공개 공통 공동 공용 모름 문자 문자열 선택 성별 소속 소계
        신규 전체 전화 전화번호 주소 주민번호 연락처 연령 나이 이메일 변경 정정 정상 오류 오타
        지정 제외 유지 조회 인증 한글 국문 한자 임의 기존 기본 고유값 마스킹 장기 하단 우측 서명
        지점 진행중 안내 오기 최소 최대 정보 기업 구분 한국어 인사팀 이하동문 모르겠어 선택사항
        공석 미정 전원 전직원 임직원 배정 배정중 유족 지인 오프라인 방문 신청 우수 유효 연체 반려
        String None Null True False Unknown Required Optional"""
    )
)


def describes_a_customer(text: str, start: int, end: int) -> bool:
    """`소중한 고객님`: an everyday word with an adjective's ending, where a name would stand."""
    if end - start != 3 or not text.startswith((" 고객", " 회원"), end):
        return False
    word = text[start:end]
    return (
        word[2] in "한된의로형층" and word[:2] in ordinary_words() and word[1:] not in given_names()
    )


def could_be_a_name(word: str) -> bool:
    """Say whether `word`, found where a name belongs, is one."""
    if word in NO_NAME or word[-1] == "팀" or (len(word) == 4 and word[2:] not in given_names()):
        return False
    if len(word) == 3 and word[0] in RARE_SURNAMES:
        return word not in ordinary_words() and word[:2] not in ordinary_words()
    return word[0] in SURNAMES or word in borne_names()
