"""The audit as an Excel workbook."""

from collections.abc import Iterable
from datetime import datetime
from typing import IO

import orjson
lazy import xlsxwriter

from garim.paths import ACTIONS, PATHS
from garim.store.audit_rows import Row

_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_HEADINGS = {
    "ko": "번호,시각,경로,동작,사용자 ID,사용자,접속 주소,접속 방법,대화,워크플로,단계,실행,건수,"
    "관련 값 수,컬럼별 처리,SQL,기타",
    "en": "Row,Time,Path,Action,User ID,User,Client,Via,Conversation,Workflow,Step,Run,Counts,"
    "Values concerned,Columns,SQL,Other",
}
_WIDTHS = (8, 20, 14, 10, 12, 12, 14, 10, 16, 14, 12, 12, 28, 10, 60, 60, 40)


def export_xlsx(rows: Iterable[Row], target: IO[bytes], language: str) -> int:
    """Write rows as a workbook in bounded memory, and return how many. Text stays text."""
    options = {
        "constant_memory": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    count = 0
    with xlsxwriter.Workbook(target, options) as book:
        headings, bold = _HEADINGS[language].split(","), book.add_format({"bold": True})
        headings[1] += f" ({datetime.now().astimezone():%Z})"

        def new_sheet() -> xlsxwriter.worksheet.Worksheet:
            sheet = book.add_worksheet()
            for column, (heading, width) in enumerate(zip(headings, _WIDTHS, strict=True)):
                sheet.set_column(column, column, width)
                sheet.write_string(0, column, heading, bold)
            sheet.freeze_panes(1, 0)
            return sheet

        sheet = new_sheet()
        for count, row in enumerate(rows, 1):
            if count > 1 and (count - 1) % _SHEET_ROWS == 0:
                sheet = new_sheet()
            line = (count - 1) % _SHEET_ROWS + 1
            for column, cell in enumerate(_cells(row, language)):
                if isinstance(cell, int):
                    sheet.write_number(line, column, cell)
                elif isinstance(cell, datetime):
                    sheet.write_datetime(line, column, cell)
                elif cell:
                    sheet.write_string(line, column, cell)
    return count


def _cells(row: Row, language: str) -> list[int | datetime | str | None]:
    event = row.event
    detail = dict(event.detail)
    columns = (f"{c['name']}: {c['mode']} ({c['origin']})" for c in detail.pop("columns", ()))
    texts = (
        ", ".join(columns),
        detail.pop("sql", ""),
        orjson.dumps(detail).decode() if detail else "",
    )
    return [
        row.seq,
        row.at.astimezone(),
        getattr(PATHS[event.path], language),
        getattr(ACTIONS[event.action], language),
        *event.actor,
        ", ".join(f"{kind} {count}" for kind, count in event.counts.items()),
        row.subject_count,
        *(text[:_CELL_CHARACTERS] for text in texts),
    ]
