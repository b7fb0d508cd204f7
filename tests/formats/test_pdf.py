import io
import zlib

import pypdf
import pypdfium2
import pytest

from garim import FileRefused
from garim.formats.pdf import pages

FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
FORM = "/Type /XObject /Subtype /Form /BBox [0 0 400 400] /Resources << /Font << /F 5 0 R >> >>"


def stream(data, entries=""):
    packed = zlib.compress(data.encode()).hex()
    entries += f" /Filter [/ASCIIHexDecode /FlateDecode] /Length {len(packed)}"
    return f"<< {entries} >>\nstream\n{packed}\nendstream"


def pdf(content, page="", catalog="", objects=(), info="", font=FONT, resources=""):
    """Return a one-page PDF. `objects` are numbered from 7."""
    bodies = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 400 400] /Contents 4 0 R "
        f"/Resources << /Font << /F 5 0 R >> {resources} >> {page} >>",
        stream(content),
        font,
        f"<< {info} >>",
        *objects,
    ]
    text, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer << /Size {len(bodies) + 1} /Root 1 0 R /Info 6 0 R >>"
    return (
        f"{text}xref\n0 {len(bodies) + 1}\n{table}{trailer}\nstartxref\n{len(text)}\n%%EOF".encode()
    )


def line(text, y=300, x=20):
    return f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET "


def everywhere(p):
    note = "/Type /Annot /Rect [10 10 200 40]"
    content = (
        line(f"call {p['page']} today")
        + f"BT /F 10 Tf 20 280 Td [({p['kerned'][:5]}) -20 ({p['kerned'][5:]})] TJ ET "
        + f"BT /F 10 Tf 3 Tr 12 TL 20 260 Td ({p['invisible']}) ' 0 Tr ET "
        + line(p["overprinted"], 220)
        + line(p["overprinted"], 220, 20.3)
        + f"/Span << /Alt ({p['alternate text']}) >> BDC {line('a', 200)} EMC "
        + f"/X Do /I Do % {p['content comment']}\n"
    )
    objects = [
        stream(line(p["form XObject"], 150), FORM),
        stream(line(p["free text"], 20), FORM),
        stream(p["attachment"], "/Type /EmbeddedFile"),
        stream(f"<x><title>{p['XMP']}</title></x>", "/Type /Metadata /Subtype /XML"),
        f"<< {note} /Subtype /Widget /FT /Tx /T (a) /V ({p['form value']}) >>",
        f"<< /Title ({p['outline']}) /Dest [3 0 R /Fit] >>",
        stream(
            p["picture"],
            "/Subtype /Image /Width 13 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8",
        ),
        stream(line(p["earlier revision"])),
    ]
    annotations = (
        f"/Annots [11 0 R << {note} /Subtype /FreeText /Contents ({p['free text']}) "
        f"/AP << /N 8 0 R >> >> << {note} /Subtype /Link "
        f"/A << /S /URI /URI (tel:{p['link']}) >> >>]"
    )
    name = f"({p['attachment name']}.txt)"
    catalog = (
        "/Metadata 10 0 R /AcroForm << /Fields [11 0 R] >> "
        "/Outlines << /First 12 0 R /Last 12 0 R >> "
        f"/Names << /EmbeddedFiles << /Names [{name} << /F {name} /EF << /F 9 0 R >> >>] >> >>"
    )
    drawn = "/XObject << /X 7 0 R /I 13 0 R >>"
    return pdf(content, annotations, catalog, objects, f"/Title ({p['info']})", resources=drawn)


def text_page(data):
    return pypdfium2.PdfDocument(data)[0].get_textpage()


def test_no_place_in_a_pdf_keeps_its_value_and_release_brings_each_back(desk, plants):
    original = everywhere(plants)
    assert plants.found_in(original) == plants.keys()
    masked = desk.mask("a.pdf", original)
    assert plants.found_in(masked) == set()
    assert "call [전화번호-1] today" in text_page(masked).get_text_range()
    dropped = {"picture", "earlier revision", "content comment", "alternate text"}
    assert plants.keys() - plants.found_in(desk.release("a.pdf", masked)) == dropped


def test_raw_values_in_a_pdf_do_not_reach_a_viewer_without_the_right(desk, plants):
    original = everywhere(plants)
    assert plants.found_in(desk.release("a.pdf", original, "joon")) == set()
    assert desk.release("a.pdf", original) == original


def test_the_text_after_a_value_does_not_move(desk):
    original = pdf("BT /F 10 Tf 1 Tc 2 Tw 90 Tz 20 300 Td (call 010 2345 6789 today) Tj ET")
    before, after = (text_page(data) for data in (original, desk.mask("a.pdf", original)))
    last = [page.get_charbox(page.count_chars() - 1) for page in (before, after)]
    assert last[1] == pytest.approx(last[0], abs=0.05)


def test_a_value_that_could_not_be_taken_out_refuses_the_file(desk, monkeypatch):
    monkeypatch.setattr(pages, "_replace", lambda *args, **options: None)
    with pytest.raises(FileRefused, match="value on page 1 that could not be taken out"):
        desk.mask("a.pdf", pdf(line("010-2345-6789")))


def test_a_form_that_no_page_draws_is_read_too(desk):
    left_over = [stream(line("010-2345-6789"), FORM)]
    with pytest.raises(FileRefused, match="could not be taken out"):
        desk.mask("a.pdf", pdf(line("a"), objects=left_over, resources="/XObject << /X 7 0 R >>"))


def test_a_deleted_page_that_is_still_stored_is_emptied(desk, plants):
    deleted = ["<< /Type /Page /Contents 8 0 R >>", stream(line(plants["deleted page"]))]
    original = pdf(line("a"), catalog="/OpenAction [7 0 R /Fit]", objects=deleted)
    assert plants.found_in(original)
    assert not plants.found_in(desk.mask("a.pdf", original))


def test_a_pdf_as_text_is_its_pages(desk):
    assert desk.text("a.pdf", pdf(line("call 010-2345-6789"))).strip() == "call [전화번호-1]"


def locked():
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(line("a"))))
    writer.encrypt("password")
    data = io.BytesIO()
    writer.write(data)
    return data.getvalue()


def unmapped():
    descendant = (
        "<< /Subtype /CIDFontType2 /BaseFont /X /CIDSystemInfo << /Ordering (Identity) >> >>"
    )
    font = (
        f"<< /Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts [{descendant}] >>"
    )
    return pdf("BT /F 10 Tf 20 300 Td <00410042004300440045> Tj ET", font=font)


def scanned():
    return pdf("BI /W 1 /H 1 /CS /G /BPC 8 ID a EI")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (locked, "is encrypted"),
        (unmapped, "page 1 in a font that does not say"),
        (scanned, "is a scan"),
        (lambda: pdf(line("a"))[:80], "is damaged"),
    ],
)
def test_a_pdf_that_cannot_be_read_is_refused(desk, make, reason):
    with pytest.raises(FileRefused, match=reason):
        desk.mask("a.pdf", make())


@pytest.mark.parametrize(
    ("lines", "read"),
    [
        (["call 010-4821-", "7006 now"], "call [전화번호-1] now"),
        (["mail noeul@exa", "mple.com now"], "mail [이메일-1] now"),
        (["kim@example.com", "Regards"], "[이메일-1]\nRegards"),
        (["010-4821-7006", "010-4821-7007"], "[전화번호-1]\n[전화번호-2]"),
    ],
)
def test_a_value_is_one_value_wherever_its_line_ends(desk, lines, read):
    original = pdf(line(lines[0]) + line(lines[1], 288))
    assert desk.text("a.pdf", original).strip() == read
    page = pypdf.PdfReader(io.BytesIO(desk.mask("a.pdf", original))).pages[0]
    assert "".join(page.extract_text().split()) == "".join(read.split())
