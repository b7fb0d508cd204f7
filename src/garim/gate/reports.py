"""The report tool: a table or text that holds tokens becomes a file that holds the same tokens."""

import io
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from garim.errors import InputRefused
from garim.formats.known import split_name
from garim.formats.names import NOT_IN_FILE_NAME, Names, shortened
from garim.formats.writing.blocks import Block, Chart, Paragraph, Run, Table, from_markdown
from garim.formats.writing.sheets import write_csv, write_xlsx
from garim.formats.writing.word import write_docx
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.files.editors import PassageEditor
from garim.gate.files.staging import staging
from garim.gate.files.unfiled import rewrite_value
from garim.gate.passage import checked_text
from garim.masked import Masked, MaskedTable

__all__ = ["Chart", "Content", "Table", "write_report"]

Part = MaskedTable | Masked | str | Table
"""Text is read as Markdown. A plain `str` or `Table` is taken as typed, and masked first."""
type Content = Part | Sequence[Part]

_WRITERS = {".xlsx": write_xlsx, ".csv": write_csv, ".docx": write_docx}
_LONGEST_STEM = 60


def write_report(
    caller: Caller, name: str, content: Content, title: str | None, chart: Chart | None
) -> Path:
    """Write into the conversation's folder, beside any earlier report of that name."""
    stem, extension = split_name(name)
    extension = extension.lower()
    if extension not in _WRITERS:
        raise InputRefused(f"a report's name ends in one of {', '.join(_WRITERS)}")
    entrance = Entrance(caller, "report", typed=True)
    parts = [content] if isinstance(content, Part) else content
    blocks = [*_blocks(part, entrance) for part in parts]
    if chart and (extension != ".xlsx" or not any(isinstance(it, Table) for it in blocks)):
        raise InputRefused("a chart needs a table and an .xlsx name")
    if title and extension != ".csv":
        blocks.insert(0, Paragraph([Run(entrance.texts([checked_text(title)])[0])], level=1))
    written = io.BytesIO()
    _WRITERS[extension](blocks, written, chart)
    stem = Names(PassageEditor(entrance).walk()).path(NOT_IN_FILE_NAME.sub("_", stem))
    stem = shortened(stem, _LONGEST_STEM).strip(". ") or "report"
    path = _unused(caller.folder, stem, extension)
    with staging(path) as staged:
        with staged.file(str) as out:
            out.write(written.getvalue())
        rows = sum(len(block.rows) for block in blocks if isinstance(block, Table))
        entrance.commit(format=extension[1:], rows=rows)
        return staged.publish()[0]


def _blocks(part: Part, entrance: Entrance) -> Iterator[Block]:
    if isinstance(part, MaskedTable):
        yield Table(part.columns, part.rows)
    elif isinstance(part, Masked):
        yield from from_markdown(part.text)
    elif isinstance(part, str):
        yield from from_markdown(entrance.texts([part])[0])
    elif isinstance(part, Table):
        if any(len(row) != len(part.columns) for row in part.rows):
            raise InputRefused("every row of a table has one value for each column")
        named = [{name: [row[at] for row in part.rows]} for at, name in enumerate(part.columns)]
        columns = [column.popitem() for column in rewrite_value(entrance, named)]
        rows = zip(*(cells for _, cells in columns), strict=True)
        yield Table([name for name, _ in columns], list(rows))
    else:
        raise InputRefused(f"a report is made of tables and text, not {type(part).__name__}")


def _unused(folder: Path, stem: str, extension: str) -> Path:
    names = (f"{stem}({number})" if number > 1 else stem for number in count(1))
    return next(path for name in names if not (path := folder / (name + extension)).exists())
