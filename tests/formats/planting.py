"""Plants a different value in each hiding place, and looks for them in every byte of a file."""

import email
import email.policy
import io
import re
import zipfile
from urllib.parse import unquote

import pypdf


class Plants(dict):
    """Gives each place, by name, a phone number of its own."""

    def __missing__(self, place):
        self[place] = f"010-{4100 + len(self)}-{7300 + len(self)}"
        return self[place]

    def found_in(self, data):
        """Return the places whose number is anywhere in `data`, however it is split or spelled."""
        text = "\n".join(readings(data))
        return {
            place
            for place, phone in self.items()
            if re.search(rf"{phone[4:8]}[\W_]?{phone[9:]}", text)
        }


def readings(data):
    """Yield the text of a file and of everything packed in it, with and without its tags."""
    if data.startswith(b"PK"):
        for name, inner in parts(data).items():
            yield name
            yield from readings(inner)
        return
    if data.startswith(b"%PDF"):
        reader = pypdf.PdfReader(io.BytesIO(data))
        yield from (page.extract_text() for page in reader.pages)
        for number in range(1, reader.trailer["/Size"]):
            item = reader.get_object(number)
            yield repr(item)
            if hasattr(item, "get_data"):
                yield from readings(item.get_data())
    if b"MIME-Version" in data:
        for part in email.message_from_bytes(data, policy=email.policy.default).walk():
            yield from map(str, part.values())
            yield from readings(part.get_payload(decode=True) or b"")
    for text in (data.decode("utf-8", "replace"), data.replace(b"\0", b"").decode("latin-1")):
        yield unquote(text)
        yield re.sub(r"<[^>]*>", "", text)


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data, zipfile.ZIP_STORED if name == "mimetype" else None)
    return packed.getvalue()


def amended(data, *changes, add=None):
    """Return a package with (part, old, new) replacements made and parts added."""
    members = parts(data)
    for name, old, new in changes:
        text = members[name].decode()
        assert old in text, (name, old)
        members[name] = text.replace(old, new, 1).encode()
    return zipped(members | (add or {}))


def saved(document):
    data = io.BytesIO()
    document.save(data)
    return data.getvalue()


def picture(note, kind="PNG"):
    """Return a real picture with `note` in its bytes."""
    from PIL import Image

    data = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(data, kind)
    return data.getvalue() + note.encode()
