"""Korean addresses: a road or a lot and its number, grown left and right.

A region or a district alone is not an address.
"""

import re

from garim.detect.addresses.districts import FULL_NAMES, SHORT_NAMES
from garim.detect.fold import may_hold_hangul
from garim.detect.lazy import lazy
from garim.detect.span import Span

_HOME = (
    "(?:아파트|APT|apt|빌라|오피스텔|맨션|타운|하이츠|팰리스|캐슬|자이|래미안|푸르지오"
    "|힐스테이트|아이파크|더샵"
    "|편한세상|위브|뷰|파크|하우스|빌리지|빌|마을|단지|주택|연립|주공|고시원|고시텔|원룸|기숙사"
    "|레지던스)"
)
_BUILDING = (
    f"(?:{_HOME}|빌딩|타워|(?<!고객|상담)(?<!콜)센터|프라자|플라자|스퀘어|상가|회관|청사|시티"
    "|밸리|[본별신]관)"
)
# What shows that a number counts something else: 추가로 3개, 평균으로 12.5%.
_QUANTITY = (
    r"[\d%:/~]|[-.,]\d{3}(?!\d| ?[동호층]|-\d)|\.\d|[A-Za-z]{2}|[mgt](?![a-z])"
    r"| ?(?:[만억천]? ?원|퍼센트|달러|km|시간|개월)(?![가-힣]{2})"
    r"|[년월일시분초개명건회차배위등점세살만억천조권장곳대평승패골주편종항중]"
    r"|번(?!지|[으이입에]|(?![가-힣]))|가[지구량 ]|호선|여[ 명개]|인[분승 ]|단계"
)
_NUMBER = rf"\d{{1,5}}+(?:(?:-|의 ?| 다시 )\d{{1,4}}+)?+(?: ?번지(?: \d{{1,3}}호)?|(?!{_QUANTITY}))"
_BRANCH = r" ?\d{1,4}(?:-\d{1,3})?(?: ?[가-힣]{1,2})?(?:길| 길(?![^에로으입이\W\d]))"
_ROAD = lazy(
    rf"(?P<name>(?:[가-힣○]|\d\d?[.·]\d)[가-힣○\d.·]{{0,14}}?(?:로|길|거리))"
    rf"(?:(?P<branch>{_BRANCH})(?:,? ?(?:지하 ?)?{_NUMBER})?| ?(?:지하 ?)?{_NUMBER})"
)
_LOT = lazy(
    r"(?P<name>[가-힣]{1,12}[동로] ?\d가|[가-힣○]{1,14}?(?:\d{1,2}(?:[.·]\d)?)?[동리읍면])"
    rf" ?(?:산 ?)?{_NUMBER}(?![동호층])"
)
# After a province and a district, a place may end in other ways too: 명륜3가 12, 한옥마을 7.
_OTHER_PLACE = lazy(
    rf"[가-힣]{{2,10}}(?:\d{{1,3}}가|마을|(?<!분양|매매|전세|거래|공시|감정|평균|최고|최저|낙찰)가)"
    rf" (?:지하 ?)?{_NUMBER}"
)
_UNIT = (
    r"(?:(?:제 ?)?(?:\d{1,4}|[A-Za-z]|[가나다라마바비씨]|에이) ?동(?![안의])"
    r"|(?:지하 ?|[Bb지])?\d{1,3} ?(?:층|F(?![A-Za-z]))"
    r"|(?:제 ?)?(?:[A-Za-z]-?|지하 ?|비)?\d{1,5}(?:-\d{1,4})? ?호(?![선점])실?"
    r"|반지하|옥탑방?|지층|\d{1,2}통 ?\d{1,2}반)"
)
_SAID = "[일이삼사오육칠팔구십백천공]{2,7}"
_LETTER = r"[가-힣A-Za-z\d&.○-]"
_NAME = (
    rf"(?!(?:[후전시]|방문|도착|거주|근처|인근) ){_LETTER}{{1,20}}+"
    r"(?<![은는을를에로고며서와과및요.-])(?<!니다)"
)
_WORD_ENDS = r"(?![^에으로입이은는을를의과와가도까부인예\W\dA-Z])"
_DETAIL = lazy(
    rf"(?:(?:,? {{0,2}}|-){_UNIT}"
    rf"| ?\((?:[가-힣\d]{{1,8}}[동가리읍면](?:[, ] ?[^()\n\0]{{1,30}})?"
    rf"|[^()\n\0]{{0,20}}(?:{_BUILDING}|\d[호층])|우?\d{{5}})\)"
    rf"|,? (?:{_NAME} ){{1,3}}?{_UNIT}"
    rf"|,? ?[가-힣]{{2,14}}\d{{1,4}}동 ?\d{{1,4}}호"
    rf"|,? (?:{_NAME} ){{1,3}}\d\d?(?:차|단지) \d{{1,3}}-\d{{3,4}}(?![\d/-])"
    rf"|,? (?:{_NAME} )?{_LETTER}{{0,16}}{_BUILDING}{_WORD_ENDS}(?: ?\d\d?(?:차|단지))?"
    rf"|,? (?:(?=[가-힣]{{4}}){_NAME}(?<!번호) )?\d{{1,3}}[-/]\d{{3,4}}(?![\d/-])"
    rf"|,? (?:{_SAID} ?[동층] )?{_SAID} ?호(?![선점텔수실출])"
    r"|,? #\d{3,4}|, \d{3,4}(?= ?(?:[\r\n\0|\")]|\Z))"
    r"|(?<=[층호]) [가-힣]{0,3}(?:사무실|회의실)"
    r"){1,8}"
)
_DWELLING = lazy(
    rf"(?<![가-힣A-Za-z\d])(?:{_LETTER}{{0,16}}{_HOME}(?: ?\d\d?(?:차"
    rf"|단지))?,? ?(?:{_UNIT} ?){{0,2}}"
    r"|(?:[가-힣]{2,14})?\d{3,4} ?동 ?)[A-Z]?\d{3,4} ?호(?![선점])"
    rf"|(?<![가-힣A-Za-z\d]){_LETTER}{{0,16}}{_HOME} [1-9]\d\d-\d{{3,4}}(?![\d-])"
)
# Words that end as roads and towns do.
_EVERYDAY = lazy(
    r"(?:으로|(?:그|맘|마음|뜻|생각|예정|계획|예상|사실|순서|차례|절차|규정)대로|[하되으다라]면"
    r"|^(?:[바따서새주별때절고]로|[이저제말]대로|실제로|반드시|추가로|최초로|참고로|의외로"
    r"|[이자활운행공변작노감연합]동"
    r"|[관처거정우자소수논무머빨미]리|[화반측전지서장]면))$"
)
_UNLISTED_DISTRICT = lazy(r"진구|[가-힣]{2,3}[시군구]|[가-힣]{2,3}(?:광역|특별|특례)시")
_TOWN = lazy(r"[가-힣]{1,6}(?:\d?[읍면동리]|\d가)")
_LABEL = lazy(
    r"(?:주 {0,6}소|거주|배송지|소재지|자택|주거|사는 ?곳|본적|등록기준지|수령지|받는 ?곳|배달"
    r"|[Aa]ddr|(?<![가-힣])집[은이:])"
    r"[^\n\0\d.]{0,14}\n?[^\n\0\d가-힣]{0,6}\Z"
)
_GLUED_LABEL = lazy(
    r"(?:[제새집]{0,2}주소|배송지|거주지|사는곳|집)[은는가이](?=[가-힣]{4})|주소(?=[가-힣]{4})"
)
_RESIDING = lazy(
    r" ?에서? ?(?:거주|살[고아았]|사[는시]|삽니)| ?으?로 ?(?:이사|배송|배달|전입)| ?거주"
)
_SENTENCE_GOES_ON = lazy(r" (?!입니|이에요|근처|인근|부근|앞|소재)[가-힣]")
# In a form, a building whose name gives no sign of it fills the rest of the field.
_REST_OF_FIELD = lazy(
    rf"(?:,? (?=[가-힣A-Z]){_NAME}){{1,2}}(?<![경료정인])(?= ?[\r\n|\"])"
    rf"|,? (?=[가-힣]{{4}}){_NAME}(?<!번호) \d{{3,4}}(?= ?(?:[\r\n\0|\"]|\Z))"
)
_POSTCODE = lazy(r"[(\[](?:우 ?)?(?:\d{5}|\d{3}-\d{3})[)\]] ?\Z|(?<![\d,.-])0\d{4} \Z")
_WORD_START = lazy(
    r"(?<![가-힣○\d])[가-힣○]|(?<=\d)(?![가동로길번리]|대로)[가-힣]|(?<= )\d(?=\d?[.·]\d\d?대?로)"
)
# Reads backwards from the start of the next word.
_WORD_BEFORE = lazy(r" {1,2},?([가-힣\d]{0,11}[가-힣])")
_ANCHOR = lazy(
    r"[0-9](?<![0-9]{2})(?:(?<=[로길동리가읍면산하].)|(?<=[로길동리가읍면산하] .)"
    r"|(?<=마을 .)|(?<!제.)\d{2,3} ?호"
    r"|(?<=[트라텔운슬이안오샵뷰크빌을지공] .)\d\d-\d{3,4}(?![\d-]))"
)
_TOWN_WITHOUT_NUMBER = lazy(
    r"[구군시] [가-힣]{1,8}\d?[동읍면리로길](?: [가-힣]{1,4}리)?(?![^에으입이\W]| ?\d)"
)
_SAID_NUMBER = lazy(
    rf"(?: {_SAID} ?번?길)? {_SAID}(?:(?: 다시 |의 ?)[일이삼사오육칠팔구십]{{1,4}})?"
    r"(?: ?번지|(?<=[십백천].)|(?<=[십백천])|(?<=[십백천]..))(?![^에으로이요입\W])"
)
_SPACED = lazy(r"[-가-힣\d](?: [-가-힣\d](?![가-힣\d]))*")
_REACH, _SPACED_REACH = 26, 60


def find_korean(text: str) -> list[Span]:
    """Return the Korean addresses in folded text."""
    if not may_hold_hangul(text):
        return []
    spans = []
    done = 0
    for anchor in _ANCHOR.finditer(text):
        if anchor.start() >= done and (span := _around(text, anchor.start(), done)):
            spans.append(span)
            done = span.end
    for town in _TOWN_WITHOUT_NUMBER.finditer(text):
        start, places = _with_places(text, town.start() + 2)
        if places and (said := _SAID_NUMBER.match(text, town.end())):
            spans.append(Span(start, _with_detail(text, said.end()), "address"))
        elif places and (_is_labelled(text, start) or _RESIDING.match(text, town.end())):
            spans.append(Span(start, _with_detail(text, town.end()), "address"))
    return spans


def _around(text: str, digit: int, done: int) -> Span | None:
    """Return the address whose road, lot or dwelling has a number starting at `digit`."""
    first = max(done, digit - _REACH)
    starts = [word.start() for word in _WORD_START.finditer(text, first, digit)][-2:]
    for start in reversed(starts):
        for form in (_ROAD, _LOT):
            core = form.match(text, start)
            if core and core.end() > digit and (span := _judged(text, core)):
                return span
        if core := _OTHER_PLACE.match(text, start):
            opening, places = _with_places(text, start)
            if places > 2 and core.end() > digit:
                return Span(opening, _with_detail(text, core.end()), "address")
    if text[digit - 7 : digit : 2] == "    ":
        return _spaced_out(text, digit, done)
    if "호" not in text[digit : digit + 6] and text[digit + 3 : digit + 4] != "-":
        return None
    dwelling = _DWELLING.search(text, first, digit + 9)
    if not dwelling or dwelling.end() < digit:
        return None
    start, places = _with_places(text, dwelling.start())
    if not places and (word := _word_before(text, start)):
        further, places = _with_places(text, word[0])
        start = further if places else start
    return Span(start, _with_detail(text, dwelling.end()), "address")


def _spaced_out(text: str, digit: int, done: int) -> Span | None:
    """Read `노 원 구 상 계 로 1 2`, as scans and justified forms give it, without its spaces."""
    before = _SPACED.match(text[max(done, digit - _SPACED_REACH) : digit + 1][::-1])
    after = _SPACED.match(text, digit, digit + _SPACED_REACH)
    if not before or not after:
        return None
    start = digit + 1 - before.end()
    closed = text[start : after.end() : 2]
    span = _around(closed, (digit - start) // 2, 0)
    return span and Span(start + 2 * span.start, start + 2 * span.end - 1, "address")


def _judged(text: str, core: re.Match[str]) -> Span | None:
    """`테헤란로 152` has the form of `추가로 152`, so something beside it has to speak for it."""
    name = core["name"]
    if _EVERYDAY.search(name):
        return None
    start, places = _with_places(text, core.start())
    if glued := _GLUED_LABEL.match(text, start):
        start, places = glued.end(), places + 2
    end = _with_detail(text, core.end())
    has_unit = end > core.end() and text[end - 1] in "호층)"
    has_branch = core.groupdict().get("branch")
    is_address = (
        places > 1
        or (places and len(name) > 2 and not _SENTENCE_GOES_ON.match(text, core.end()))
        or (places and name.endswith(("동", "리")) and "-" in core[0])
        or has_unit
        or (has_branch and core[0][-1] != "길")
        or "번지" in core[0]
        or any(name[:n] in FULL_NAMES for n in range(3, min(8, len(name) - 2)))
        or (len(name) > 3 and name.endswith(("대로", "길")) and name[-3] not in "는은한된던")
        or (len(name) > 2 and name.endswith(("동", "리")) and "-" in core[0])
        or _RESIDING.match(text, end)
    )
    if _is_labelled(text, start):
        rest = _REST_OF_FIELD.match(text, end)
        return Span(start, rest.end() if rest else end, "address")
    return Span(start, end, "address") if is_address else None


def _with_places(text: str, start: int) -> tuple[int, int]:
    """Return where the place names before `start` begin, and their weight: 2 is proof enough."""
    weight = 0
    known = False
    for _ in range(6):
        word = _word_before(text, start)
        if not word:
            break
        at, name = word
        if _is_full_name(name):
            weight += 2 if name[-1] in "시군구" else 1
            known = True
        elif name in SHORT_NAMES:
            weight += 1
            known = True
        elif known or _EVERYDAY.search(name):
            break
        elif _UNLISTED_DISTRICT.fullmatch(name):
            weight += 1
        elif weight or not _TOWN.fullmatch(name):
            break
        start = at
    if text[max(0, start - 2) : start].strip().endswith((")", "]", *"0123456789")):
        postcode = _POSTCODE.search(text, max(0, start - 12), start)
        start = postcode.start() if postcode else start
    return start, weight


def _is_full_name(word: str) -> bool:
    """One name, or two run together as in `성남시분당구`."""
    cuts = range(2, len(word) - 1)
    return word in FULL_NAMES or any(
        word[:n] in FULL_NAMES and word[n:] in FULL_NAMES for n in cuts
    )


def _word_before(text: str, start: int) -> tuple[int, str] | None:
    word = _WORD_BEFORE.match(text[max(0, start - 15) : start][::-1])
    return (start - word.end(), word[1][::-1]) if word else None


def _with_detail(text: str, end: int) -> int:
    detail = _DETAIL.match(text, end)
    return detail.end() if detail else end


def _is_labelled(text: str, start: int) -> bool:
    return _LABEL.search(text, max(0, start - 28), start) is not None
