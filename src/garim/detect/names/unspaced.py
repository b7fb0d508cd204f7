"""Names inside Korean typed with no spaces, where the model sees one long word."""

from garim.detect.lazy import lazy
from garim.detect.lexicon.rules import reads_as_words
from garim.detect.names.forms import Place
from garim.detect.names.grammar import COMMON_TITLES, NAME_LABELS, TITLES, words
from garim.detect.names.word_lists import (
    COMMON_SURNAMES,
    SURNAMES,
    borne_names,
    given_names,
    ordinary_words,
)

# A syllable is known by its second byte, and a run of marks is quicker to find than one of a class.
_MARKS = bytes(0xAC <= byte <= 0xD7 for byte in range(256))
_LONG_WORD = lazy(b"\1" * 7 + b"+")
_SURNAME = lazy(f"[{SURNAMES}]")
# The other common surnames are particles or open many words: 이, 정, 한.
_PLAINLY_SURNAMES = "김박최"
_ADDRESSED = tuple(TITLES - COMMON_TITLES | words("님 씨 고객 대리 환자 회원 한테 에게 께"))
_ANNOUNCED = tuple(NAME_LABELS | TITLES | words("이름은 성함은 저는 이랑 님 고객"))
_NAMED = tuple(words("이랑 랑 입니다 인데 이고 이에요 예요 이라고 라고 이요 건"))


def in_long_words(text: str) -> list[Place]:
    """Return each surname with a common given name, if the syllables beside them agree."""
    places: list[Place] = []
    marks = text.encode("utf-32-le", "surrogatepass")[1::4].translate(_MARKS)
    for word in _LONG_WORD.finditer(marks):
        done = word.start()
        for surname in _SURNAME.finditer(text, done, word.end() - 2):
            start = surname.start()
            is_borne = text[start + 1 : start + 3] in borne_names()
            if is_borne and start >= done and _is_name(text, start, start + 3):
                done = start + 3
                places.append((start, done))
    return places


def _is_name(text: str, start: int, end: int) -> bool:
    name, addressed = text[start:end], text.startswith(_ADDRESSED, end)
    familiar = name[0] in COMMON_SURNAMES and name[1:] in given_names()
    if addressed and (familiar or name[0] in _PLAINLY_SURNAMES or text.startswith("고객", end)):
        return name not in ordinary_words()
    announced = familiar and (text.endswith(_ANNOUNCED, 0, start) or text.startswith(_NAMED, end))
    likely = addressed or announced or name[0] in _PLAINLY_SURNAMES
    return likely and not reads_as_words(text, start, end)
