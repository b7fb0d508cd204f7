"""What the modes that need no vault do to a column of cells."""

import json
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from garim.policy.rules import Rule

STARS = "****"


def cell_text(cell: object) -> str:
    """Return a cell as the text that is vaulted, so that 7, 7.0 and "7" are one value."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, Decimal):
        return format(cell, "f")
    if isinstance(cell, bytes | bytearray | memoryview):
        return cell.hex()
    if isinstance(cell, dict | list):
        with suppress(TypeError, ValueError):  # JSON has no form for every key, or for a cycle.
            return json.dumps(cell, ensure_ascii=False, default=cell_text)
    return str(cell)


def cell_texts(cells: Sequence[object]) -> list[str | None]:
    """Return `cell_text` of each cell. NULL, which a data frame spells NaN, stays NULL."""
    return [c if type(c) is str else None if _is_null(c) else cell_text(c) for c in cells]


def starred(cells: Sequence[object]) -> list[str | None]:
    """Hide each cell whole, its length too."""
    return [STARS if type(c) is str or not _is_null(c) else None for c in cells]


def partly_starred(cells: Sequence[object], rule: Rule) -> list[str | None]:
    """Keep a head and a tail of each cell. A value that they would show whole is hidden whole."""
    tail = rule.keep_tail or 0
    head = int(not tail) if rule.keep_head is None else rule.keep_head
    shown = head + tail
    end = slice(-tail, None) if tail else slice(0)
    return [
        None
        if text is None
        else f"{value[:head]}{STARS}{value[end]}"
        if len(value := text.strip()) > shown
        else STARS
        for text in cell_texts(cells)
    ]


def _is_null(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell)
