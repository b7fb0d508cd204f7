"""Names that their place gives away, whatever the model makes of the word: `성명: 이상`."""

import re

from garim.detect.fold import may_hold_hangul
from garim.detect.lazy import lazy
from garim.detect.names.grammar import NAME_LABELS, PARTICLES, TITLES, words
from garim.detect.names.word_lists import SURNAMES, given_names, is_familiar, ordinary_words
from garim.detect.text_tables import Column, column_at

Place = tuple[int, int]

# One pass finds every sign, by its last character or, for a detail, its first.
_SIGN = lazy(
    r"[명함름주:(](?:"
    # These labels can only be followed by a name. After 담당자 or 수신, a department is as likely.
    r"(?P<label>(?<=성[명함])|(?<=성 명)|(?<=고객명|환자명|회원명|학생명|직원명|사원명|예금주)"
    r"|(?<=이름)(?:(?<![가-힣A-Za-z]..)(?<![가-힣A-Za-z] ..)|(?<=[제내] ..)|(?<=고객 ..)))"
    r"|(?P<speaker>(?<=[가-힣]{2}:)(?<![^\n]...)(?= ))"
    # Details that only a person has, in brackets after a word.
    r"|(?P<detail>(?<=\()(?:(?:(?:주민|외국인)(?:등록)?번호|생년월일|사번|학번)[ :]{0,3}[A-Z]?\d"
    r"|\d{6}-[1-8][\d*]{6}|[남여][,/] ?(?:만 )?\d\d?세)))"
)
_VALUE = lazy(
    r"(?:\((?:한글|국문)\) ?:?|[*\"]{0,2} {0,2}[:=]|\]) {0,3}[*\"]{0,2} ?([가-힣]{2,4})"
    r"(?= *(?:[\r\n\t,/|(\"*]|\Z)|  | [가-힣]{2,6} ?:)"
    r"|[은는] ([가-힣]{2,3}?)(?:입니다|이에요|예요|이고|이며|이라고|인데요)"
    r"|[이을은]? (?:어떻게 되|말씀|알려)[^\n]{0,12}\n[^\n:]{1,8}: (?:[네예아][,.]? )?"
    r"([가-힣]{2,3}?)(?:입니다|이에요|예요|이?요)(?![가-힣])"
)
_ABOUT_PEOPLE = lazy("연락처|전화|휴대|메일|생년|생일|나이|성별|부서|소속|직[급위책]|관계|[사학]번")
_CELL = lazy(r"[ \"*]*([가-힣]{2,4})[ \"*\r]*")
# What forms hold in place of a name, as far as it opens like one.
_NO_NAME = (
    NAME_LABELS
    | TITLES
    | words(
        """공란 공백 기재 기입 기타 고정 공개 공통 공동 공용 모름 문자 문자열 선택 성별 소속 소계
        신규 전체 전화 전화번호 주소 주민번호 연락처 연령 나이 이메일 변경 정정 정상 오류 오타
        지정 제외 유지 조회 인증 한글 국문 한자 임의 기존 기본 고유값 마스킹 장기 하단 우측 서명
        지점 진행중 안내 오기 최소 최대 정보 기업 구분 한국어 인사팀 이하동문 모르겠어 선택사항"""
    )
)
_KIN = words("남편 부인 모친 장남 장녀 차남 차녀 손자 손녀 조부 조모 장인 장모 남성 여성 노인 유아")
_WORD_BEFORE = lazy(r"(?:([가-힣]{2,7}) )?(?<![가-힣])([가-힣]{2,7}) ?\Z")
_ROLE_ENDINGS = "자인님씨은는이가의을를사원주녀생족객장분들증호보항"
_NEXT_IN_LIST = lazy(r"(?:, ?|·| ?/ ?)([가-힣]{2,8})")


def in_fields(text: str) -> list[Place]:
    """Return the names after a label, under a heading, or before a detail or a chat line."""
    places: list[Place] = []
    table_end = 0
    for sign in _SIGN.finditer(text) if may_hold_hangul(text) else ():
        at = sign.start()
        if sign.lastgroup == "speaker":
            if text[at - 2 : at] in given_names():
                places.append((at - 2, at))
        elif sign.lastgroup == "detail":
            if owner := _owner(text, sign):
                places.append(owner)
        elif value := _VALUE.match(text, sign.end()):
            if _could_be_a_name(value[value.lastindex or 0]):
                places.append(value.span(value.lastindex or 0))
        elif at >= table_end and (column := _column_of_names(text, at)):
            for row in column.rows(text):
                table_end = row.end()
                if (cell := _CELL.fullmatch(text, *row.span(1))) and _could_be_a_name(cell[1]):
                    places.append(cell.span(1))
    return places


def listed_after(text: str, end: int) -> Place | None:
    """Return the familiar name that carries on a list from the name that stops at `end`."""
    item = _NEXT_IN_LIST.match(text, end)
    if not item or (word := item[1]) in ordinary_words():
        return None
    for name, rest in ((word[:3], word[3:]), (word[:2], word[2:])):
        if (not rest or rest in PARTICLES) and is_familiar(name) and name not in ordinary_words():
            return item.start(1), item.start(1) + len(name)
    return None


def _column_of_names(text: str, at: int) -> Column | None:
    """Products and database columns have an 이름 too, so that heading needs another beside it."""
    column = column_at(text, at)
    return column if column and (text[at] != "름" or _ABOUT_PEOPLE.search(column.header)) else None


def _owner(text: str, detail: re.Match[str]) -> Place | None:
    """Return the word before a person's detail, unless it only says what that person is."""
    before = _WORD_BEFORE.search(text, max(0, detail.start() - 16), detail.start())
    if not before or (word := before[2]) in _NO_NAME:
        return None
    if word in ordinary_words():
        is_name = before[1] in NAME_LABELS and _could_be_a_name(word) and len(word) == 2
    elif word[-2:] in given_names():
        is_name = len(word) <= 3
    else:
        is_name = word[-1] not in _ROLE_ENDINGS and (
            "외국인" in detail[0] or _could_be_a_name(word)
        )
    return before.span(2) if is_name and word not in _KIN else None


def _could_be_a_name(word: str) -> bool:
    if word in _NO_NAME or word[-1] == "팀" or (len(word) == 4 and word[2:] not in given_names()):
        return False
    return word[0] in SURNAMES or word in given_names()
