"""Patterns that compile when first used.

Each class of Korean syllables costs `re` a third of a millisecond to compile. Detection has a few
hundred, and one text needs few of them.
"""

import re
from typing import cast


def lazy[S: (bytes, str)](source: S, flags: int = 0) -> re.Pattern[S]:
    """Return what `re.compile` would, and as quick after its first use."""
    return cast("re.Pattern[S]", _Lazy(source, flags))


class _Lazy:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method
