"""Korean addresses: a road or a lot and its number, grown left and right.

A region or a district alone is not an address.
"""

import re

from garim.detect.addresses.districts import FULL_NAMES, SHORT_NAMES
from garim.detect.span import Span

_BUILDING = (
    "아파트|APT|apt|빌라|빌딩|오피스텔|맨션|타워|타운|센터|프라자|플라자|하이츠|팰리스|캐슬|자이|래미안|푸르지오"
    "|힐스테이트|아이파크|더샵|편한세상|리버뷰|파크|스퀘어|하우스|빌리지|빌|마을|단지|주택|연립|주공|상가|회관"
    "|고시원|원룸|기숙사|레지던스|시티|밸리|본관|별관|신관"
)
_NOT_A_NUMBER_OF = (
    r"(?![\d%:/~]|[-.,]\d{3}(?!\d| ?[동호층])|\.\d|[A-Za-z]{2}| ?(?:[만억천]? ?원|퍼센트|달러|km|시간|개월)(?![가-힣]{2})"
    r"|[년월일시분초개명건회차배위등점세살만억천조권장곳대평승패골주편종항]|번(?!지)|가[지구량]|호선|여[ 명개]|인[분승 ]|단계|[mgt]\b)"
)
_NUMBER = (
    rf"\d{{1,5}}+(?:(?:-|의 ?| 다시 )\d{{1,4}}+)?+(?: ?번지(?: \d{{1,3}}호)?|{_NOT_A_NUMBER_OF})"
)
_ANCHOR = re.compile(
    r"\d(?:(?<=[로길동리가읍면산하]\d)|(?<=[로길동리가읍면산하],? \d)|\d{0,3}(?:동 ?\d{1,4} ?)?호)".replace(
        ",? ", " "
    )
)
_ROAD = re.compile(
    r"(?P<name>[가-힣][가-힣\d.·]{0,14}?(?:로|길|거리))(?P<branch> ?\d{1,4} ?(?:번|[가-힣])? ?길)?,? ?(?:지하 ?)?"
    + _NUMBER
)
_LOT = re.compile(
    rf"(?P<name>[가-힣]{{1,14}}?(?:\d{{1,2}}(?:[.·]\d)?)?[동리읍면]|[가-힣]{{1,12}}[동로] ?\d가) ?(?:산 ?)?{_NUMBER}(?![동호층])"
)
_UNIT = (
    r"(?:제? ?(?:\d{1,4}|[A-Za-z]|[가나다라마바비씨]|에이) ?동(?![안의])|(?:지하 ?|[Bb]|지)?\d{1,3} ?(?:층|F\b)"
    r"|제? ?(?:[A-Za-z]-?|지하 ?)?\d{1,5}(?:-\d{1,4})? ?호(?![선점])실?|반지하|옥탑방?|지층|\d{1,2}통 ?\d{1,2}반)"
)
_NAME = r"[가-힣A-Za-z\d][가-힣A-Za-z\d&.-]{0,19}"
_PLAIN_NAME = rf"{_NAME}(?<![은는을를에로고며서와과및요.])(?<!니다)"
_DETAIL = re.compile(
    rf"(?:,? {{0,2}}{_UNIT}"
    rf"| ?\((?:[가-힣\d]{{1,8}}[동가리](?:, ?[^()\n\0]{{1,30}})?|[^()\n\0]{{0,20}}(?:{_BUILDING}|\d[호층])|우?\d{{5}})\)"
    rf"|,? (?:{_PLAIN_NAME} ){{1,3}}?{_UNIT}"
    rf"|,? (?:{_PLAIN_NAME} )?[가-힣A-Za-z\d]{{0,16}}(?:{_BUILDING})(?:\d{{1,2}}차)?(?![가-힣]{{4}})(?![었리려렸])(?: \d{{1,2}}(?:차|단지))?"
    r"|,? \d{1,3}-\d{3,4}(?![\d-])"
    r"|,? [가-힣]{2,12}\d{1,4}동 ?\d{1,4}호"
    r"){1,8}"
)
_DWELLING = re.compile(
    rf"(?:[가-힣A-Za-z\d]{{0,16}}(?:{_BUILDING})(?: ?\d{{1,2}}(?:차|단지))?,? ?(?:{_UNIT} ?){{0,2}}|(?<![\d가-힣])\d{{3,4}} ?동 ?)[A-Z]?\d{{3,4}} ?호(?![선점])"
)
_ADVERB = re.compile(
    r"(?:으로|(?:그|이|저|제|맘|마음|뜻|생각|예정|계획|예상|말|사실|순서|차례|절차|규정|[는은한된던])대로|[면하되이]면|[하되으다라]면"
    r"|^(?:[바따서새주별때절고]로|실제로|추가로|최초로|참고로|의외로|[이자활운행공변작노감연합]동|[관처거정우자소수논무머빨미]리|[화반측전지서장]면))$"
)
_TOWN = re.compile(r"[가-힣]{1,6}\d?[읍면동리가]")
_LABEL = re.compile(
    r"(?:주소|거주|배송지|소재지|자택|주거|사는 ?곳|본적|등록기준지|수령지|받는 ?곳|배달|[Aa]ddr|[ \n]집[은이:])[^\n\0\d.]{0,14}\n?[^\n\0\d가-힣]{0,6}\Z"
)
_RESIDING = re.compile(
    r"에서? ?(?:거주|살[고아았]|사[는시]|삽니)|으?로 ?(?:이사|배송|배달|보내|전입)| ?(?:거주|소재)"
)
_POSTCODE = re.compile(r"[(\[](?:우 ?)?(?:\d{5}|\d{3}-\d{3})[)\]] ?\Z")
_WORD_BEFORE = re.compile(r"([가-힣][가-힣\d]{0,11}),? {1,2}\Z")
_WORD_START = re.compile(r"(?<![가-힣])[가-힣]")
_TOWN_AT_END = re.compile(
    r"[구군시] [가-힣]{1,8}\d?[동읍면리로길](?: [가-힣]{1,4}리)?(?=[에으입이\n,.)]| ?\Z|\0| [^\d]|[^가-힣 \d])"
)
_REACH = 26


def find_korean(text: str) -> list[Span]:
    """Return the Korean addresses in folded text."""
    spans = []
    done = 0
    for anchor in _ANCHOR.finditer(text):
        if anchor.start() >= done and (span := _around(text, anchor.start(), done)):
            spans.append(span)
            done = span.end
    for town in _TOWN_AT_END.finditer(text):
        start, places = _with_places(text, town.start() + 2)
        if places and (_is_labelled(text, start) or _RESIDING.match(text, town.end())):
            spans.append(Span(start, _with_detail(text, town.end()), "address"))
    return spans


def _around(text: str, digit: int, done: int) -> Span | None:
    """Return the address whose road, lot or dwelling has a number starting at `digit`."""
    first = max(done, digit - _REACH)
    starts = [word.start() for word in _WORD_START.finditer(text, first, digit)][-2:]
    for start in reversed(starts):
        core = _ROAD.match(text, start) or _LOT.match(text, start)
        if core and core.end() > digit and (span := _judged(text, core)):
            return span
    dwelling = _DWELLING.search(text, starts[0] if starts else first, digit + 20)
    if dwelling and dwelling.end() > digit:
        start, places = _with_places(text, dwelling.start())
        if not places and (word := _WORD_BEFORE.search(text, max(0, start - 14), start)):
            further, places = _with_places(text, word.start())
            start = further if places else start
        return Span(start, _with_detail(text, dwelling.end()), "address")
    return None


def _judged(text: str, core: re.Match[str]) -> Span | None:
    """`테헤란로 152` has the form of `추가로 152`, so something beside it has to speak for it."""
    name = core["name"]
    if _ADVERB.search(name):
        return None
    start, places = _with_places(text, core.start())
    end = _with_detail(text, core.end())
    is_road = core.re is _ROAD
    is_address = (
        places > 1
        or (places and (end > core.end() or "-" in core[0] or len(name) > 2))
        or (is_road and core["branch"])
        or "번지" in core[0]
        or any(
            name.startswith(place) and len(name) > len(place) + 1
            for place in (name[:3], name[:4], name[:5])
            if place in FULL_NAMES
        )
        or (end > core.end() and text[end - 1] in "호층)")
        or _is_labelled(text, start)
        or _RESIDING.match(text, end)
        or (name.endswith(("대로", "길")) and len(name) > 3)
        or (name.endswith(("동", "리")) and len(name) > 2 and "-" in core[0])
    )
    return Span(start, end, "address") if is_address else None


def _with_places(text: str, start: int) -> tuple[int, int]:
    """Return where the place names before `start` begin, and how strongly they speak (0 to 2+)."""
    weight = 0
    for _ in range(6):
        word = _WORD_BEFORE.search(text, max(0, start - 14), start)
        if not word:
            break
        name = word[1]
        if name in FULL_NAMES or any(
            name[:n] in FULL_NAMES and name[n:] in FULL_NAMES for n in range(2, 8)
        ):
            weight += 2 if name[-1] in "구군" else 1
        elif name in SHORT_NAMES:
            weight += 1
        elif (
            not _TOWN.fullmatch(name)
            or _ADVERB.search(name)
            or weight
            or (name[-1] == "가" and not name[-2].isdigit())
        ):
            break
        elif name[-1] in "읍동":
            weight += len(name) > 2 and not _with_places(text, word.start())[1]
        start = word.start()
    postcode = _POSTCODE.search(text, max(0, start - 12), start)
    return (postcode.start() if postcode else start), weight


def _with_detail(text: str, end: int) -> int:
    detail = _DETAIL.match(text, end)
    return detail.end() if detail else end


def _is_labelled(text: str, start: int) -> bool:
    return _LABEL.search(text, max(0, start - 28), start) is not None
