import io
import struct
import zlib

import olefile
import pytest

from garim import FileRefused
from tests.formats.planting import picture

END, FREE, SECTOR = 0xFFFFFFFE, 0xFFFFFFFF, 512


def compound(streams):
    """Return a compound file. Each stream is padded, so that none needs the small-stream table."""
    entries = [{"name": "Root Entry", "type": 5}]
    table, body = [0xFFFFFFFD], b""

    def store(data):
        nonlocal body
        start, count = len(table), -(-len(data) // SECTOR)
        table.extend([*range(start + 1, start + count), END])
        body += data.ljust(count * SECTOR, b"\0")
        return start

    def child(parent, name, **fields):
        for entry in entries:
            if entry["name"] == name:
                return entry
        entries.append({"name": name, "right": parent.get("child", FREE), **fields})
        parent["child"] = len(entries) - 1
        return entries[-1]

    for path, data in streams.items():
        *folder, name = path.split("/")
        parent = child(entries[0], folder[0], type=1) if folder else entries[0]
        data = data.ljust(4096, b"\0")
        child(parent, name, type=2, start=store(data), size=len(data))
    directory = b"".join(
        it["name"].encode("utf-16-le").ljust(64, b"\0")
        + struct.pack("<HBB", 2 * len(it["name"]) + 2, it["type"], 1)
        + struct.pack("<3I36x", FREE, it.get("right", FREE), it.get("child", FREE))
        + struct.pack("<IQ", it.get("start", END), it.get("size", 0))
        for it in entries
    )
    head = olefile.MAGIC + struct.pack(
        "<16x5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, 1, store(directory), 0, 4096, END, 0, END, 0, 0
    )
    allocation = struct.pack(f"<{len(table)}I", *table)
    return head.ljust(SECTOR, b"\xff") + allocation.ljust(SECTOR, b"\xff") + body


def wide(text):
    return text.encode("utf-16-le")


def record(tag, body, level=0):
    return struct.pack("<I", tag | level << 10 | len(body) << 20) + body


def deflated(data):
    return zlib.compress(data, 9, -zlib.MAX_WBITS)


def summary(number, text):
    value = struct.pack("<II", 0x1F, len(text) + 1) + wide(text + "\0")
    return bytes(44) + struct.pack("<5I", 48, 16 + len(value), 1, number, 16) + value


def hwp(text="안내문입니다", flags=1, records=b"", **streams):
    return compound(
        {
            "FileHeader": b"HWP Document File".ljust(36, b"\0") + struct.pack("<I", flags),
            "BodyText/Section0": deflated(record(67, wide(text + "\r"), 1) + records),
            **streams,
        }
    )


def table(*rows):
    cells = (
        record(72, struct.pack("<8xHH", column, row), 2) + record(67, wide(text), 3)
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    )
    return record(77, b"", 2) + b"".join(cells)


def test_a_clean_hwp_passes_unchanged(desk):
    assert desk.mask("a.hwp", hwp()) == hwp()


@pytest.mark.parametrize(
    "data",
    [
        hwp("전화 010-2345-6789"),
        hwp("010-2345\x03klmnop\x03-6789"),
        hwp(records=table(["부서", "성명"], ["영업", "봄이"])),
        hwp(records=record(71, b"klh%\0\0\0\0\0\x15\0" + wide("mailto:ab@example.com"))),
        hwp(PrvText=wide("010-2345-6789")),
    ],
    ids=["text", "split by a control", "headed table", "link", "preview"],
)
def test_an_hwp_with_a_value_is_refused_with_the_advice_to_save_as_hwpx(desk, data):
    with pytest.raises(FileRefused, match="save it as HWPX"):
        desk.mask("a.hwp", data)
    with pytest.raises(FileRefused, match="save it as HWPX"):
        desk.release("a.hwp", data, "joon")
    assert desk.release("a.hwp", data) == data


def test_pictures_and_properties_are_overwritten_in_an_hwp_that_passes(desk, plants):
    streams = {
        "PrvImage": picture(plants["preview"]),
        "BinData/BIN0001.png": deflated(picture(plants["picture"])),
        "\x05HwpSummaryInformation": summary(2, plants["title"]),
    }
    masked = desk.mask("a.hwp", hwp(**streams))
    stored = olefile.OleFileIO(io.BytesIO(masked)).openstream("BinData/BIN0001.png").read()
    assert plants.found_in(masked + zlib.decompress(stored, -zlib.MAX_WBITS)) == set()
    assert desk.outcome.pictures_blanked == 2


def test_release_says_that_the_tokens_in_an_hwp_stayed(desk):
    data = hwp(desk.session.mask("010-2345-6789").text)
    assert desk.release("a.hwp", data) == data
    assert "1 token(s) stayed: the file's format cannot take their values" in desk.outcome.notes[0]


def test_an_hwp_as_text_is_masked(desk):
    data = hwp("전화 010-2345-6789", records=table(["부서", "성명"], ["영업", "봄이"]))
    assert desk.text("a.hwp", data) == "전화 [전화번호-1]\n부서\t성명\n영업\t[이름-1]\n"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (hwp(flags=5), "배포용"),
        (hwp(flags=3), "is encrypted"),
        (hwp(records=struct.pack("<I", 67 | 99 << 20)), "is damaged"),
        (hwp(**{"BinData/BIN0001.OLE": deflated(b"\1\2")}), "BIN0001.OLE is not in a format"),
        (compound({"EncryptedPackage": b"a"}), "is encrypted"),
        (compound({"WordDocument": b"a"}), "old Office file"),
    ],
    ids=["distribution", "password", "cut short", "object", "encrypted Office file", "old Word"],
)
def test_a_compound_file_that_cannot_be_read_is_refused(desk, data, reason):
    with pytest.raises(FileRefused, match=reason):
        desk.mask("a.hwp", data)


def xls(text, days=None):
    def biff(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def start(part):
        return biff(0x809, struct.pack("<HH12x", 0x600, part))

    def book(offset):
        dated = biff(0xE0, struct.pack("<HH16x", 0, 14))
        return start(5) + dated + biff(0x85, struct.pack("<IH", offset, 0) + b"\1\0a") + biff(0x0A)

    label = biff(0x204, struct.pack("<4HB", 0, 0, 0, len(text), 1) + wide(text))
    if days:
        label += biff(0x203, struct.pack("<3Hd", 0, 1, 0, days))
    return compound({"Workbook": book(len(book(0))) + start(0x10) + label + biff(0x0A)})


def test_an_old_workbook_passes_only_if_it_is_clean(desk):
    assert desk.mask("a.xls", xls("매출")) == xls("매출")
    with pytest.raises(FileRefused, match="save it as XLSX"):
        desk.mask("a.xls", xls("010-2345-6789"))
    assert desk.text("a.xls", xls("010-2345-6789")) == "## a\n[전화번호-1]\n"


@pytest.mark.parametrize(
    ("days", "date"), [(45366, "2024-03-15"), (45366.6, "2024-03-15 14:24:00")]
)
def test_an_old_workbook_as_text_shows_dates_with_their_times(desk, days, date):
    assert desk.text("a.xls", xls("거래", days)) == f"## a\n거래\t{date}\n"
