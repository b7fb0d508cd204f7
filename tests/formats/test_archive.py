import io
import struct
import zipfile
import zlib

import pytest

from garim import FileRefused
from tests.formats.documents import workbook
from tests.formats.planting import parts, zipped


def test_members_their_names_and_nested_archives_are_rewritten(desk, plants):
    inner = zipped({"b.xlsx": workbook([[plants["nested"]]])})
    name = f"{plants['folder']}/고객_{plants['name']}.TXT"
    packed = io.BytesIO(zipped({name: plants["member"], "in.zip": inner}))
    with zipfile.ZipFile(packed, "a") as archive:
        archive.comment = plants["comment"].encode()
    masked = desk.mask("a.zip", packed.getvalue())
    assert plants.found_in(masked) == set()
    assert plants["comment"].encode() not in masked
    assert parts(desk.release("a.zip", masked))[name].decode() == plants["member"]


def test_a_clean_archive_keeps_its_bytes_unless_it_has_room_for_more(desk):
    clean = zipped({"a.txt": "nothing here"})
    assert desk.mask("a.zip", clean) == clean
    assert b"2345" not in desk.mask("a.zip", clean + b"010-2345-6789")


def test_names_written_by_korean_windows_are_read(desk):
    name = "연락처 010-2345-6789.txt".encode("cp949")
    packed = zipped({"x" * len(name): "a"}).replace(b"x" * len(name), name)
    assert parts(desk.mask("a.zip", packed)).keys() == {"연락처 [전화번호-1].txt"}


def test_a_name_given_again_in_unicode_is_read(desk):
    name, packed = "연락처 010-2345-6789.txt", io.BytesIO()
    stored = name.encode("cp949")
    member = zipfile.ZipInfo("x" * len(stored))
    member.extra = struct.pack("<HHBI", 0x7075, 5 + len(name.encode()), 1, zlib.crc32(stored))
    member.extra += name.encode()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(member, "a")
    masked = desk.mask("a.zip", packed.getvalue().replace(b"x" * len(stored), stored))
    assert parts(masked).keys() == {"연락처 [전화번호-1].txt"}
    assert b"2345" not in masked


def test_no_name_leads_out_of_the_archive_and_none_is_lost(desk):
    members = {f"{desk.token('../../up')}.txt": "1", "../b.txt": "2", "b.txt": "3"}
    released = parts(desk.release("a.zip", zipped(members)))
    assert released == {"_.._up.txt": b"1", "b.txt": b"2", "b(2).txt": b"3"}


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"a.txt": "a"})


def encrypted():
    data = bytearray(zipped({"a.txt": "a"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("limits", "make", "reason"),
    [
        ("{max_depth: 2}", lambda: nested(2), "nested more than 2 deep.*files.max_depth"),
        ("{max_members: 2}", lambda: zipped(dict.fromkeys("abc", "")), "over 2 members"),
        ("{max_unpacked_mb: 1}", lambda: zipped({"a": "a" * 2**21}), "unpacks to over 1 MB"),
        ("{max_part_mb: 1}", lambda: zipped({"a.csv": "a" * 2**21}), "over 1 MB that must be read"),
        ("{max_file_mb: 1}", lambda: b"PK\x03\x04" + bytes(2**21), "is over 1 MB"),
        ("{max_depth: 3}", encrypted, "a.zip/a.txt is encrypted"),
        ("{max_depth: 3}", lambda: nested(0)[:-30], "a.zip is damaged"),
        ("{max_depth: 3}", lambda: zipped({"run.exe": "MZ"}), "a.zip/run.exe is not in a format"),
    ],
)
def test_an_archive_past_a_limit_or_unreadable_is_refused(desk, limits, make, reason):
    desk.set_policy(f"files: {limits}")
    with pytest.raises(FileRefused, match=reason):
        desk.mask("a.zip", make())
