"""Writing a token, and finding one in text even after a model has damaged it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from garim.detect.lazy import lazy
from garim.kinds import Kind

_DASHES = r"\-‐‑‒–—−－"
_OPEN = r"\\?[\[［【]"
_CLOSE = r"\\?[\]］】]"
_NUMBER = r"[1-9１-９]\d{0,8}"
_WORD_START = r"(?<![^\W_])"
_NUMBER_END = rf"(?![\dA-Za-z]|[{_DASHES}.,:/]\d)"
_LONGEST_MENTION = 128


class Token(NamedTuple):
    """Stands for one value in one user's vault."""

    kind: str
    number: int


class Mention(NamedTuple):
    """Token-shaped text. Whether the token was ever issued is for the vault to say."""

    start: int
    end: int
    token: Token


class TokenSyntax:
    """Writes tokens in one language and reads them in both."""

    def __init__(self, kinds: Iterable[Kind], language: str) -> None:
        self._labels: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for kind in kinds:
            self._labels[kind.name] = kind.ko if language == "ko" else kind.en
            for label in (kind.ko, kind.en):
                forms = (label, label.replace("_", "\\_"), unicodedata.normalize("NFD", label))
                spellings |= dict.fromkeys(forms, kind.name)
        self._kinds = {label.casefold(): name for label, name in spellings.items()}
        labels = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        starts = "|".join(
            sorted({re.escape(s[:n]) for s in spellings for n in range(1, len(s) + 1)})
        )
        dash = rf"\\?[{_DASHES}]"
        # Without a separator, the digits of a label such as CODE2 could be read as the number.
        gap = rf"(?: ?(?:{dash}|\\?_) ?| |(?<!\d))"
        self._mention = re.compile(
            # A backslash in front is a Windows path's, unless the other bracket has one too.
            rf"(?:\\(?=\[[^\[\]]{{1,120}}\\\]))?[\[［【] ?((?i:{labels})){gap}({_NUMBER}) ?{_CLOSE}"
            rf"|{_WORD_START}({labels}){dash}({_NUMBER}){_NUMBER_END}"
        )
        self._as_written = re.compile(rf"\[({labels})-([1-9][0-9]{{0,8}})\]")
        self._misnumbered = re.compile(rf"\[(?:{labels})-(?![1-9]\d{{0,8}}\])\d[\d-]{{0,30}}\]")
        # Cheap to look for, and present in every mention.
        ends = re.escape("".join({spelling[-1] for spelling in spellings}))
        self._hint = re.compile(
            rf"[{_DASHES}\]］】](?:(?<=[\d \\][\]］】])|(?<=[{ends}\\].)[1-9１-９])"
        )
        self._unfinished = lazy(
            rf"(?:\\|{_OPEN} ?(?i:{starts}|(?:{labels})[ \\_{_DASHES}]{{0,4}}\d{{0,9}} ?\\?)?"
            rf"|{_WORD_START}(?:{starts}|(?:{labels})\\?(?:[{_DASHES}]\d{{0,9}}[{_DASHES}.,:/]?)?)"
            r")\Z"
        )

    def write(self, token: Token) -> str:
        return f"[{self._labels[token.kind]}-{token.number}]"

    def write_many(self, kind: str, numbers: Iterable[int]) -> list[str]:
        label = self._labels[kind]
        return [f"[{label}-{number}]" for number in numbers]

    def read(self, text: str) -> Token | None:
        """Return the token that the whole of `text` spells, if any."""
        match = self._mention.fullmatch(text.strip())
        return self._token(match) if match else None

    def whole(self, texts: Sequence[str]) -> dict[str, dict[int, int]]:
        """Return, by kind and index, the number of each text that is one undamaged token."""
        by_label: dict[str, dict[int, int]] = defaultdict(dict)
        for index, match in enumerate(map(self._as_written.fullmatch, texts)):
            if match:
                by_label[match[1]][index] = int(match[2])
        by_kind: dict[str, dict[int, int]] = defaultdict(dict)
        for label, numbers in by_label.items():
            by_kind[self._kinds[label.casefold()]] |= numbers
        return by_kind

    def find(self, text: str, start: int = 0, end: int | None = None) -> list[Mention]:
        """Return the mentions in `text[start:end]`, read as if nothing stood round it."""
        part = text[start:end]
        mentions: list[Mention] = []
        position = 0
        while hint := self._hint.search(part, position):
            window = max(position, hint.start() - _LONGEST_MENTION)
            limit = hint.end() + _LONGEST_MENTION
            match = self._mention.search(part, window, limit + _LONGEST_MENTION)
            if match and match.start() < limit:
                if token := self._token(match):
                    mentions.append(Mention(start + match.start(), start + match.end(), token))
                position = match.end()
            elif limit + _LONGEST_MENTION >= len(part) and not match:
                break
            else:
                position = limit
        return mentions

    def misnumbered(self, text: str) -> bool:
        """Say whether `text` holds a token's form with a number that no token has."""
        return self._misnumbered.search(text) is not None

    def may_hold(self, texts: Sequence[str]) -> list[int]:
        """Return the indexes of the texts in which some part could be a mention."""
        if not self._hint.search("\n".join(texts)):
            return []
        return [index for index, hint in enumerate(map(self._hint.search, texts)) if hint]

    def settled(self, text: str) -> int:
        """Return where a tail begins that more text could turn into a mention, or out of one."""
        window = max(0, len(text) - _LONGEST_MENTION)
        # A bare mention has no space in it, and a bracketed one no second bracket.
        start = max(text.rfind(" ", window) + 1, window)
        opened = max(text.rfind(bracket, window) for bracket in "[［【")
        if opened >= 0 and text.find("]", opened) < 0:
            start = min(start, max(opened - 1, 0))
        match = self._unfinished.search(text, start)
        return match.start() if match else len(text)

    def _token(self, match: re.Match[str]) -> Token | None:
        kind = self._kinds.get((match[1] or match[3]).casefold())
        return Token(kind, int(match[2] or match[4])) if kind else None
