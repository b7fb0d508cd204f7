"""What the modes that need no vault do to a column of cells."""

from collections.abc import Sequence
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
    return str(cell)


def cell_texts(cells: Sequence[object]) -> list[str | None]:
    """Return `cell_text` of each cell. NULL stays NULL."""
    return [c if c is None or type(c) is str else cell_text(c) for c in cells]


def starred(cells: Sequence[object]) -> list[str | None]:
    """Hide each cell whole, its length too."""
    return [None if cell is None else STARS for cell in cells]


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
