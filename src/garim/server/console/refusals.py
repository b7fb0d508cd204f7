"""The gate's refusals in Korean.

A refusal is clauses between semicolons, such as a cause and its mend. `refusals.toml` has the
Korean of those that people meet in the console. Any other clause stays as it is.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

_LONGEST_CLAUSE = 500


@cache
def phrases() -> dict[str, str]:
    """Return the Korean by the English, in which `{}` stands for a name or a number."""
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def in_korean(message: str) -> str:
    return "\n".join(map(_line, message.split("\n")))


def _line(line: str) -> str:
    clauses = [(clause, _clause(clause)) for clause in line.split("; ")]
    joined = "".join(f"{korean} " if korean else f"{clause}; " for clause, korean in clauses)
    return joined.removesuffix("; ").rstrip()


def _clause(clause: str) -> str | None:
    for pattern, korean in _patterns() if len(clause) <= _LONGEST_CLAUSE else ():
        if match := pattern.fullmatch(clause):
            place, *values = match.groups()
            return str(place + korean.format(*values))
    return None


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    """Each may follow a place, such as `garim.yaml:14: `. The longest wording is tried first."""
    return [
        (re.compile(r"((?:.*: )?)" + re.escape(english).replace(r"\{\}", "(.+?)")), ko)
        for english, ko in sorted(phrases().items(), key=lambda pair: -len(pair[0]))
    ]
