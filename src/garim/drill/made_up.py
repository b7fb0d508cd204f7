"""Made-up values of every kind. Each serial number gives different ones, the same on every run."""

import random
import string
from collections.abc import Callable
from datetime import date, timedelta

from garim.detect.unfinished import Unfinished
from garim.policy.fields import compile_regex

FIRST_SERIAL = 1000

_SURNAMES = "김이박최정강조윤장임"
_GIVEN = "민준 서연 도윤 지우 서준 수빈 현우 은지 태호 미경 영숙 상철 지훈 예린 동현 혜진".split()  # noqa: SIM905
_RARE_SYLLABLES = "겸률솔휘찬결온담빈채윤혁린후설람"
_ALPHABET = string.digits + string.ascii_letters + "가나다-_./ "
_SHORTEST_EXAMPLE, _LONGEST_EXAMPLE, _ATTEMPTS = 10, 80, 20


def common_name(serial: int) -> str:
    """A name such as people write in a sentence. There are few, so they come round again."""
    given, surname = divmod(serial, len(_SURNAMES))
    return _SURNAMES[surname] + _GIVEN[given % len(_GIVEN)]


def _rare_name(serial: int) -> str:
    rest, surname = divmod(serial, len(_SURNAMES))
    first, second = divmod(rest, len(_RARE_SYLLABLES))
    syllables = _RARE_SYLLABLES[first % len(_RARE_SYLLABLES)] + _RARE_SYLLABLES[second]
    return _SURNAMES[surname] + syllables


def _iban(serial: int) -> str:
    account = f"37040044{serial:010}"
    return f"DE{98 - int(f'{account}131400') % 97:02}{account}"


def _born(serial: int) -> date:
    return date(1960, 1, 1) + timedelta(serial)


_USUAL: dict[str, Callable[[int], str]] = {
    "person": _rare_name,
    "phone": lambda n: f"010-{7342 + n // 10_000}-{n % 10_000:04}",
    "email": lambda n: f"drill.{n}@example.com",
    "address": lambda n: f"서울특별시 마포구 새싹로 {n}, 101동 703호",
    "birthdate": lambda n: _born(n).isoformat(),
    "rrn": lambda n: f"900314-27{n:05}",
    "foreigner_id": lambda n: f"880522-67{n:05}",
    "passport": lambda n: f"M73{n:06}",
    "driver_license": lambda n: f"11-19-7{n:05}-42",
    "account": lambda n: f"110-734-2{n:05}",
    "card": lambda n: f"4532-8816-{9168 + n // 10_000}-{n % 10_000:04}",
    "plate": lambda n: f"{173 + n // 10_000}가 {n % 10_000:04}",
    "ip": lambda n: f"10.{173 + n // 10_000}.{100 + n // 100 % 100}.{100 + n % 100}",
    "ssn": lambda n: f"573-{46 + n // 10_000}-{n % 10_000:04}",
    "iban": _iban,
    "secret": lambda n: f"Zq7v{n}xLm2",
}

_UNUSUAL: dict[str, Callable[[int], str]] = {
    "person": lambda n: f"별이맘{n:05}",
    "phone": lambda n: f"586 {n:05}",
    "email": lambda n: f"drill{n:05} (naver)",
    "address": lambda n: f"느티나무집 뒤 파란 대문 {n:05}",
    "birthdate": lambda n: f"{_born(n):%d/%m/%Y}",
}


def usual(kind: str | None, serial: int) -> str:
    """A value as it is commonly written."""
    return _USUAL[kind](serial) if kind in _USUAL else f"K4M-{serial:05}"


def unusual(kind: str | None, serial: int) -> str:
    """A value as real tables also hold it, which no detector knows and only a rule can hide."""
    return _UNUSUAL[kind](serial) if kind in _UNUSUAL else f"X7Q-{serial:05}"


def day_and_amount(serial: int) -> tuple[str, int]:
    """What a model needs, and masking must leave alone."""
    return (date(2024, 1, 1) + timedelta(serial)).isoformat(), 12_800_000 + 1000 * serial


def example_of(regex: str) -> str | None:
    """Return a text that an RE2 expression matches, grown a character at a time, or None."""
    matches, unfinished = compile_regex(regex).fullmatch, Unfinished(regex)
    draw, alphabet = random.Random(regex), sorted({*_ALPHABET, *regex})
    for _ in range(_ATTEMPTS):
        text = longest = ""
        while len(text) < _LONGEST_EXAMPLE and len(longest) < _SHORTEST_EXAMPLE:
            draw.shuffle(alphabet)
            # Brackets and the like would be taken for markup in the drill's own documents.
            choices = sorted(alphabet, key=lambda char: not (char.isalnum() or char in "-@"))
            grown = next((text + c for c in choices if unfinished.start(text + c) == 0), None)
            if grown is None:
                break
            text = grown
            longest = text if matches(text) else longest
        if longest:
            return longest
    return None
