"""Joins the model's verdicts on single words into names, and finds those names again."""

from collections import Counter
from collections.abc import Iterable

from garim.detect.lazy import lazy
from garim.detect.lexicon.index import comparable, finder_of
from garim.detect.lexicon.rules import introduced, is_hangul, rule_for
from garim.detect.names.fields import in_fields, listed_after
from garim.detect.names.grammar import NAME_LABELS, title_of, words
from garim.detect.names.network import Part
from garim.detect.names.word_lists import COMMON_SURNAMES, given_names, is_familiar, ordinary_words
from garim.detect.span import Span, new_span

POSSIBLE = -3.0
"""The log-odds that let a word join a name beside it: half a name left in the open is a leak."""

LIKELY = -2.0
"""The log-odds that a familiar name needs. Any other name's best part must be above 0."""

Name = tuple[int, int, bool]
"""Start, end, and whether it is doubtful: an unfamiliar name with modest odds and no support."""

Places = dict[int, int]
"""The end of each name, by its start."""

# Names are far rarer in running prose than in the training text, so with no label, title or field
# of its own an unfamiliar Korean name needs these odds: the lower after a common surname.
_USUAL_SHAPE, _ALONE = 1.25, 2.5

_JOINTS = frozenset((" ", "  ", "   ", "-", "'", "’", ".", ". ", ", ", "·", "", *"*○●□"))
_LIST_MARKS = frozenset((" ", ",", ", ", "·", "/", " / ", "와 ", "과 ", "랑 ", "이랑 "))
_WORD_AFTER_SURNAME = lazy(r"[ ○*O]{0,3}(?:\(?[0-9]+\)? ?)?(\w+)")
# Table1 and itemArray, but not MinSu or McKay.
_IDENTIFIER = lazy(r"[A-Za-z]+[0-9]|[a-z]+[A-Z][A-Za-z]*\W?")
# A month in a date, the front of aren't, what spreadsheets show for errors, and keys.
_NOT_A_NAME = lazy(
    r"(?i:Jan|Mar|Apr(?:il)?|May|June?|Aug(?:ust)?)\.?[- ](?:(?:19|20)?[0-9]{1,2})(?![-0-9])"
    r"|[A-Za-z]+n['’]t\b|NaN\b|Key\b(?! [A-Z])|(?<=#)[A-Z]+[/!?]"
    r"|[a-z]{2,3}: |[a-z]{2,4}\":"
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
    if size > 1:
        if score > _ALONE or beside_name or not is_hangul(text[start]):
            return True
        return is_familiar(text[start:end]) or introduced(text, start, end)
    # Nearly every surname is also a word, so alone it needs a title: 김 씨, 이 회장, 박모.
    following = _WORD_AFTER_SURNAME.match(text, end)
    if not following or not is_hangul(text[start]):
        return False
    title = title_of(following[1])
    return title not in _NOT_AFTER_SURNAME if title else following[1][0] == "모"


def _needs_little(text: str, start: int, end: int) -> bool:
    """Say whether this is a common given name, or a label and then a familiar full name."""
    name = text[start:end]
    if len(name) == 2:
        return name in given_names() and name[1] != "이"  # 봄이 and 별이 are mostly nouns.
    return is_familiar(name) and _after_label(text, start) and name not in ordinary_words()


def _after_label(text: str, start: int) -> bool:
    return not NAME_LABELS.isdisjoint(text[max(start - 8, 0) : start].split(" ")[-2:-1])


def _has_usual_shape(name: str) -> bool:
    everyday = len(name) == 2 and name in ordinary_words()
    return len(name) in (2, 3) and name[0] in COMMON_SURNAMES and not everyday


def assemble(text: str, parts: Iterable[Part]) -> list[Name]:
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
        if score <= LIKELY or (text[start - 1 : start] == "[" and _TOKEN_NUMBER.match(text, end)):
            continue
        if score <= 0:
            if _needs_little(text, start, end):
                names.append((start, end, False))
            continue
        beside_name = score <= _ALONE and any(
            odds > _ALONE and text[min(end, stop) : max(start, first)] in _LIST_MARKS
            for first, stop, odds in joined[max(number - 1, 0) : number + 2]
        )
        if _accepted(text, start, end, score, beside_name):
            names.append((start, end, False))
        elif score > _USUAL_SHAPE and _has_usual_shape(text[start:end]):
            names.append((start, end, True))
    return names


def completed(text: str, found: list[Name]) -> list[Span]:
    """Return `found` with the names that fields and lists give away, and the repeats of all."""
    placed = in_fields(text)
    if not found and not placed:
        return []
    sure, doubted = dict(placed), {}
    for start, end, doubtful in found:
        if doubtful:
            doubted[start] = end
        else:
            sure[start] = end
    for end in [*sure.values()]:
        while (listed := listed_after(text, end)) and listed[0] not in sure:
            start, end = listed
            sure[start] = end
    places = doubted | sure
    if repeats := _repeats(text, places):
        mistakes = _outvoted(text, doubted, sure, repeats)
        places = {a: b for a, b in (places | repeats).items() if text[a:b] not in mistakes}
    spans: list[Span] = []
    for start, end in sorted(places.items()):
        if spans and start < spans[-1].end:
            start, end = spans[-1].start, max(end, spans.pop().end)
        spans.append(new_span((start, end, "person")))
    return spans


def _outvoted(text: str, doubted: Places, sure: Places, repeats: Places) -> set[str]:
    """Return the doubtful names that the model passed over at most of their places: 권태기."""
    votes = Counter(text[start:end] for start, end in doubted.items())
    if not votes:
        return set()
    against = Counter(text[start:end] for start, end in repeats.items())
    losers = {name for name, count in votes.items() if against[name] >= 2 * count}
    return losers - {text[start:end] for start, end in sure.items()}


def _repeats(text: str, places: Places) -> Places:
    """Return the other places where the names at `places`, or a Latin name's words, stand."""
    uses: dict[str, int] = {}
    for start, end in places.items():
        name = text[start:end]
        uses[name] = uses.get(name, 0) + 1
        if " " in name and not is_hangul(name[0]):
            for word in name.split():
                if len(word) > 2 and word.istitle() and word.isalpha():
                    uses[word] = uses.get(word, 0) + 1
    many = len(uses) > _FEW_NAMES
    names = [name for name in uses if len(name) > 1 and (many or text.count(name) > uses[name])]
    if not names:
        return {}
    rules = {key: rule for key in map(comparable, names) if (rule := rule_for("person", key))}
    stands = list(rules.values())
    # Matches come in order of their ends, so the longest at each start is the one that stays.
    return {
        start: end
        for number, start, end in finder_of(list(rules), range(len(rules))).find(
            text, finished=True
        )
        if end > places.get(start, 0) and stands[number](text, start, end)
    }
