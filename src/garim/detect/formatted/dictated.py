"""A number that a caller gives in parts, over the turns after being asked for it."""

from garim.detect.formatted import spelled
from garim.detect.formatted.cue import Cue
from garim.detect.formatted.labels import BANK, last_label
from garim.detect.formatted.numbers import read_labelled
from garim.detect.lazy import lazy
from garim.detect.span import Span

_REACH = 200
_LONGEST_QUESTION = 40
_SPEAKER = (
    r"\r?\n(?:[\[(][\d:.]{4,12}[\])] ?)?(?:[^\n\0:]{1,16}: ?|화자 ?\d |\[[^\n\0\]]{1,12}\] ?)"
)
_REST_OF_QUESTION = lazy(rf"[^\r\n\0]{{0,{_LONGEST_QUESTION}}}+(?={_SPEAKER})")
_ASKS_FOR_A_NUMBER = lazy("번호|자리|계좌|연락처")
_PART = rf"{spelled.SYMBOL}(?:{spelled.GAP}?{spelled.SYMBOL})+?"
_CLOSING = r"(?:번?(?:이?고?요|입니다|이에요|예요|이?구요|에| 다시|이?고| 맞[가-힣]{1,5}))?[.,?]?"
_TURN = lazy(
    rf"{_SPEAKER}(?:(?:[^\d\r\n\0]{{1,12}}? )??({_PART}){_CLOSING}(?![^\r\n\0])"
    r"|(?:네|예|넵|아 네|음)[^\d\r\n\0]{0,8}(?![^\r\n\0]))"
)
_BIRTH = lazy("생년월일|생일")
_KINDS = {BANK: "account", **{k: k for k in ("phone", "rrn", "foreigner_id", "account", "card")}}


def _answers(text: str, start: int, end: int) -> list[Span]:
    question = _REST_OF_QUESTION.match(text, end)
    if not question:
        return []
    opening = text[max(0, start - _LONGEST_QUESTION) : start].rpartition("\n")[2]
    asked = opening.rpartition("\0")[2] + text[start : question.end()]
    kind = _KINDS.get(last_label(asked)) if _ASKS_FOR_A_NUMBER.search(asked) else None
    kind = kind or ("birthdate" if _BIRTH.search(asked) else None)
    spans, done = [], question.end()
    while kind and (turn := _TURN.match(text, done)) and turn.start() < start + _REACH:
        done = turn.end()
        # Two spelled digits are more often a word: 이사, 사이.
        if turn[1] and (len(turn[1]) > 2 or turn[1].isdigit()):
            whole = read_labelled(turn[1], kind) if kind != "birthdate" else []
            spans.append(Span(*turn.span(1), whole[0].kind if whole else kind))
    return spans


_ASKING = (
    *("불러 ", "불러주", "말씀해", "어떻게 되", "알려 주", "알려주"),
    *(f"{part}자리" for part in ("앞", "뒷", "섯 ", "곱 ", "0")),
    *(
        subject + asking
        for subject in ("번호", "연락처", "계좌", "월일")
        for asking in ("요", "이요", "는요", "은요", " 부탁", "도 부탁", "를 부탁", " 좀", "가 뭐")
    ),
)
CUES = (Cue(_ASKING, _answers),)

FORMS = (rf"{_PART}{_CLOSING}",)
