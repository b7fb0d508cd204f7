"""What a report is made of, and how Markdown becomes that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple, get_args

from markdown_it import MarkdownIt
from markdown_it.token import Token

from garim.errors import InputRefused

_AMOUNT = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,11})(?:\.\d{1,6})?")
_CODES = re.compile(
    r"(?i)(?:(?:_|\b)(?:id|no|cd|code|year|yr|ym|ymd)|(?-i:Id)|번호|코드|연도|연월|년[도월]?)$"
)


class Run(NamedTuple):
    text: str
    bold: bool = False
    italic: bool = False


class Paragraph(NamedTuple):
    """`level` is a heading's, from 1. `indent` is the depth of a list item."""

    runs: Sequence[Run]
    level: int = 0
    indent: int = 0

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


type Block = Paragraph | Table
ChartType = Literal["column", "bar", "line", "area", "pie"]


@dataclass(frozen=True)
class Chart:
    """A chart of the first table: one series for each column in `y`, along the column `x`.

    `x` defaults to the first column, and `y` to the other columns that hold numbers.
    """

    type: ChartType = "column"
    x: str | None = None
    y: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.type not in get_args(ChartType):
            raise InputRefused(f"a chart's type is one of {', '.join(get_args(ChartType))}")


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def holds_codes(column: str) -> bool:
    """Say whether a column's numbers are ids or years, which take no thousands separator."""
    return bool(_CODES.search(column))


def from_markdown(text: str) -> Iterator[Block]:
    """Yield the headings, paragraphs, list items and tables of `text`. Links and HTML stay text."""
    parser = MarkdownIt("zero").enable(
        ["heading", "list", "table", "fence", "emphasis", "backticks", "escape", "newline", "hr"]
    )
    rows: list[list[str]] | None = None
    level = indent = 0
    bullet = ""
    for token in parser.parse(text):
        match token.type:
            case "heading_open":
                level = int(token.tag[1])
            case (
                "bullet_list_open"
                | "ordered_list_open"
                | "bullet_list_close"
                | "ordered_list_close"
            ):
                indent += token.nesting
            case "list_item_open":
                bullet = f"{token.info}. " if token.info else "• "
            case "table_open":
                rows = []
            case "tr_open" if rows is not None:
                rows.append([])
            case "table_close" if rows:
                yield Table(rows[0], [[_typed(cell) for cell in row] for row in rows[1:]])
                rows = None
            case "inline" if rows:
                rows[-1].append("".join(run.text for run in _runs(token)))
            case "inline":
                yield Paragraph([Run(bullet), *_runs(token)], level, indent)
                level, bullet = 0, ""
            case "fence":
                yield Paragraph([Run(token.content.rstrip("\n"))])


def _runs(inline: Token) -> Iterator[Run]:
    bold = italic = 0
    for token in inline.children or ():
        bold += token.nesting * (token.tag == "strong")
        italic += token.nesting * (token.tag == "em")
        if text := "\n" if token.tag == "br" else token.content:
            yield Run(text, bool(bold), bool(italic))


def _typed(cell: str) -> object:
    """An amount becomes a number. What starts with a zero is a code, and stays text."""
    if not _AMOUNT.fullmatch(cell):
        return cell
    digits = cell.replace(",", "")
    return Decimal(digits) if "." in digits else int(digits)
