"""One document of each packaged format, with a value in every place where text can hide."""

import io

import docx
import pptx
import xlsxwriter
from hwpx import HwpxDocument
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.formats.planting import amended, parts, picture, saved, zipped

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
SHEET = "xl/worksheets/sheet1.xml"


def workbook(rows, **options):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, **options}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return data.getvalue()


def xlsx(p):
    data = io.BytesIO()
    book = xlsxwriter.Workbook(data, {"in_memory": True})
    book.set_properties({"title": p["title"], "comments": p["description"]})
    book.set_custom_property("note", p["custom property"])
    sheet = book.add_worksheet("Main")
    sheet.write("A1", p["shared string"])
    sheet.write_rich_string("A2", p["rich"][:9], book.add_format({"bold": True}), p["rich"][9:])
    sheet.write_formula("A3", f'="{p["formula literal"]}"&A1', None, p["cached value"])
    masked_number = book.add_format({"num_format": "000\\-0000\\-0000"})
    sheet.write_number("A4", int(p["formatted number"].replace("-", "")), masked_number)
    sheet.write_number("A5", 1, book.add_format({"num_format": f'0" {p["number format"]}"'}))
    sheet.write_comment("A6", p["comment"])
    sheet.write_url("A7", f"https://example.com/?q={p['link']}", None, "link", p["tooltip"])
    sheet.set_header(f"&C&12{p['page header']}")
    sheet.data_validation("B1", {"validate": "list", "source": [p["validation"], "b"]})
    sheet.insert_textbox("H2", p["text box"], {"description": p["alt text"]})
    sheet.insert_image("H12", "a.png", {"image_data": io.BytesIO(picture(p["picture"]))})
    sheet.add_table("C1:D3", {"columns": [{"header": p["table column"]}, {"header": "n"}]})
    sheet.write_formula("E1", f"=COUNTA(Table1[{p['table column']}])")
    named = book.add_worksheet(p["sheet name"])
    named.write_column("A1", ["kind", p["chart cache"], "b"])
    named.write_column("B1", ["n", 1, 2])
    named.autofilter("A1:B3")
    named.filter_column_list("A", [p["filter"]])
    sheet.write_formula("E2", f"='{p['sheet name']}'!B3*2", None, 4)
    chart = book.add_chart({"type": "column"})
    chart.add_series({"categories": [named.name, 1, 0, 2, 0], "values": [named.name, 1, 1, 2, 1]})
    chart.set_title({"name": p["chart title"]})
    sheet.insert_chart("B12", chart)
    book.define_name("tel_" + p["defined name"].replace("-", "_"), f'="{p["name formula"]}"')
    hidden = book.add_worksheet("Hidden")
    hidden.write("A1", p["hidden sheet"])
    hidden.hide()
    book.close()
    strings = (
        f"<si><t>{p['orphan']}</t></si>"
        f'<si><t>x</t><rPh sb="0" eb="1"><t>{p["phonetic"]}</t></rPh></si></sst>'
    )
    row = (
        f'<row r="30"><c r="A30" t="inlineStr"><is><t>{p["inline"]}</t></is></c>'
        f'<c r="B30" t="inlineStr"><is><r><t>{p["inline rich"][:6]}</t></r>'
        f"<r><t>{p['inline rich'][6:]}</t></r></is></c></row>"
        f"<!-- {p['xml comment']} --></sheetData>"
    )
    return amended(
        data.getvalue(),
        ("xl/sharedStrings.xml", "</sst>", strings),
        (SHEET, "</sheetData>", row),
        add={
            "xl/pivotCache/pivotCacheDefinition1.xml": (
                f'<pivotCacheDefinition xmlns="{MAIN}"><cacheFields><cacheField name="a">'
                f'<sharedItems><s v="{p["pivot cache"]}"/></sharedItems></cacheField>'
                "</cacheFields></pivotCacheDefinition>"
            ),
            "xl/externalLinks/externalLink1.xml": (
                f'<externalLink xmlns="{MAIN}"><externalBook><sheetDataSet><sheetData><row>'
                f'<cell t="str"><v>{p["external cache"]}</v></cell></row></sheetData>'
                "</sheetDataSet></externalBook></externalLink>"
            ),
            "customXml/item1.xml": f'<a unlisted="{p["unlisted attribute"]}">{p["custom xml"]}</a>',
        },
    )


def word(p):
    document = docx.Document()
    paragraph = document.add_paragraph(f"연락처는 {p['split runs'][:9]}")
    paragraph.add_run(p["split runs"][9:]).bold = True
    paragraph.add_run(" 입니다")
    document.add_comment(paragraph.runs[0], p["comment"], author=p["comment author"])
    document.add_table(1, 1).cell(0, 0).text = p["table"]
    document.sections[0].header.paragraphs[0].text = p["header"]
    document.sections[0].footer.paragraphs[0].text = p["footer"]
    document.add_picture(io.BytesIO(picture(p["picture"], "JPEG")))
    document.core_properties.subject = p["property"]
    box = "<w:txbxContent><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:txbxContent>"
    body = (
        f'<w:p><w:r><w:t>{p["revised"][:9]}</w:t></w:r><w:del w:id="1" w:author="{p["reviser"]}">'
        f"<w:r><w:delText>{p['revised'][9:]}</w:delText></w:r></w:del>"
        '<w:ins w:id="2" w:author="a"><w:r><w:t>없음</w:t></w:r></w:ins></w:p>'
        f'<w:p><w:del w:id="3" w:author="a"><w:r><w:delText>{p["deleted"]}</w:delText></w:r>'
        '</w:del></w:p><w:p><w:r><w:fldChar w:fldCharType="begin"/></w:r>'
        f'<w:r><w:instrText> HYPERLINK "tel:{p["field code"][:7]}</w:instrText></w:r>'
        f'<w:r><w:instrText>{p["field code"][7:]}"</w:instrText></w:r>'
        '<w:r><w:fldChar w:fldCharType="end"/></w:r></w:p>'
        f'<w:sdt><w:sdtPr><w:alias w:val="{p["control title"]}"/></w:sdtPr><w:sdtContent>'
        f"<w:p><w:r><w:t>{p['content control']}</w:t></w:r></w:p></w:sdtContent></w:sdt>"
        '<w:p><w:r><mc:AlternateContent><mc:Choice Requires="wps"/><mc:Fallback><w:pict>'
        f'<v:shape alt="{p["alt text"]}"><v:textbox>{box.format(p["fallback text box"])}'
        "</v:textbox></v:shape></w:pict></mc:Fallback></mc:AlternateContent></w:r></w:p><w:sectPr"
    )
    variables = f'<w:docVars><w:docVar w:name="a" w:val="{p["variable"]}"/></w:docVars>'
    link = (
        '<Relationship Id="x1" TargetMode="External" Type="http://schemas.openxmlformats.org/'
        f'officeDocument/2006/relationships/hyperlink" '
        f'Target="tel:{p["link"].replace("-", "%2D")}"/>'
    )
    footnotes = (
        '<w:footnotes xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        f"<w:footnote><w:p><w:r><w:t>{p['footnote']}</w:t></w:r></w:p></w:footnote></w:footnotes>"
    )
    return amended(
        saved(document),
        ("word/document.xml", "<w:sectPr", body),
        ("word/settings.xml", "</w:settings>", variables + "</w:settings>"),
        ("word/_rels/document.xml.rels", "</Relationships>", link + "</Relationships>"),
        add={
            "word/footnotes.xml": footnotes,
            "word/afchunk.htm": f"<p>{p['altChunk']}</p>",
            "word/embeddings/book.xlsx": workbook([[p["embedded workbook"]]]),
            "docProps/thumbnail.jpeg": picture(p["thumbnail"], "JPEG"),
        },
    )


def slides(p):
    show = pptx.Presentation()
    slide = show.slides.add_slide(show.slide_layouts[5])
    paragraph = slide.shapes.title.text_frame.paragraphs[0]
    for piece in (p["split runs"][:5], p["split runs"][5:]):
        paragraph.add_run().text = piece
    size = (500_000, 1_500_000, 4_000_000, 2_000_000)
    slide.shapes.add_table(1, 1, *size).table.cell(0, 0).text = p["table"]
    data = CategoryChartData()
    data.categories = [p["chart and its workbook"]]
    data.add_series(p["series"], [3])
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *size, data).name = p["shape name"]
    slide.notes_slide.notes_text_frame.text = p["notes"]
    show.slide_master.shapes[0].text_frame.text = p["master"]
    hidden = show.slides.add_slide(show.slide_layouts[5])
    hidden.shapes.title.text = p["hidden slide"]
    hidden.element.set("show", "0")
    schemas = "http://schemas.openxmlformats.org"
    return amended(
        saved(show),
        add={
            "ppt/comments/comment1.xml": (
                f'<cmLst xmlns="{schemas}/presentationml/2006/main"><cm><text>{p["comment"]}'
                "</text></cm></cmLst>"
            ),
            "ppt/diagrams/data1.xml": (
                f'<dataModel xmlns:a="{schemas}/drawingml/2006/main"><pt><t><a:p><a:r>'
                f"<a:t>{p['SmartArt'][:6]}</a:t></a:r><a:r><a:t>{p['SmartArt'][6:]}</a:t></a:r>"
                "</a:p></t></pt></dataModel>"
            ),
            "ppt/printerSettings/printerSettings1.bin": b"\1\2\0\0",
        },
    )


def hwpx(p):
    document = HwpxDocument.new()
    document.add_paragraph(p["text"])
    document.add_paragraph("MARK")
    data = document.to_bytes()
    marked = (
        f"{p['tail'][:6]}<hp:markpenBegin/>{p['tail'][6:]}<hp:markpenEnd/> 그리고 "
        f'<hp:deleteBegin Id="1" TcId="1"/>{p["deleted"]}<hp:deleteEnd Id="1" TcId="1"/>'
    )
    author = (
        f'<hh:trackChangeAuthors itemCnt="1"><hh:trackChangeAuthor name="{p["author"]}" id="0"/>'
        "</hh:trackChangeAuthors></hh:refList>"
    )
    meta = f'<opf:meta name="keyword" content="text">{p["property"]}</opf:meta></opf:metadata>'
    return amended(
        data,
        ("Contents/section0.xml", "MARK", marked),
        ("Contents/header.xml", "</hh:refList>", author),
        ("Contents/content.hpf", "</opf:metadata>", meta),
        add={
            "Preview/PrvText.txt": f"<{p['preview text']}>",
            "Preview/PrvImage.png": picture(p["preview picture"]),
            "Scripts/sourceScripts.js": f"// {p['script']}".encode("utf-16-le"),
            "BinData/image1.bmp": picture(p["picture"], "BMP"),
        },
    )


def opendocument(kind, body, add=None):
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
        for prefix in ("office", "text", "table", "style", "meta")
    )
    spaces += (
        ' xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink"'
        ' xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2" office:version="1.2"'
    )
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    members = {"content.xml": ("content", content), **(add or {})}
    entries = "".join(
        f'<m:file-entry m:full-path="{name}" m:media-type="{media}"/>'
        for name, media in {"/": media_type, **dict.fromkeys(members, "text/xml")}.items()
    )
    return zipped(
        {
            "mimetype": media_type,
            "META-INF/manifest.xml": (
                '<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0" '
                f'm:version="1.2">{entries}</m:manifest>'
            ),
        }
        | {
            name: f"<office:document-{root} {spaces}>{xml}</office:document-{root}>"
            for name, (root, xml) in members.items()
        }
    )


def odt(p):
    spaced = p["spaces"].replace("-", "<text:s/>")
    body = (
        '<text:tracked-changes><text:changed-region text:id="c1"><text:deletion>'
        f"<text:p>{p['deleted']}</text:p></text:deletion></text:changed-region>"
        f"</text:tracked-changes><text:p><text:span>{p['span tail'][:9]}</text:span>"
        f"<office:annotation><dc:creator>{p['annotator']}</dc:creator><text:p>{p['annotation']}"
        f"</text:p></office:annotation>{p['span tail'][9:]}</text:p><text:p>{spaced}</text:p>"
        f'<text:p><text:a xlink:href="tel:{p["link"]}">call</text:a></text:p>'
    )
    footer = (
        '<office:master-styles><style:master-page style:name="Standard"><style:footer>'
        f"<text:p>{p['footer']}</text:p></style:footer></style:master-page></office:master-styles>"
    )
    data = opendocument(
        "text",
        body,
        {
            "styles.xml": ("styles", footer),
            "meta.xml": ("meta", f"<office:meta><dc:title>{p['meta']}</dc:title></office:meta>"),
            "Object 1/content.xml": ("content", f"<text:p>{p['sub-object']}</text:p>"),
        },
    )
    return zipped(parts(data) | {"Thumbnails/thumbnail.png": picture(p["thumbnail"])})


def ods(p):
    name = p["sheet name"]
    cells = (
        f'office:value-type="float" office:value="{p["stored number"][1:].replace("-", "")}">'
        f"<text:p>{p['stored number']}</text:p>",
        f'office:value-type="string" office:string-value="{p["string value"]}"><text:p>a</text:p>',
        f"table:formula=\"of:=&quot;{p['formula']}&quot;&amp;[$'{name}'.A1]\"><text:p>b</text:p>",
    )
    row = "".join(f"<table:table-cell {cell}</table:table-cell>" for cell in cells)
    return opendocument(
        "spreadsheet",
        f'<table:table table:name="{name}"><table:table-row>{row}</table:table-row></table:table>',
    )


PACKAGES = {
    "a.xlsx": xlsx,
    "a.docx": word,
    "a.pptx": slides,
    "a.hwpx": hwpx,
    "a.odt": odt,
    "a.ods": ods,
}
