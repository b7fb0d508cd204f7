"""Names that their place gives away, whatever the model makes of the word: `성명: 이상`."""

import re

from garim.detect.lazy import lazy
from garim.detect.lexicon.rules import is_hangul
from garim.detect.names.grammar import NAME_LABELS, PARTICLES, TITLES, words
from garim.detect.names.word_lists import (
    SURNAMES,
    borne_names,
    given_names,
    is_familiar,
    ordinary_words,
)
from garim.detect.text_tables import column_at, headings

Place = tuple[int, int]

# One pass finds every sign, by its last character or, for a detail, its first.
_SIGN = lazy(
    r"[명함름주:(=>-](?:"
    # These labels can only be followed by a name. After 담당자 or 수신, a department is as likely.
    r"(?P<label>(?<=성[명함])|(?<=성 명)|(?<=고객명|환자명|회원명|학생명|직원명|사원명|예금주)"
    r"|(?<=예금주명|계약자명|수취인명|입금자명|신청인명|대표자명|보험자명)"
    r"|(?<=이름)(?:(?<![가-힣A-Za-z]..)(?<![가-힣A-Za-z] ..)|(?<=[제내] ..)|(?<=고객 ..)))"
    r"|(?P<speaker>(?<=[가-힣]{2}:)(?:(?<![^\n]...)|(?<=\] ...))(?= ))"
    r"|(?P<key>(?<=[mMeE][:=>])|(?<=[mMeE][\"'][:=]))"
    r"|(?P<number>(?<=[가-힣] \d{6}-)(?=[1-8][\d*]{6})|(?<=[가-힣] 010-))"
    # Details that only a person has, in brackets after a word.
    r"|(?P<detail>(?<=\()(?:(?:(?:주민|외국인)(?:등록)?번호|생년월일|사번|학번)[ :]{0,3}[A-Z]?\d"
    r"|\d{6}-[1-8][\d*]{6}|[남여MF][,/] ?(?:만 )?\d\d?[세)]|\d\d?세?[,/] ?[남여MF]\))))"
)
_VALUE = lazy(
    r"(?:\((?:한글|국문)\) ?:?|[*\"]{0,2} {0,2}[:=]|\]) {0,3}[*\"]{0,2} ?([가-힣]{2,4})"
    r"(?= *(?:[\r\n\t,/|(\"*]|\Z)|  | [가-힣]{2,6} ?:)"
    r"|[은는] ?([가-힣]{2,3}?)(?:입니다|이에요|예요|이고|이며|이라고|인데요)"
    r"|[이을은]? (?:어떻게 되|말씀|알려)[^\n]{0,12}\n[^\n:]{1,8}: (?:[네예아][,.]? )?"
    r"([가-힣]{2,3}?)(?:입니다|이에요|예요|이?요)(?![가-힣])"
    r"|[ :]{1,3}([가-힣] [가-힣] [가-힣])(?![가-힣])"
)
# Keys and column names, in full and as Korean systems shorten them: customer_name, custNm.
_PERSON_KEY = lazy(
    r"(?:(?P<part>first|last|given|family|middle|sur)|full|real|kor|cust(?:omer)?|cstmr|client|user"
    r"|mbe?r|member|emp(?:loyee)?|insu?re?d|owner|holder|agent|patient|applicant|buyer|payee|payer"
    r"|rcvr|receiver|recipient|sndr|sender|dpstr|depositor|contractor|beneficiary|driver|guardian)"
    r"[_-]?(?:nm|name)(?=[\"']?[:=>]?\Z)",
    re.IGNORECASE,
)
_KEYED = lazy(r" ?[\"']?(?:([가-힣]{2,4})|([A-Z][A-Za-z]{1,20}))(?![\w.(]| [가-힣]+[\"'])")
_ABOUT_PEOPLE = lazy(
    "(?i)연락처|전화|휴대|메일|생년|생일|나이|성별|부서|소속|직[급위책]|관계|[사학]번|phone|mail|birth"
)
_ROLES = NAME_LABELS | words("담당 고객 회원 환자 성명 명의")
_CELL = lazy(r"[ \"*]*([가-힣]{2,4})[ \"*\r]*")
_NEXT_CELL = lazy(r"[ \"*]*[|\t,]?[ \"*]*([가-힣]{2,4})(?![가-힣])")
# What forms hold in place of a name, as far as it opens like one.
_NO_NAME = (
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
_KIN = words("남편 부인 모친 장남 장녀 차남 차녀 손자 손녀 조부 조모 장인 장모 남성 여성 노인 유아")
_WORD_BEFORE = lazy(r"(?:([가-힣]{2,7}) )?(?<![가-힣])([가-힣]{2,7}) ?\Z")
_ROLE_ENDINGS = "자인님씨은는이가의을를사원주녀생족객장분들증호보항"
_NEXT_IN_LIST = lazy(r"(?:, ?|·| ?/ ?)([가-힣]{2,8})")


def in_fields(text: str) -> list[Place]:
    """Return the names after a label or a key, under a heading, or before a detail or a line."""
    places = _under(text, found) if "\n" in text and (found := headings(text)) else []
    for sign in _SIGN.finditer(text):
        if place := _beside(text, sign):
            places.append(place)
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


def _beside(text: str, sign: re.Match[str]) -> Place | None:
    at = sign.start()
    if sign.lastgroup == "speaker":
        return (at - 2, at) if text[at - 2 : at] in given_names() else None
    if sign.lastgroup == "detail":
        return _owner(text, sign)
    if sign.lastgroup == "number":
        return _before_number(text, text.rindex(" ", 0, at))
    if sign.lastgroup == "key":
        return _keyed(text, sign.end())
    value = _VALUE.match(text, sign.end())
    if value and value.lastindex and _could_be_a_name(value[value.lastindex].replace(" ", "")):
        return value.span(value.lastindex)
    return None


def _before_number(text: str, end: int) -> Place | None:
    """`유해진 700104-1…`. Most words that stand there are labels, so it has to be a usual name."""
    name = text[max(0, end - 3) : end]
    whole = len(name) == 3 and not is_hangul(text[max(0, end - 4) : end - 3])
    usual = whole and name[0] in SURNAMES and name[1:] in borne_names()
    return (
        (end - 3, end) if usual and name not in ordinary_words() and name not in _NO_NAME else None
    )


def _keyed(text: str, end: int) -> Place | None:
    """A Latin word is taken for a name only under a key for a part of one: it may be a firm's."""
    value = _KEYED.match(text, end)
    key = value and _PERSON_KEY.search(text, max(0, end - 20), end)
    if not value or not key:
        return None
    if value[1]:
        return value.span(1) if _could_be_a_name(value[1]) else None
    return value.span(2) if key["part"] and value[2].title() not in _NO_NAME else None


def _under(text: str, headings: list[re.Match[str]]) -> list[Place]:
    places: list[Place] = []
    header_start = table_end = 0
    for heading in headings:
        word = heading[0].split()[-1]
        generic = word.lower() in ("이름", "name")
        if not (generic or word in _ROLES or _PERSON_KEY.search(word)):
            continue
        # A table is read once, under its first header.
        if heading.start() < table_end and text.find("\n", header_start, heading.start()) >= 0:
            continue
        column = column_at(text, heading.start())
        # Products and database columns have an 이름 too, so that heading needs another beside it.
        if not column or (generic and not _ABOUT_PEOPLE.search(column.header)):
            continue
        if _labels_the_next_cell(text, heading.end()):
            continue
        rows = list(column.rows(text))
        cells = [cell for row in rows if (cell := _CELL.fullmatch(text, *row.span(1)))]
        names = [cell.span(1) for cell in cells if _could_be_a_name(cell[1])]
        if 2 * len(names) >= len(cells):
            places += names
        header_start, table_end = heading.start(), max([table_end, *(row.end() for row in rows)])
    return places


def _labels_the_next_cell(text: str, end: int) -> bool:
    """In `계약자 | 김민수`, what stands under the label is the form's next label."""
    cell = _NEXT_CELL.match(text, end)
    return bool(cell and is_familiar(cell[1]) and cell[1] not in ordinary_words())


def _owner(text: str, detail: re.Match[str]) -> Place | None:
    """Return the word before a person's detail, unless it only says what that person is."""
    before = _WORD_BEFORE.search(text, max(0, detail.start() - 16), detail.start())
    if not before or (word := before[2]) in _NO_NAME:
        return None
    if word in ordinary_words():
        labelled = before[1] in NAME_LABELS or before[1] == "피보"
        is_name = labelled and _could_be_a_name(word) and len(word) == 2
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
    return word[0] in SURNAMES or word in borne_names()
