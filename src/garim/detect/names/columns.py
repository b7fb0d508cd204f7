"""Names under a heading for a name or a person's role, in a table written as text."""

from garim.detect.lazy import lazy
from garim.detect.names.forms import PERSON_KEY, Place, could_be_a_name
from garim.detect.names.grammar import NAME_LABELS, words
from garim.detect.names.word_lists import is_familiar, ordinary_words
from garim.detect.text_tables import column_at, headings

_ABOUT_PEOPLE = lazy(
    "(?i)연락처|전화|휴대|메일|생년|생일|나이|성별|부서|소속|직[급위책]|관계|[사학]번|phone|mail|birth"
)
_ROLES = NAME_LABELS | words("담당 고객 회원 환자 성명 명의")
_CELL = lazy(r"[ \"*]*([가-힣]{2,4})[ \"*\r]*")
_NEXT_CELL = lazy(r"[ \"*]*[|\t,]?[ \"*]*([가-힣]{2,4})(?![가-힣])")


def in_columns(text: str) -> list[Place]:
    """Return the cells that could be names, in each column where most could."""
    places: list[Place] = []
    header_start = table_end = 0
    for heading in headings(text):
        word = heading[0].split()[-1]
        generic = word.lower() in ("이름", "name")
        if not (generic or word in _ROLES or PERSON_KEY.search(word)):
            continue
        # A table is read once, under its first header.
        if heading.start() < table_end and text.find("\n", header_start, heading.start()) >= 0:
            continue
        column = column_at(text, heading.start())
        # Products and database columns have an 이름 too, so that heading needs another beside it.
        if not column or (generic and not _ABOUT_PEOPLE.search(column.header)):
            continue
        if _labels_the_next_cell(text, heading.end()):
            continue
        rows = list(column.rows(text))
        cells = [cell for row in rows if (cell := _CELL.fullmatch(text, *row.span(1)))]
        names = [cell.span(1) for cell in cells if could_be_a_name(cell[1])]
        if 2 * len(names) >= len(cells):
            places += names
        header_start, table_end = heading.start(), max([table_end, *(row.end() for row in rows)])
    return places


def _labels_the_next_cell(text: str, end: int) -> bool:
    """In `계약자 | 김민수`, what stands under the label is the form's next label."""
    cell = _NEXT_CELL.match(text, end)
    return bool(cell and is_familiar(cell[1]) and cell[1] not in ordinary_words())
