import io
import re

import docx
import openpyxl
import pptx
import pytest
from hwpx import HwpxDocument
from lxml import etree
from PIL import Image

from garim import FileRefused
from tests.formats import documents
from tests.formats.documents import PACKAGES
from tests.formats.planting import amended, parts, picture, saved

UNREADABLE = {"picture", "thumbnail", "preview picture"}
OPENERS = {
    "a.xlsx": openpyxl.load_workbook,
    "a.docx": docx.Document,
    "a.pptx": pptx.Presentation,
    "a.hwpx": HwpxDocument.open,
}


def letter(text):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


@pytest.mark.parametrize("name", PACKAGES)
def test_no_hiding_place_keeps_its_value_and_release_brings_each_back(desk, plants, name):
    original = PACKAGES[name](plants)
    hidden_by_storage = {"span tail"}
    assert plants.found_in(original) >= plants.keys() - hidden_by_storage

    masked = desk.mask(name, original)

    assert plants.found_in(masked) == set()
    for part, data in parts(masked).items():
        if part.endswith((".xml", ".rels", ".hpf")):
            etree.fromstring(data)
    if name in OPENERS:
        OPENERS[name](io.BytesIO(masked))
    released = desk.release(name, masked)
    # A phonetic run is dropped with the text that it spells.
    assert plants.keys() - plants.found_in(released) <= UNREADABLE | {"phonetic"}
    assert not desk.outcome.stayed


@pytest.mark.parametrize("name", PACKAGES)
def test_raw_values_do_not_reach_a_viewer_without_the_right(desk, plants, name):
    original = PACKAGES[name](plants)
    assert plants.found_in(desk.release(name, original, "joon")) == set()


@pytest.mark.parametrize("name", PACKAGES)
def test_a_viewer_with_every_right_gets_every_part_unchanged(desk, plants, name):
    original = PACKAGES[name](plants)
    assert parts(desk.release(name, original)) == parts(original)


def test_parts_without_a_value_keep_their_bytes(desk):
    original = letter("전화 010-2345-6789")
    before, after = parts(original), parts(desk.mask("a.docx", original))
    assert before.keys() == after.keys()
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"word/document.xml", "docProps/thumbnail.jpeg"}


def test_a_value_split_across_runs_is_one_token_and_the_runs_keep_their_look(desk, plants):
    masked = docx.Document(io.BytesIO(desk.mask("a.docx", documents.word(plants))))
    runs = [(run.text, run.bold) for run in masked.paragraphs[0].runs if run.text]
    assert runs == [("연락처는 [전화번호-1]", None), (" 입니다", None)]


def test_a_token_split_across_runs_restores_and_keeps_the_space_after_it(desk):
    desk.session.mask("010-2345-6789")
    document = docx.Document()
    paragraph = document.add_paragraph("[전화")
    paragraph.add_run("번호-1] 입니다").bold = True
    released = desk.release("a.docx", saved(document))
    assert docx.Document(io.BytesIO(released)).paragraphs[0].text == "010-2345-6789 입니다"
    assert 'xml:space="preserve"> 입니다'.encode() in parts(released)["word/document.xml"]


def test_a_restored_value_never_becomes_markup(desk):
    value = '</w:t></w:r>&amp;<b a="1">\x0b]]>'
    released = desk.release("a.docx", letter(desk.token(value)))
    assert docx.Document(io.BytesIO(released)).paragraphs[0].text == value.replace("\x0b", " ")


def test_authors_are_names_by_position_and_programs_are_not(desk):
    document = docx.Document()
    document.core_properties.last_modified_by = "kdh77"
    properties = docx.Document(io.BytesIO(desk.mask("a.docx", saved(document)))).core_properties
    assert (properties.author, properties.last_modified_by) == ("python-docx", "[이름-1]")


def test_a_table_in_a_document_is_read_under_its_headings(desk):
    document = docx.Document()
    table = document.add_table(2, 3)
    for cell, text in zip(
        table._cells, ["부서", "성명", "품목", "영업", "봄", "여름"], strict=True
    ):
        cell.text = text
    assert desk.text("a.docx", saved(document)) == "부서\t성명\t품목\n영업\t[이름-1]\t여름\n"


def test_hangul_forgets_the_line_positions_of_an_edited_paragraph(desk):
    document = HwpxDocument.new()
    document.add_paragraph("MARK")
    lines = '<hp:linesegarray><hp:lineseg textpos="40"/></hp:linesegarray>'
    edit = (
        "Contents/section0.xml",
        "MARK</hp:t></hp:run>",
        f"010-2345-6789</hp:t></hp:run>{lines}",
    )
    section = parts(desk.mask("a.hwpx", amended(document.to_bytes(), edit)))[edit[0]].decode()
    assert "[전화번호-1]" in section
    assert 'textpos="40"' not in section


def test_an_opendocument_number_goes_with_its_text_and_references_follow_the_sheet(desk, plants):
    content = parts(desk.mask("a.ods", documents.ods(plants)))["content.xml"].decode()
    assert "office:value=" not in content
    name = re.search(r'table:name="([^"]+)"', content)[1]
    assert f"[$'{name}'.A1]" in content.replace("&#39;", "'")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "TIFF"])
def test_pictures_are_blanked_into_real_pictures_and_reported(desk, kind):
    original = amended(letter("a"), add={"word/media/image1.img": picture("secret", kind)})
    blank = parts(desk.mask("a.docx", original))["word/media/image1.img"]
    image = Image.open(io.BytesIO(blank))
    assert image.format == ("PNG" if kind == "TIFF" else kind)
    assert image.convert("L").tobytes() == b"\xd9"
    assert "2 picture(s) blanked" in desk.outcome.notes[0]


def test_the_policy_keeps_pictures_but_never_previews(desk, plants):
    desk.set_policy("files: {keep_pictures: true}")
    assert plants.found_in(desk.mask("a.docx", documents.word(plants))) == {"picture"}


def test_pictures_reach_a_viewer_whose_role_reveals_all(desk, plants):
    assert "picture" in plants.found_in(desk.release("a.docx", documents.word(plants), "mina"))


@pytest.mark.parametrize(
    ("part", "data", "reason"),
    [
        ("word/embeddings/oleObject1.bin", b"\x01\x02\x00", "oleObject1.bin is not in a format"),
        ("word/vbaProject.bin", b"\x01\x02\x00", "vbaProject.bin holds macros"),
        ("word/fonts/font1.odttf", b"010-2345-6789", "font1.odttf is named as a font"),
        ("word/extra.xml", b"<a><b></a>", "extra.xml is not well-formed XML at line 1"),
        ("word/media/010-2345-6789.xml", b"<a/>", "personal value in the name of a part"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(desk, part, data, reason):
    with pytest.raises(FileRefused, match=reason) as refusal:
        desk.mask("a.docx", amended(letter("a"), add={part: data}))
    assert "2345" not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_a_value_in_printer_settings_is_starred_out(desk):
    settings = b"\x01\x02" + "kim@example.com".encode("utf-16-le") + bytes(8)
    part = "word/printerSettings/printerSettings1.bin"
    masked = parts(desk.mask("a.docx", amended(letter("a"), add={part: settings})))[part]
    assert masked == b"\x01\x02" + b"*\0" * 15 + bytes(8)


def test_a_value_in_a_styles_name_is_hidden_and_the_style_still_applies(desk, plants):
    document = docx.Document()
    document.styles.add_style(plants["style"], 1)
    document.add_paragraph("본문", plants["style"])
    masked = desk.mask("a.docx", saved(document))
    assert plants.found_in(masked) == set()
    assert desk.outcome.masked.keys() == {"phone"}
    assert docx.Document(io.BytesIO(masked)).paragraphs[0].style.name == "[전화번호-1]"
