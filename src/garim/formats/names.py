"""Names of files, sheets and ranges, which cannot hold every character."""

import re
from collections.abc import Callable, Sequence

from garim.formats.known import split_name
from garim.formats.walk import INCIDENTAL, Walk
from garim.tokens.edits import Edit, edited

NOT_IN_FILE_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_NOT_IN_SHEET_NAME = re.compile(r"[\x00-\x1f/\\:*?\[\]']")
_TOKEN = re.compile(r"\[([^\[\]]+-\d+)\]")
_LONGEST_FILE_STEM = 230
_LONGEST_SHEET_NAME = 31


class Names:
    """Renames within one folder tree, archive or workbook, so that no two names fall together."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._given: dict[tuple[str, str], str] = {}
        self._taken: set[tuple[str, str]] = set()

    def path(self, path: str) -> str:
        """Return a relative path, renamed step by step. It cannot lead out of its folder."""
        steps = [step for step in re.split(r"[/\\]", path) if step not in ("", ".", "..")]
        done = "/"
        for number, step in enumerate(steps, 1):
            # Two paths that differ only in the steps left out are still two files.
            is_file = number == len(steps) and not path.endswith(("/", "\\"))
            done += self._once(done, step, self._file, path if is_file else step) + "/"
        return done.strip("/")

    def sheet(self, name: str) -> str:
        return self._once("sheet", name, self._sheet)

    def is_sheet(self, name: str) -> bool:
        return ("sheet", name) in self._given

    def identifier(self, name: str) -> str:
        """Rename a defined name or a table, which formulas write without quotes."""
        return self._once("identifier", name, self._identifier)

    def _once(
        self, scope: str, name: str, rename: Callable[[str], tuple[str, str]], key: str = ""
    ) -> str:
        given = scope, key or name
        if given not in self._given:
            stem, extension = rename(name)
            new, count = stem + extension, 1
            while (scope, new) in self._taken:
                count += 1
                mark = f"_.{count}" if scope == "identifier" else f"({count})"
                room = _LONGEST_SHEET_NAME - len(mark) if scope == "sheet" else len(stem)
                new = shortened(stem, room) + mark + extension
            self._taken.add((scope, new))
            self._given[given] = new
        return self._given[given]

    def _file(self, name: str) -> tuple[str, str]:
        stem, extension = split_name(name)
        if "@" in stem and "." not in stem.rpartition("@")[2]:
            stem, extension = name, ""  # What looked like an extension ends an e-mail address.
        edits = [
            Edit(start, end, NOT_IN_FILE_NAME.sub("_", new))
            for start, end, new in self._edits(as_words(stem))
        ]
        if edits:
            stem = edited(stem, edits)
            room = len(stem.encode()[:_LONGEST_FILE_STEM].decode(errors="ignore"))
            stem = shortened(stem, room).strip(". ") or "_"
        return stem, extension

    def _sheet(self, name: str) -> tuple[str, str]:
        """A token loses its brackets, or has full-width ones where it would run into a word."""
        edits = []
        for start, end, new in self._edits(as_words(name)):
            if token := _TOKEN.fullmatch(new):
                new = f"［{token[1]}］" if any(_joins(name, start, end)) else token[1]
            edits.append(Edit(start, end, _NOT_IN_SHEET_NAME.sub("_", new)))
        return shortened(edited(name, edits), _LONGEST_SHEET_NAME) if edits else name, ""

    def _identifier(self, name: str) -> tuple[str, str]:
        """A token is written `이름_1`, with `__` where it would run into a word."""
        words = re.sub(r"(?<!_)_(?=\d)", "-", name).replace("_", " ")
        edits: list[Edit] = []
        for start, end, new in self._edits(words, INCIDENTAL):
            if token := _TOKEN.fullmatch(new):
                before, after = _joins(words, start, end)
                new = "__" * before + token[1] + "__" * after
            else:
                done = edits[-1].end if edits else 0
                start -= 2 * name.endswith("__", done, start)
                end += 2 * name.startswith("__", end)
            edits.append(Edit(start, end, re.sub(r"\W", "_", new)))
        new = edited(name, edits)
        return "_" + new if new[:1].isdigit() else new, ""

    def _edits(self, words: str, field: str | None = None) -> Sequence[Edit]:
        return self._walk.editor.edits([words], {0: field} if field else {}).get(0, ())


def _joins(name: str, start: int, end: int) -> tuple[bool, bool]:
    """Say whether a token with no brackets would be misread for what is before and after it."""
    return name[start - 1 : start].isalnum(), bool(re.match(r"[-.,]?\d|[A-Za-z]", name[end:]))


def shortened(name: str, room: int) -> str:
    """Cut a name to `room`. A token cut short of its last digit would be someone else's."""
    return re.sub(r"\[[^\[\]\s]*$|\d+$", "", name[:room]) if len(name) > room else name


def as_words(name: str) -> str:
    """People write `_` in a name for a space, or between groups of digits for a dash."""
    if "@" in name:
        return re.sub(r"(?<=[가-힣])_|_(?=[가-힣])", " ", name)
    name = re.sub(
        r"(?<!\d)\d{2,6}(?:_\d{3,7}(?!\d)){1,3}", lambda it: it[0].replace("_", "-"), name
    )
    return re.sub(rf"{_TOKEN.pattern}|_", lambda found: found[0] if found[1] else " ", name)
