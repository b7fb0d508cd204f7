"""Invents everyday Korean words with their endings: what a name must be told apart from."""

from random import Random

from training.people import weighted
from training.sources import Sources

_PLAIN_ENDINGS = """고 고 지 지만 지요 죠 기 기가 기도 기를 기에 기로 게 게요 는 는데 는지 는게
는거 네 네요 자 자고 나 나요 나봐 냐 다 다가 다고 다면 던 더라 든지 도록 겠다 겠어 겠지 겠네
잖아 길 긴 거나 거든 구나 진 지마 지도 긴 기엔 곤 더니"""
_LINKED_ENDINGS = (
    "러 면 면서 려고 려나 려면 니 니까 며 세요 신 실 시면 시고 시죠 셨어요 라고 므로 나"
)
_AFTER_INFINITIVE = """- - - 요 요 서 도 야 야지 야겠다 야해 라 줘 봐 봐요 봤어 볼까 보세요
주세요 버렸어 져 준 줄 주는 본 볼 진 질 온 간 둔 낸 선"""
_AFTER_PAST = "어 어 어요 다 는데 나 나봐 네 지 던 음 고 으면 을까 습니다 구나"
_AFTER_FUTURE = "- - 까 까요 게 게요 래 지 거야 수 수록 텐데 듯"
_RIEUL, _NIEUN, _MIEUM, _SSANG_SIOT = 8, 4, 16, 20
# What a stem's last vowel becomes when 아 or 어 merges into it, as in 오 + 아 = 와.
_MERGED_VOWELS = {0: 0, 1: 1, 4: 4, 5: 5, 6: 6, 8: 9, 11: 10, 13: 14, 18: 4, 20: 6}


def _parts(syllable: str) -> tuple[int, int, int]:
    code = ord(syllable) - 0xAC00
    return code // 588, code // 28 % 21, code % 28


def _with_final(word: str, final: int) -> str:
    return word[:-1] + chr(ord(word[-1]) - _parts(word[-1])[2] + final)


def _infinitive(stem: str) -> str:
    initial, vowel, final = _parts(stem[-1])
    if stem[-1] == "하":
        return stem[:-1] + "해"
    if final or vowel not in _MERGED_VOWELS:
        return stem + ("아" if vowel in (0, 8) else "어")
    return stem[:-1] + chr(0xAC00 + initial * 588 + _MERGED_VOWELS[vowel] * 28)


class Morphology:
    """Draws words about as often as they are used. Irregular verbs come out a little wrong."""

    def __init__(self, random: Random, sources: Sources) -> None:
        self._random = random
        frequency = sources.korean_frequency

        def common(kind: str, power: float) -> dict[str, float]:
            return {w: frequency[w] ** power for w in sources.korean[kind] if w in frequency}

        self._stem = weighted(random, common("stem", 0.5))
        self._root = weighted(random, common("root", 0.3))
        self.adverb = weighted(random, common("adverb", 0.6))

    def _pick(self, options: str) -> str:
        return self._random.choice(options.split()).strip("-")

    def gerund(self) -> str:
        """Draw a verb as menus and headings name it: 채우기, 나가기."""
        return self._stem() + "기"

    def predicate(self) -> str:
        """Draw a verb or an adjective with an ending."""
        random = self._random
        stem = self._stem() if random.random() < 0.65 else self._root() + self._pick("하 하 하 되")
        linked = stem + "으" if _parts(stem[-1])[2] not in (0, _RIEUL) else stem
        return random.choices(
            [
                stem + self._pick(_PLAIN_ENDINGS),
                linked + self._pick(_LINKED_ENDINGS),
                _infinitive(stem) + self._pick(_AFTER_INFINITIVE),
                _with_final(_infinitive(stem), _SSANG_SIOT) + self._pick(_AFTER_PAST),
                _with_final(linked, _RIEUL) + self._pick(_AFTER_FUTURE),
                _with_final(linked, random.choice((_NIEUN, _NIEUN, _MIEUM))),
            ],
            (5, 3, 5, 2, 2, 3),
        )[0]
