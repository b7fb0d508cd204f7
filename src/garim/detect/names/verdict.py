"""How sure the model has to be of a name, by what it looks like and what stands beside it.

Names are far rarer in running prose than in the training text, so one bar would not do for all.
"""

from garim.detect.lazy import lazy
from garim.detect.lexicon.rules import attaches, introduced, is_hangul, syllables_at
from garim.detect.names.forms import describes_a_customer
from garim.detect.names.grammar import NAME_LABELS, PERSONAL_PARTICLES, TITLES, title_of, words
from garim.detect.names.word_lists import (
    COMMON_SURNAMES,
    SURNAMES,
    borne_names,
    given_names,
    ordinary_words,
)

# Log-odds, from what a common given name needs to what an unfamiliar word alone needs.
FAINT, WEAK, SLIGHT, EVEN, FAIR, SURE = -4.0, -3.0, -2.0, 0.0, 1.25, 2.5

NEAR = 40
"""Names come in groups, so within this many characters of one, another is likelier."""

_IN_A_LIST = 2
_WORD_AFTER_SURNAME = lazy(r"[ ○*O]{0,3}(?:\(?[0-9]+\)? ?)?(\w+)")
# After 한, 이 or 전 these make no name: 한 명의 (of one person), 이 고객 (this customer).
_NOT_AFTER_SURNAME = words("명의 본인 고객 회원 환자 손님 학생 담당 담당자 계약자 가입자 보호자")
# Table1, itemArray and OrderDto(, but not MinSu or McKay.
_IDENTIFIER = lazy(r"[A-Za-z]+[0-9]|[a-z]+[A-Z][A-Za-z]*\W?|[A-Z][a-z]{4,}[A-Z][A-Za-z]*[(.]")
# A month in a date, the front of aren't, what spreadsheets show for errors, keys, and packages.
_NOT_A_NAME = lazy(
    r"(?i:Jan|Mar|Apr(?:il)?|May|June?|Aug(?:ust)?)\.?[- ](?:(?:19|20)?[0-9]{1,2})(?![-0-9])"
    r"|[A-Za-z]+n['’]t\b|NaN\b|Key\b(?! [A-Z])|(?<=#)[A-Z]+[/!?]"
    r"|[a-z]{2,3}: |[a-z]{2,4}\":|[a-z]+ ?=|[a-z]+-(?:core|api|cli|sdk|server|client|app|web|db)\b"
)
# Alone and with no title, these are the tools far more often than anyone.
_SOFTWARE = words(
    """Claude Gemini Copilot Llama Mistral Watson Alexa Siri Jenkins Cassandra Kafka Django Celery
    Maven Hadoop Ansible Grafana Kibana Datadog Sentry Hudson Bloomberg Garim"""
)
_HONORIFICS = ("씨", "님", " 씨", " 님")
_NEXT_WORD = lazy(r" ?\(?(\w+)")
_GREETING = lazy(
    r"(?i)\b(?:hi|hello|hey|dear|thanks|thank you|regards|cheers|wife|husband|son|daughter),?\s\Z"
)
# Besides a form's labels, people say these before a name.
_ANNOUNCING = NAME_LABELS | words(
    "저는 피보 남편 아내 와이프 집사람 부인 아들 딸 따님 며느리 사위 모친 부친 동생 친구 동료 지인"
)
_COURTESY = lazy(r"(?:Mr|Mr?s|Dr|Prof|[Nn]ame(?: is)?)[.:]? \Z")


def is_latin_name(text: str, start: int, end: int, odds: float) -> bool:
    name = text[start:end]
    if len(name) < 2 or _IDENTIFIER.fullmatch(text, start, end + 1):
        return False
    if _NOT_A_NAME.match(text, start):
        return False
    if name.title() in _SOFTWARE:
        return odds > EVEN and _COURTESY.search(text, max(0, start - 9), start) is not None
    if " " in name:
        return odds > (SLIGHT if name.istitle() else EVEN)
    if odds <= EVEN and name.istitle() and name.lower() not in ordinary_words():
        return _GREETING.search(text, max(0, start - 12), start) is not None
    return odds > (SURE if name.isupper() and len(name) <= 4 else EVEN)


def is_korean_name(text: str, start: int, end: int, odds: float, distance: int) -> bool:
    """`distance` counts the characters to the nearest name of which the model is sure."""
    name = text[start:end]
    if len(name) == 1:
        return odds > EVEN and is_hangul(name) and _has_title(text, end)
    if _stands_beside_names(text, start, end):
        return False
    if odds > SURE or not is_hangul(name[0]):
        return odds > EVEN
    shaped = len(name) <= 3 and name[0] in SURNAMES and " " not in name
    borne = (shaped or len(name) == 2) and name[-2:] in borne_names()
    familiar = borne and name[-2:] in given_names()
    accompanied = distance < NEAR
    everyday = name in ordinary_words()
    labelled = not everyday and (_follows_label(text, start) or _has_role(text, end))
    unlike_a_word = name[:2] not in ordinary_words()
    if odds > EVEN:
        plausible = (borne and unlike_a_word) or (odds > FAIR and len(name.replace(" ", "")) > 2)
        vouched = distance <= _IN_A_LIST or (accompanied and plausible and not everyday)
        return familiar or vouched or (labelled and shaped) or introduced(text, start, end)
    # The model leans against it, so it has to be a whole word, and a name that people do bear.
    rest = syllables_at(text, end)
    if is_hangul(text[start - 1 : start]) or not attaches(rest):
        return False
    if text.startswith(_HONORIFICS, end) and name not in TITLES and name not in NAME_LABELS:
        return borne or (shaped and odds > WEAK and name[1:] not in TITLES)
    if not borne or everyday:
        return labelled and shaped and odds > SLIGHT and unlike_a_word
    if len(name) == 2:  # 봄이 and 별이 are mostly nouns.
        return name[1] != "이" and (odds > SLIGHT or accompanied or rest in PERSONAL_PARTICLES)
    vouched = familiar or accompanied or introduced(text, start, end)
    return odds > SLIGHT and (labelled or (vouched and unlike_a_word))


def is_doubtful_name(text: str, start: int, end: int, odds: float) -> bool:
    """Say whether a word that nothing speaks for has fair odds and a name's usual shape."""
    name = text[start:end]
    if odds <= FAIR or len(name) not in (2, 3) or name[0] not in COMMON_SURNAMES:
        return False
    if _stands_beside_names(text, start, end):
        return False
    return len(name) == 3 or name not in ordinary_words()


def _stands_beside_names(text: str, start: int, end: int) -> bool:
    """A word that announces a name or describes a customer is none, whatever its odds."""
    return text[start:end] in _ANNOUNCING or describes_a_customer(text, start, end)


def _has_title(text: str, end: int) -> bool:
    """Nearly every surname is also a word, so alone it needs a title: 김 씨, 이 회장, 박모."""
    if text.startswith(("○○", "OO"), end):
        return True
    following = _WORD_AFTER_SURNAME.match(text, end)
    if not following:
        return False
    title = title_of(following[1])
    return title not in _NOT_AFTER_SURNAME if title else following[1][0] == "모"


def _has_role(text: str, end: int) -> bool:
    following = _NEXT_WORD.match(text, end)
    return bool(following and (title_of(following[1]) or following[1].startswith("고객")))


def _follows_label(text: str, start: int) -> bool:
    before = text[max(start - 8, 0) : start].split(" ")[-2:-1]
    word = "".join(before).rpartition("\n")[2]
    return word in _ANNOUNCING or word[:-1] in _ANNOUNCING
