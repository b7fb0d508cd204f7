"""Compiles the shared vocabularies: what is known about each word and each letter."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from random import Random

from garim.detect.names import grammar
from training.morphology import Morphology
from training.people import HANJA_GIVEN, HANJA_SURNAMES
from training.romanise import spellings
from training.sources import DOUBLE_SURNAMES, HANGUL, LATIN, Sources

type Traits = dict[str, set[str]]
"""String -> traits, the most important strings first: they win a shared slot of the table."""

_GRAMMAR = {"label", "title", "honorific", "particle", "title and particle", "romanised surname"}
_ORGANISATIONS = """지점 센터 은행 증권 생명 화재 보험 카드 전자 건설 물산 상사 산업 제약 식품
병원 의원 치과 약국 학원 대학 학교 재단 법인 마트 빌딩 타워 본부 지사 공장 그룹 회사 협회 공사
공단 호텔 테크 아파트 대학교 inc llc ltd corp group bank systems solutions holdings hospital
university company hotel institute street st avenue ave road rd lane drive blvd way court suite
apt"""


def _add(traits: Traits, trait: str, words: Iterable[str]) -> None:
    for word in words:
        traits[word].add(trait)


def _band(frequency: float, *edges: float) -> int:
    """Return the band that a word's Zipf frequency (log10 of uses in a billion) falls in."""
    return bisect_right(edges, math.log10(frequency) + 9)


def _korean(traits: Traits, sources: Sources) -> None:
    _add(traits, "label", sorted(grammar.NAME_LABELS))
    _add(traits, "title", sorted(grammar.TITLES))
    _add(traits, "honorific", sorted(grammar.HONORIFICS))
    _add(traits, "particle", sorted(grammar.PARTICLES))
    _add(traits, "personal particle", sorted(grammar.PERSONAL_PARTICLES))
    _add(traits, "organisation", _ORGANISATIONS.split())
    _add(traits, "double surname", DOUBLE_SURNAMES)
    endings = ["이", "가", "은", "는", "을", "를", "의", "과", "와", "께", "에게", "께서", "입니다"]
    for title in sorted(grammar.TITLES):
        _add(traits, "title and particle", (title + ending for ending in endings))
        _add(traits, "title and particle", (f"{title}님{ending}" for ending in ("", *endings)))
    for honorific in ("님", "씨"):
        _add(traits, "honorific", (honorific + ending for ending in sorted(grammar.PARTICLES)))
    for word, frequency in sources.korean_frequency.items():
        if HANGUL.fullmatch(word):
            traits[word].add(f"frequency {_band(frequency, 3.6, 4.4)}")
    for name, births in sources.births.items():
        if len(name) <= 3 and births >= 2:
            traits[name].add(f"given {bisect_right((20, 500), births)}")
    for name, surnames in sources.elders.items():
        traits[name].add(f"elder {bisect_right((2, 6), surnames)}")
    surnames = set(sources.surnames)
    for kind in ("noun", "stem", "adverb", "form", "ending", "place", "proper", "person"):
        for word in sources.korean[kind]:
            could_mislead = word[0] in surnames or kind in ("person", "form", "ending")
            if word in traits or len(word) <= 3 or (len(word) == 4 and could_mislead):
                traits[word].add(kind)
    inflect = Morphology(Random(0), sources).predicate
    inflected = (inflect() for _ in range(600_000))
    _add(traits, "inflected", (word for word in inflected if len(word) < 4 and word[0] in surnames))
    _add(traits, "inflected", (stem + "기" for stem in sources.korean["stem"] if len(stem) == 2))
    parts = (part for pair in sources.korean["foreign_pair"] for part in pair.split())
    _add(traits, "foreign name", (part for part in parts if len(part) > 1))
    _add(traits, "place", sources.districts + sources.dongs)


def _english(traits: Traits, sources: Sources) -> None:
    def words(entries: Iterable[str]) -> list[str]:
        return [
            word.lower() for entry in entries for word in LATIN.findall(entry) if "İ" not in word
        ]

    frequency = sources.english_frequency
    listed = [word for word in sources.english_words if frequency.get(word.lower(), 0) > 5e-8]
    _add(traits, "word", (word for word in listed if word.islower()))
    _add(traits, "proper noun", words(word for word in listed if not word.islower()))
    for kind, lists in (("first", sources.first_names), ("last", sources.last_names)):
        _add(traits, f"English {kind} name", words(lists["en_US"]))
        for names in lists.values():
            _add(traits, f"{kind} name", words(names))
    _add(traits, "city", words(city for city in sources.cities if " " not in city))
    _add(traits, "country", words(name for name in sources.countries if " " not in name))
    for surname in sources.surnames[:80]:
        _add(traits, "romanised surname", spellings(surname))
    popular = [name for name, births in sources.births.items() if births >= 100]
    popular += [name for name, surnames in sources.elders.items() if surnames >= 5]
    for first, second in (map(spellings, name) for name in popular if len(name) == 2):
        _add(traits, "romanised syllable", first + second)
        _add(traits, "romanised given", (head + tail for head in first for tail in second))
    for word, share in frequency.items():
        if LATIN.fullmatch(word) and (word in traits or share > 5e-7):
            traits[word].add(f"English frequency {_band(share, 3.2, 4.2, 5.2)}")


def word_traits(sources: Sources) -> Traits:
    """Return the traits of words, in lower case."""
    traits: Traits = defaultdict(set)
    _korean(traits, sources)
    _english(traits, sources)
    common = sources.korean_frequency | sources.english_frequency

    def importance(word: str) -> float:
        listed = 1e-5 * len(traits[word] & _GRAMMAR) + 1e-7 * len(traits[word])
        return common.get(word, 0) + sources.births.get(word, 0) * 1e-7 + listed

    return {word: traits[word] for word in sorted(traits, key=importance, reverse=True)}


def letter_traits(sources: Sources) -> Traits:
    """Return the traits of single characters."""
    traits: Traits = defaultdict(set)
    for char in filter(LATIN.fullmatch, map(chr, (*range(0x250), *range(0x1E00, 0x1F00)))):
        traits[char].add("capital" if char.isupper() else "small")
        if not char.isascii():
            traits[char].add("accent")
    _add(traits, "Hangul", map(chr, range(0xAC00, 0xD7A4)))
    for rank, surname in enumerate(sources.surnames):
        traits[surname].add(f"surname {bisect_right((5, 20, 50, 82), rank)}")
    _add(traits, "Hanja", map(chr, (*range(0x4E00, 0xA000), *range(0xF900, 0xFB00))))
    _add(traits, "Hanja surname", HANJA_SURNAMES)
    _add(traits, "Hanja given", HANJA_GIVEN)
    _add(traits, "blank", "\ufffe")
    _add(traits, "space", " \t\n")
    return dict(traits)
