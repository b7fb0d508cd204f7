"""What the console says, in Korean and English.

Each area has one file, `strings/<area>.toml`, of lines such as `title = ["승인", "Approvals"]`.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from garim.paths import Label

type Language = Literal["ko", "en"]


@cache
def strings() -> dict[str, Label]:
    """Return every string by its `area.key`."""
    return {
        f"{file.stem}.{key}": Label(*pair)
        for file in Path(__file__).parent.glob("strings/*.toml")
        for key, pair in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


def translate(language: Language, key: str, /, **values: object) -> str:
    """Fill the string's `{name}` places. Where `n` is 1, a `<key>_one` string is preferred."""
    label = (values.get("n") == 1 and strings().get(f"{key}_one")) or strings()[key]
    return (label.ko if language == "ko" else label.en).format(**values)
