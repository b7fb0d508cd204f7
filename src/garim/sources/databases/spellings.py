"""Finding a value in a column, however that column spells it."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import product

from garim.columns.cells import cell_text
from garim.detect.canonical import canonical, canonical_many
from garim.errors import QueryFailed, QueryRefused
from garim.kinds import PERSONAL
from garim.sources.databases.database import Database, Statement
from garim.sources.databases.failures import TIME_LIMIT, NotGranted
from garim.sql.schema import Field, Relation

_SCAN_ROWS = 10_000
_MOST_PATTERNS = 24
"""Beyond this, reading the column once is cheaper than trying each pattern on each row."""
_RESPELLED = {kind.name for kind in PERSONAL} - {"secret"}
_NUMBERS = ("phone", "rrn", "foreigner_id", "account", "card", "ssn")
_GROUPS = {
    "phone": r"(02|\d{3})(\d{3,4})(\d{4})",
    "rrn": r"(\d{6})(\d{7})",
    "foreigner_id": r"(\d{6})(\d{7})",
    "card": r"(\d{4})(\d{4})(\d{4})(\d{4})",
    "ssn": r"(\d{3})(\d\d)(\d{4})",
    "birthdate": r"(\d{4})-(\d\d)-(\d\d)",
}
_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")
_TYPED = re.compile(r"int|num|dec|date|time|float|double", re.I)
_BINARY = re.compile(r"blob|binary|bytea|raw", re.I)


class Spellings:
    """Looks values up in one database. Without `scan`, only their usual spellings are tried."""

    def __init__(self, database: Database, seconds: float, scan: bool = True) -> None:
        self._database = database
        self._dialect = database.dialect
        self._seconds = seconds
        self._scan = scan

    def of(
        self, relation: Relation, field: Field, kind: str, values: Collection[str]
    ) -> dict[str, set[object]]:
        """For each value, what to compare the column with so as to find all of its cells."""
        if field.type == "json" and self._dialect.name != "sqlite":
            # PostgreSQL cannot compare this type, and MySQL would find nothing.
            raise QueryRefused("a JSON column cannot be looked up by its token; use the row's key")
        if kind not in _RESPELLED:
            return {value: self._as_stored(value, field) for value in values}
        keys = {value: canonical(kind, value) for value in values}
        typed = self._dialect.name != "sqlite" and bool(_TYPED.search(field.type))
        usual: dict[str, set[object]] = {key: {key} for key in keys.values()}
        if not typed:
            for value, key in keys.items():
                usual[key] |= {value, *_usual(kind, key)}
        found = self._stored(relation, field, kind, usual.keys()) if self._scan else {}
        # The vault's own spelling may be one that no pattern fits, such as digits in Hangul.
        return {
            value: found[key] | (set() if typed else {value}) if key in found else usual[key]
            for value, key in keys.items()
        }

    def _as_stored(self, value: str, field: Field) -> set[object]:
        """The vault holds text, which not every engine will convert back."""
        if _BINARY.search(field.type) and re.fullmatch(r"(?:[0-9a-f]{2})+", value):
            return {bytes.fromhex(value)}
        if self._dialect.name == "sqlite" and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value):
            return {value, int(value)}
        return {value}

    def _stored(
        self, relation: Relation, field: Field, kind: str, keys: Collection[str]
    ) -> dict[str, set[object]]:
        """The cells of the column that spell each key."""
        found: dict[str, set[object]] = {}
        try:
            with self._database.reading(self._seconds) as reader:
                reader.start(self._candidates(relation, field, kind, keys))
                while rows := reader.take(_SCAN_ROWS):
                    cells = list({cell for (cell,) in rows if cell is not None})
                    spelled = canonical_many(kind, list(map(cell_text, cells)))
                    for key, cell in zip(spelled, cells, strict=True):
                        if key in keys:
                            found.setdefault(key, set()).add(cell)
        except NotGranted:
            # An account that is granted a view and not its table has the usual spellings to go by.
            return {}
        except QueryFailed as failed:
            if TIME_LIMIT not in str(failed):
                raise
            raise QueryFailed(
                f"the time limit was reached while {relation.name}.{field.name} was scanned for a "
                "token's spellings; an administrator can raise timeout_seconds, or set "
                "`spellings: usual` on the connection if its values are spelled uniformly"
            ) from None
        return found

    def _candidates(
        self, relation: Relation, field: Field, kind: str, keys: Collection[str]
    ) -> Statement:
        """Selects the cells that might spell one of `keys`."""
        column = self._dialect.quote(field.name)
        select = f"SELECT {column} FROM {relation.sql(self._dialect)}"
        patterns = sorted({each for key in keys for each in _patterns(kind, key)})
        if len(patterns) > _MOST_PATTERNS:
            return Statement([select])
        text = f"CAST({column} AS {self._dialect.text_type})"
        like = f"{text if kind in _NUMBERS else f'LOWER({text})'} LIKE "
        tests = [piece for number in range(len(patterns)) for piece in (f" OR {like}", number)]
        return Statement([f"{select} WHERE {like}", *tests[1:]], patterns)


def _usual(kind: str, key: str) -> Iterator[str]:
    if kind in _GROUPS and (parts := re.fullmatch(_GROUPS[kind], key)):
        first, *rest = parts.groups()
        starts = [first]
        if kind == "phone":
            starts += [f"+82{gap}{first[1:]}" for gap in ("", " ", "-")]
            yield from (f"({first}){gap}{'-'.join(rest)}" for gap in ("", " "))
        yield from (gap.join([start, *rest]) for start, gap in product(starts, ("", *"-. /")))


def _patterns(kind: str, key: str) -> Iterator[str]:
    """LIKE patterns that every spelling fits. What else fits is sorted out afterwards."""
    if kind == "birthdate" and re.fullmatch(_GROUPS[kind], key):
        year, day = key[:4], key[-2:].lstrip("0")
        yield from (f"%{year}%{day}%", f"%{day}%{year}%")
        return
    # A Korean number loses its leading zero after +82, or in a numeric column. Engines differ in
    # how they fold letters outside ASCII, so those that have a case are left out.
    kept = [c for c in key.lstrip("0").lower() if c.isalnum() and (c.isascii() or c == c.upper())]
    pattern = f"%{'%'.join(kept[-24:])}%"
    yield from (pattern, unicodedata.normalize("NFD", pattern))
    if kind in _NUMBERS:
        yield pattern.translate(_FULL_WIDTH)
