"""Reports as DOCX."""

import zipfile
from collections.abc import Sequence
from typing import IO

from garim.formats.codings import XML_TEXT
from garim.formats.writing.blocks import Block, Chart, Paragraph, Run, Table, holds_codes, is_number

_SCHEMAS = "http://schemas.openxmlformats.org"
_WORD = f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main"'
_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_TEXT_WIDTH = 9026
_PAGE = (
    '<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" '
    'w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>'
)
_HEADING_SIZES = (32, 26, 22)
_BORDERS = "".join(
    f'<w:{side} w:val="single" w:sz="4" w:space="0" w:color="BFC7D0"/>'
    for side in ("top", "left", "bottom", "right", "insideH", "insideV")
)


def write_docx(blocks: Sequence[Block], target: IO[bytes], chart: Chart | None) -> None:
    body = "".join(_table(it) if isinstance(it, Table) else _paragraph(it) for it in blocks)
    parts = {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{_TYPE}.document.main+xml"/>'
            f'<Override PartName="/word/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>'
        ),
        "_rels/.rels": _relationship("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": _relationship("styles", "styles.xml"),
        "word/styles.xml": _styles(),
        "word/document.xml": f"<w:document {_WORD}><w:body>{body}{_PAGE}</w:body></w:document>",
    }
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as package:
        for name, xml in parts.items():
            package.writestr(name, f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>{xml}')


def _relationship(kind: str, target: str) -> str:
    return (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"><Relationship Id="rId1" '
        f'Type="{_SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
        "</Relationships>"
    )


def _styles() -> str:
    fonts = " ".join(f'w:{script}="Malgun Gothic"' for script in ("ascii", "hAnsi", "eastAsia"))
    headings = "".join(
        f'<w:style w:type="paragraph" w:styleId="Heading{level}"><w:name w:val="heading {level}"/>'
        '<w:basedOn w:val="Normal"/><w:pPr><w:keepNext/><w:spacing w:before="240" w:after="120"/>'
        f'<w:outlineLvl w:val="{level - 1}"/></w:pPr>'
        f'<w:rPr><w:b/><w:sz w:val="{size}"/></w:rPr></w:style>'
        for level, size in enumerate(_HEADING_SIZES, 1)
    )
    return (
        f"<w:styles {_WORD}><w:docDefaults><w:rPrDefault><w:rPr><w:rFonts {fonts}/>"
        '<w:sz w:val="20"/></w:rPr></w:rPrDefault></w:docDefaults>'
        '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>'
        f'<w:pPr><w:spacing w:before="60" w:after="60"/></w:pPr></w:style>{headings}</w:styles>'
    )


def _paragraph(paragraph: Paragraph, look: str = "") -> str:
    if paragraph.level:
        look = f'<w:pStyle w:val="Heading{min(paragraph.level, len(_HEADING_SIZES))}"/>'
    elif paragraph.indent:
        look = f'<w:ind w:left="{360 * paragraph.indent}" w:hanging="240"/>'
    return f"<w:p><w:pPr>{look}</w:pPr>{''.join(map(_run, paragraph.runs))}</w:p>"


def _run(run: Run) -> str:
    look = "<w:b/>" * run.bold + "<w:i/>" * run.italic
    lines = (f'<w:t xml:space="preserve">{XML_TEXT.write(it)}</w:t>' for it in run.text.split("\n"))
    return f"<w:r><w:rPr>{look}</w:rPr>{'<w:br/>'.join(lines)}</w:r>"


def _table(table: Table) -> str:
    grid = f'<w:gridCol w:w="{_TEXT_WIDTH // max(len(table.columns), 1)}"/>' * len(table.columns)
    shade = '<w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="E8EEF4"/></w:tcPr>'
    headings = "".join(
        f"<w:tc>{shade}{_paragraph(Paragraph([Run(name, bold=True)]))}</w:tc>"
        for name in table.columns
    )
    codes = list(map(holds_codes, table.columns))
    rows = "".join(
        f"<w:tr>{''.join(map(_cell, row, codes, strict=True))}</w:tr>" for row in table.rows
    )
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="5000" w:type="pct"/><w:tblBorders>{_BORDERS}</w:tblBorders>'
        f"</w:tblPr><w:tblGrid>{grid}</w:tblGrid><w:tr><w:trPr><w:tblHeader/></w:trPr>"
        f"{headings}</w:tr>{rows}</w:tbl><w:p/>"
    )


def _cell(value: object, is_code: bool) -> str:
    amount = is_number(value) and not is_code
    text = "" if value is None else f"{value:,}" if amount else str(value)
    look = '<w:jc w:val="right"/>' * amount
    return f"<w:tc>{_paragraph(Paragraph([Run(text)]), look)}</w:tc>"
