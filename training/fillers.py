"""The template slots that are filled from word lists."""

import re
from collections.abc import Callable
from random import Random

from garim.detect.names.grammar import NAME_LABELS, TITLES
from training.morphology import Morphology
from training.people import HANJA_SURNAMES, STOCK_NAMES, People, weighted
from training.sources import Sources
from training.templates import mark


def fillers(random: Random, sources: Sources, people: People) -> dict[str, Callable[[], str]]:
    """Return, by slot, a function that draws its text."""

    def among(words: list[str]) -> Callable[[], str]:
        return lambda: random.choice(words)

    def korean(kind: str, sizes: range, floor: float) -> Callable[[], str]:
        frequency, surnames = sources.korean_frequency, set(sources.surnames[:40])
        weights = {
            word: (frequency.get(word, 0) ** 0.5 + floor) * (2 if word[0] in surnames else 1)
            for word in sources.korean[kind]
            if len(word) in sizes and not is_name(word)
        }
        return weighted(random, weights)

    def marked(draw: Callable[[], str]) -> Callable[[], str]:
        return lambda: mark(draw())

    def is_name(word: str) -> bool:
        """The dictionary files some people under other classes too."""
        share = sources.korean_frequency.get(word, 0)
        if word in STOCK_NAMES or (word in named and people.is_plausible(word) and share < 5e-6):
            return True
        return word in named and not (share and word in nouns)

    def hanja(size: int) -> str:
        return "".join(people.any_hanja() for _ in range(size))

    def pseudo_word() -> str:
        return word()[: random.randint(3, 6)] + word()[-random.randint(2, 6) :]

    def email() -> str:
        user = re.sub("[ ,]+", random.choice((".", "_", "")), people.romanised().lower())
        host = random.choice(("naver", "gmail", "daum", word()))
        return f"{user}@{host}.{random.choice(('com', 'co.kr'))}"

    def glossed() -> str:
        """Draw a rare term with its Hanja. It may sound like a name, but has no surname."""
        term = random.choice((noun, long_noun, people.given, people.korean))()
        gloss = hanja(len(term))
        return term + f"({gloss})" if gloss[0] not in HANJA_SURNAMES else glossed()

    named, nouns = set(sources.korean["person"]), set(sources.korean["noun"])
    frequency = sources.english_frequency
    lower = [word for word in sources.english_words if word.islower() and len(word) > 2]
    short = ["a", "I", "to", "of", "in", "on", "is", "it", "do", "so", "an", "go", "no", "we", "oh"]
    word = weighted(random, {word: frequency.get(word, 0) ** 0.5 for word in lower})
    noun = korean("noun", range(2, 3), 0.00002)
    long_noun = korean("noun", range(3, 6), 0.0001)
    morphology = Morphology(random, sources)
    endings = ["ix", "ora", "tech", "soft", "ify", "ly", "corp", "ware", "net", "on", "ia", "ex"]
    return {
        "person": marked(people.anyone),
        "korean_name": marked(people.korean),
        "wordlike_name": marked(people.wordlike),
        "short_name": marked(people.short),
        "given": marked(people.given),
        "surname": marked(people.surname),
        "spaced_name": marked(people.spaced),
        "hanja_name": marked(people.hanja),
        "romanised_name": marked(people.romanised),
        "english_name": marked(people.english),
        "shouted_name": marked(lambda: people.english().upper()),
        "first_name": marked(people.first),
        "last_name": marked(people.last),
        "given_word": people.given,
        "last_word": people.last,
        "label": among(sorted(NAME_LABELS) + ["성명", "이름", "담당자", "고객명", "고객"] * 8),
        "title": among(sorted(TITLES)),
        "noun": noun,
        "long_noun": long_noun,
        "proper_noun": korean("place", range(2, 5), 0.0001),
        "trade_name": korean("proper", range(2, 7), 0.0001),
        "everyday_noun": korean("noun", range(1, 7), 0),
        "form_word": korean("form", range(1, 6), 0.0003),
        "predicate": morphology.predicate,
        "gerund": morphology.gerund,
        "pseudo_word": pseudo_word,
        "Pseudo": lambda: pseudo_word().title(),
        "adverb": morphology.adverb,
        "syllables": lambda: people.foreign().replace(" ", "")[1 : random.randint(3, 5)],
        "glossed": glossed,
        "spaced_word": lambda: " ".join(noun() + random.choice(("", "서", "자", noun()))),
        "hanja_word": lambda: hanja(random.randint(1, 6)),
        "district": among(sources.districts),
        "dong": among(sources.dongs),
        "city": among(sources.cities),
        "country": among(sources.countries),
        "faker_job": among(sources.jobs),
        "english_word": word,
        "frequent_word": weighted(random, {w: frequency.get(w, 0) ** 0.8 for w in short + lower}),
        "Word": lambda: word().title(),
        "Coined": lambda: (word()[:6] + random.choice([*endings, word(), word()])).title(),
        "acronym": lambda: "".join(word()[0] for _ in range(random.randint(2, 4))).upper(),
        "email": email,
    }
