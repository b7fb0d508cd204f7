"""Numbers split over neighbouring cells, of which only the first has a heading."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from garim.formats.walk import Fields
from garim.gate.files.fields import known_by, part_of
from garim.gate.files.grid import Cells

_MOST_CELLS = 7
_LONGEST_FIRST_PART = 6
_DASHED = r"\d{2,6}(?:\t-\t\d{1,7}){1,3}"
_RESIDENT = r"\d{6}\t[0-8]\d{6}"
_LAYOUTS = {
    kind: re.compile(rf"(?:{_DASHED}|{bare})(?=\t|$)")
    for kind, bare in {
        "phone": r"0\d{1,2}\t\d{3,4}\t\d{4}",
        "rrn": _RESIDENT,
        "foreigner_id": _RESIDENT,
        "card": r"\d{4}\t\d{4}\t\d{4}\t\d{4}",
        "account": r"\d{2,6}\t\d{2,6}\t\d{5,7}",
        "ssn": r"\d{3}\t\d\d\t\d{4}",
    }.items()
}
_NAMES_A_PART = re.compile("뒤|뒷|끝|중간|가운데|국번|^번호$")


def has_its_own_subject(heading: str) -> bool:
    """Say whether a heading is more than `뒷자리`, which goes on from the one before it."""
    return not _NAMES_A_PART.search(heading)


def may_begin_parts(texts: Sequence[str], fields: Fields) -> list[int]:
    """Return the cells under a heading that hold only a few digits."""
    return [at for at in fields if texts[at].isdecimal() and len(texts[at]) <= _LONGEST_FIRST_PART]


def parts(cells: Cells, first: int, heading: str, taken: Collection[int] = ()) -> dict[int, str]:
    """Return the fields of `010|4821|7009` or `880312|-|1234567`, if `first` begins one.

    The columns that are `taken` hold something else.
    """
    known = known_by(heading)
    if not known or known.kind not in _LAYOUTS:
        return {}
    row = [first, *islice(cells.after(first), _MOST_CELLS - 1)]
    found = _LAYOUTS[known.kind].match("\t".join(map(cells.text, row)))
    run = row[: found[0].count("\t") + 1] if found else []
    # Three groups that start with a zero are a phone, whatever the next headings say.
    if known.kind != "phone" and any(cells.columns[at] in taken for at in run[1:]):
        return {}
    return dict.fromkeys(run, part_of(known.kind))
