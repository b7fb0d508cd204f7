"""Lists everyday words, which are names only on evidence, and given names, which need little."""

from collections import Counter
from pathlib import Path

from training.corpus import annotated
from training.sources import HANGUL, Sources

# A spelling dictionary has these in lower case too, but hardly anyone uses them so.
_NAMES_FIRST = """john smith jack peter henry harry lee jimmy johnny tommy billy bobby tony joey
josh martin maria anna ben bob ken tom ted troy victor sally molly kelly laura charlie danny
terry jerry jenny jean jay johnson wilson nelson morgan murphy graham walker carter cooper
parker"""


def _korean(data: Path, sources: Sources) -> set[str]:
    as_word, as_name = Counter[str](), Counter[str]()
    for text, names, _ in annotated(data / "text" / "klue.jsonl"):
        as_name.update(text[start:end] for start, end in names)
        for word in HANGUL.finditer(text):
            if not any(start < word.end() and word.start() < end for start, end in names):
                as_word[word[0]] += 1
    korean, frequency = sources.korean, sources.korean_frequency
    roots, people = set(korean["root"]), set(korean["person"])

    def name_first(word: str) -> bool:
        borne = sources.births.get(word, 0) >= 300 or (word in people and word not in roots)
        return borne and frequency.get(word, 0) < 8e-6 and as_word[word] <= as_name[word]

    listed = {word for kind in ("noun", "form", "adverb", "place") for word in korean[kind]}
    surnames = set(sources.surnames)
    words = {word for word in listed if word in frequency and 2 <= len(word) <= 4}
    words |= {word for word in roots if len(word) == 2 and word[0] in surnames}
    words |= {word for word, uses in as_word.items() if len(word) == 2 and uses >= 2}
    return {word for word in words if not name_first(word)}


def ordinary_words(data: Path, sources: Sources) -> list[str]:
    """Return short Korean words and lower-case English words, sorted."""
    frequency = sources.english_frequency
    english = {word for word in sources.english_words if frequency.get(word, 0) > 4e-6}
    english = {word for word in english if len(word) <= 7} - set(_NAMES_FIRST.split())
    return sorted(_korean(data, sources) | english)


def common_given_names(sources: Sources) -> list[str]:
    """Return the two-syllable given names that many bear, sorted."""
    young = {name for name, births in sources.births.items() if births >= 200}
    old = {name for name, surnames in sources.elders.items() if surnames >= 6}
    return sorted(name for name in young | old if len(name) == 2)
