import base64
import email
import email.policy
from email.header import Header
from email.message import EmailMessage

import pytest

from garim import FileRefused
from tests.formats.documents import workbook
from tests.formats.planting import picture, zipped


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


def letter(p):
    mail = EmailMessage()
    mail["From"] = "봄이 <bom@example.com>"
    mail["To"] = 'kim@example.com, "Oak, Tree" <oak@example.com>'
    mail["Subject"] = f"연락처 {p['subject']}"
    mail["X-Note"] = p["unlisted header"]
    mail.set_content(f"본문 {p['plain']}", cte="base64")
    mail.add_alternative(
        f"<p>{p['html'][:5]}<b>{p['html'][5:]}</b>", "html", cte="quoted-printable"
    )
    sheet = workbook([[p["attachment"]]])
    mail.add_attachment(sheet, "application", "octet-stream", filename=f"명단 {p['name']}.xlsx")
    mail.add_attachment(zipped({"a.txt": p["zipped"]}), "application", "zip", filename="a.zip")
    mail.add_attachment(picture(p["picture"]), "image", "png")
    forwarded = EmailMessage()
    forwarded["Subject"] = p["forwarded subject"]
    forwarded.set_content(p["forwarded body"])
    mail.add_attachment(forwarded)
    mail.preamble = p["preamble"]
    return mail.as_bytes(policy=email.policy.SMTP)


def test_no_part_of_a_mail_keeps_its_value_and_release_brings_each_back(desk, plants):
    original = letter(plants)
    assert plants.found_in(original) == plants.keys()
    masked = desk.mask("a.eml", original)
    assert plants.found_in(masked) == set()
    assert b"example.com" not in masked
    assert not any(part.defects for part in parsed(masked).walk())
    assert parsed(masked)["From"].groups[0].display_name == "[이름-1] <[이메일-1]>"

    released = desk.release("a.eml", masked)
    assert plants.keys() - plants.found_in(released) == {"picture"}
    for header in ("From", "To", "Subject"):
        assert parsed(released)[header] == parsed(original)[header]
    assert next(parsed(released).iter_attachments()).get_filename() == f"명단 {plants['name']}.xlsx"


def test_a_mail_with_nothing_to_change_keeps_its_bytes(desk, plants):
    original = letter(plants)
    assert desk.release("a.eml", original) == original


def test_an_old_korean_mail_is_read_in_its_own_encoding(desk):
    subject = Header("전화 010-2345-6789", "euc-kr").encode().replace("euc-kr", "ks_c_5601-1987")
    head = f"Subject: {subject}\nContent-Type: text/plain; charset=ks_c_5601-1987\n\n"
    masked = parsed(desk.mask("a.eml", (head + "똠 010-2345-6789").encode("cp949")))
    assert masked["Subject"] == "전화 [전화번호-1]"
    assert masked.get_content() == "똠 [전화번호-1]"


def test_a_restored_value_cannot_add_a_header_or_a_recipient(desk):
    token = desk.token("a\r\nBcc: b@example.com, c@example.com")
    released = parsed(desk.release("a.eml", f"Subject: {token}\nTo: {token}\n\nhi".encode()))
    assert released.keys() == ["Subject", "To"]
    assert released["To"].addresses == ()


def test_a_mail_as_text_has_its_headers_body_and_attachments(desk, plants):
    text = desk.text("a.eml", letter(plants))
    assert text.startswith("From: [이름-1] <[이메일-1]>\nTo: [이메일-2], [이름-2] <[이메일-3]>\n")
    assert "본문 [전화번호-" in text
    assert "## Sheet1\n[전화번호-" in text


@pytest.mark.parametrize(
    ("media_type", "name", "reason"),
    [
        ("pkcs7-mime", "smime.p7m", "is encrypted"),
        ("msword", "a.doc", "a.eml/a.doc is not in a format"),
    ],
)
def test_a_part_that_cannot_be_read_refuses_the_mail(desk, media_type, name, reason):
    mail = EmailMessage()
    mail.add_attachment(b"\1\2\3", "application", media_type, filename=name)
    with pytest.raises(FileRefused, match=reason):
        desk.mask("a.eml", mail.as_bytes())


@pytest.mark.parametrize(
    "head",
    [
        "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64",
        "Content-Transfer-Encoding: Base64 ",
    ],
)
def test_base64_is_decoded_however_it_is_announced(desk, head):
    body = base64.b64encode(b"Subject: a\n\n010-2345-6789").decode()
    masked = desk.mask("a.eml", f"{head}\n\n{body}\n")
    assert "[전화번호-1]".encode() in base64.b64decode(masked.partition("\n\n")[2])


@pytest.mark.parametrize(
    "head", ["Content-Type: multipart/mixed; boundary=b", "oops\nContent-Transfer-Encoding: base64"]
)
def test_a_mail_whose_parts_cannot_be_told_apart_is_refused(desk, head):
    with pytest.raises(FileRefused, match="is damaged"):
        desk.mask("a.eml", f"Subject: a\n{head}\n\nMDEwLTIzNDUtNjc4OQ==")


@pytest.mark.parametrize(
    ("header", "first"),
    [
        ("봄이 [영업팀] <a@example.com>, b@example.com", "봄이 [영업팀]"),
        ("a@example.com; b@example.com;", ""),
        ("a@example.com <a@example.com>, b@example.com", "a@example.com"),
        ("Sales: a@example.com, b@example.com;", ""),
        ('"봄이" <a@example.com> "여름이" <b@example.com>', "봄이"),
        ("a@example.com (Oak, Tree), <b@example.com>", "Oak, Tree"),
    ],
)
def test_no_recipient_is_lost_from_a_loosely_written_header(desk, header, first):
    masked = desk.mask("a.eml", f"To: {header}\n\nhello\n".encode())
    assert "example.com" not in str(parsed(masked)["To"])
    people = parsed(desk.release("a.eml", masked))["To"].addresses
    assert [it.addr_spec for it in people] == ["a@example.com", "b@example.com"]
    assert people[0].display_name == first
