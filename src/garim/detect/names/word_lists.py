"""The word lists that ship with the model. Each is read when a rule first has a doubt."""

from functools import cache
from pathlib import Path

from garim.detect.names.grammar import words

SURNAMES = (
    "김이박최정강조윤장임한오서신권황안송전홍유고문양손배백허남심노하곽성차주우구민류"
    "나진지엄채원천방공현함변염여추도소석선설마길연위표명기반라왕금옥육인맹제모탁국어은편"
)
"""The surnames of one syllable, commonest first."""

RARE_SURNAMES = "용예봉경사부가복태목형피두감음빈동온호범좌팽승간상시갈단견당화창옹리림계"
COMMON_SURNAMES = SURNAMES[:40]


@cache
def ordinary_words() -> frozenset[str]:
    """Return the everyday words."""
    return _read("ordinary_words.txt")


@cache
def borne_names() -> frozenset[str]:
    """Return the two-syllable given names that many bear."""
    return _read("given_names.txt")


@cache
def given_names() -> frozenset[str]:
    """Return those of `borne_names` that are no everyday word."""
    return borne_names() - ordinary_words()


def is_familiar(name: str) -> bool:
    """Say whether `name` is a common given name, with or without a surname."""
    return name[-2:] in given_names() and (
        len(name) == 2 or (len(name) == 3 and name[0] in SURNAMES)
    )


def _read(name: str) -> frozenset[str]:
    return words((Path(__file__).parent / "weights" / name).read_text("utf-8"))
