"""Joins the model's verdicts on single words into names, and finds those names again."""

from collections.abc import Iterable

from garim.detect.lazy import lazy
from garim.detect.lexicon_index import Finder, comparable
from garim.detect.lexicon_rules import introduced, is_hangul, rule_for
from garim.detect.names.grammar import title_of, words
from garim.detect.names.network import Part
from garim.detect.span import Span, new_span

POSSIBLE = -3.0
"""The log-odds that let a word join a name beside it: half a name left in the open is a leak."""

# A name's best part must be above 0. Names are far rarer in running prose than in the training
# text, so with no label, title or field of its own a Korean name needs these odds: the lower if
# it is a common surname and two syllables.
_USUAL_SHAPE, _ALONE = 1.25, 2.5

_SURNAMES = "김이박최정강조윤장임한오서신권황안송전홍유고문양손배백허남심노하곽성차주우구민류"
_JOINTS = frozenset((" ", "  ", "   ", "-", "'", "’", ".", ". ", ", ", "·", "", *"*○●□"))
_LIST_MARKS = frozenset((" ", ",", ", ", "·", "/", " / ", "와 ", "과 ", "랑 ", "이랑 "))
_WORD_AFTER_SURNAME = lazy(r"[ ○*O]{0,3}(?:\(?[0-9]+\)? ?)?(\w+)")
# Table1 and itemArray, but not MinSu or McKay.
_IDENTIFIER = lazy(r"[A-Za-z]+[0-9]|[a-z]+[A-Z][A-Za-z]*\W?")
# A month in a date, the front of aren't, and what spreadsheets show for errors.
_NOT_A_NAME = lazy(
    r"(?i:Jan|Mar|Apr(?:il)?|May|June?|Aug(?:ust)?)\.?[- ](?:(?:19|20)?[0-9]{1,2})(?![-0-9])"
    r"|[A-Za-z]+n['’]t\b|NaN\b|(?<=#)[A-Z]+[/!?]"
)
# After 한, 이 or 전 these make no name: 한 명의 (of one person), 이 고객 (this customer).
_NOT_AFTER_SURNAME = words("명의 본인 고객 회원 환자 손님 학생 담당 담당자 계약자 가입자 보호자")
_TOKEN_NUMBER = lazy(r"\w{0,20}-[0-9]{1,12}\\?\]")
_LONGEST_WORD, _LONGEST_NAME = 40, 80
_FEW_NAMES = 16


def _accepted(text: str, start: int, end: int, score: float, beside_name: bool) -> bool:
    size = end - start
    latin = text[start] < "\u1f00"
    if latin and (_IDENTIFIER.fullmatch(text, start, end + 1) or _NOT_A_NAME.match(text, start)):
        return False
    if text[start - 1 : start] == "[" and _TOKEN_NUMBER.match(text, end):
        return False
    if size > 1:
        usual = size == 3 and text[start] in _SURNAMES
        if score > (_USUAL_SHAPE if usual else _ALONE) or not is_hangul(text[start]):
            return True
        return beside_name or introduced(text, start, end)
    # Nearly every surname is also a word, so alone it needs a title: 김 씨, 이 회장, 박모.
    following = _WORD_AFTER_SURNAME.match(text, end)
    if not following or not is_hangul(text[start]):
        return False
    title = title_of(following[1])
    return title not in _NOT_AFTER_SURNAME if title else following[1][0] == "모"


def assemble(text: str, parts: Iterable[Part]) -> list[Span]:
    """Return the names that `parts` make up, in order."""
    joined: list[tuple[int, int, float]] = []
    for start, end, score, joins in parts:
        if end - start > _LONGEST_WORD:
            continue
        short = joined and end - joined[-1][0] <= _LONGEST_NAME
        if joins and short and text[joined[-1][1] : start] in _JOINTS:
            start, _, best = joined.pop()
            score = max(score, best)
        joined.append((start, end, score))
    names = []
    for number, (start, end, score) in enumerate(joined):
        if score <= 0:
            continue
        beside_name = score <= _ALONE and any(
            odds > _ALONE and text[min(end, stop) : max(start, first)] in _LIST_MARKS
            for first, stop, odds in joined[max(number - 1, 0) : number + 2]
        )
        if _accepted(text, start, end, score, beside_name):
            names.append(new_span((start, end, "person")))
    return names


def with_repeats(text: str, found: list[Span]) -> list[Span]:
    """Add the other places where the names in `found`, or a Latin name's words, stand."""
    uses: dict[str, int] = {}
    for start, end, _ in found:
        name = text[start:end]
        uses[name] = uses.get(name, 0) + 1
        if " " in name and not is_hangul(name[0]):
            for word in name.split():
                if len(word) > 2 and word.istitle() and word.isalpha():
                    uses[word] = uses.get(word, 0) + 1
    many = len(uses) > _FEW_NAMES
    names = [name for name in uses if len(name) > 1 and (many or text.count(name) > uses[name])]
    if not names:
        return found
    rules = {key: rule for key in map(comparable, names) if (rule := rule_for("person", key))}
    stands = list(rules.values())
    places = {start: end for start, end, _ in found}
    for number, start, end in Finder(list(rules), range(len(rules))).find(text):
        if end > places.get(start, 0) and stands[number](text, start, end):
            places[start] = end
    spans: list[Span] = []
    for start, end in sorted(places.items()):
        if spans and start < spans[-1].end:
            start, end = spans[-1].start, max(end, spans.pop().end)
        spans.append(new_span((start, end, "person")))
    return spans
