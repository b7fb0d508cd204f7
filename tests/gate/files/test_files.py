import io
import os
import stat

import pytest

from garim import FileRefused, StoreError
from garim.formats import text as streaming
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit
from garim.gate.files import Stream, file_text, rewrite_file
from garim.store.audit import Audit
from tests.formats.documents import workbook
from tests.formats.planting import picture

PHONE, TOKEN = "010-2345-6789", "[전화번호-1]"


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "work" / "in"
    (path / f"고객_{PHONE}").mkdir(parents=True)
    (path / f"고객_{PHONE}" / f"{PHONE}.txt").write_text(PHONE)
    (path / "a.CSV").write_text(f"a,{PHONE}")
    return path


@pytest.fixture
def audited(monkeypatch):
    events, append = [], Audit.append
    monkeypatch.setattr(Audit, "append", lambda self, it: (events.append(it), append(self, it)))
    return events


def tree(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in files}


def test_a_folder_is_masked_with_its_names_and_released_by_right(session, folder, audited):
    out = folder.parent
    session.mask_file(folder, out / "masked")
    masked = {"a.CSV": f"a,{TOKEN}", f"고객_{TOKEN}/{TOKEN}.txt": TOKEN}
    assert tree(out / "masked") == masked
    assert [(event.path, event.action, dict(event.counts)) for event in audited] == [
        ("file", "masked", {"phone": 4})
    ]
    session.release_file(out / "masked", out / "mina")
    assert tree(out / "mina") == tree(folder)
    outcome = session.release_file(out / "masked", out / "joon", viewer="joon")
    assert tree(out / "joon") == masked
    assert outcome.notes == ["4 token(s) stayed: the reader may not see that kind"]


def test_a_file_goes_into_a_folder_under_its_masked_name_for_its_owner_alone(session, folder):
    outcome = session.mask_file(folder / f"고객_{PHONE}" / f"{PHONE}.txt", f"{folder.parent}/out/")
    assert outcome.paths == [folder.parent / "out" / f"{TOKEN}.txt"]
    assert stat.S_IMODE(outcome.paths[0].stat().st_mode) == 0o600


def test_a_restored_name_never_leaves_its_folder(desk, tmp_path):
    source = tmp_path / "in"
    (source / desk.token("..")).mkdir(parents=True)
    (source / desk.token("..") / f"{desk.token('../../x')}.txt").write_text("a")
    desk.session.release_file(source, tmp_path / "out")
    assert tree(tmp_path / "out") == {"_/_.._x.txt": "a"}


def test_a_name_left_in_cp949_is_read(session, tmp_path):
    source = tmp_path / os.fsdecode("김철수 고객님.txt".encode("cp949"))
    source.write_text("a")
    assert session.mask_file(source, f"{tmp_path}/out/").paths[0].name == "[이름-1] 고객님.txt"


def test_a_copy_inside_the_folder_is_not_read_again(session, folder):
    for _ in range(2):
        assert len(session.mask_file(folder, folder / "masked").paths) == 2
    with pytest.raises(FileRefused, match="another folder"):
        session.mask_file(folder, folder)


def test_one_unreadable_file_stops_a_folder_unless_it_is_to_be_left_out(session, folder):
    (folder / f"{PHONE}.doc").write_bytes(b"\1\2")
    (folder / "link.txt").symlink_to(folder / "a.CSV")
    with pytest.raises(FileRefused, match=r"(?s)2 files.*\*\*\*\.doc is not.*link.txt is a symb"):
        session.mask_file(folder, folder.parent / "out")
    assert list(folder.parent.iterdir()) == [folder]
    outcome = session.files.mask(folder, folder.parent / "out", skip_unreadable=True)
    assert (len(outcome.paths), len(outcome.skipped)) == (2, 2)


@pytest.mark.parametrize("method", ["mask", "release"])
def test_nothing_appears_if_the_audit_cannot_be_written(session, folder, monkeypatch, method):
    def fail(self, event):
        raise StoreError("the audit cannot be written")

    monkeypatch.setattr(Audit, "append", fail)
    before, stream = tree(folder.parent), io.BytesIO()
    for target in (folder / "a.CSV", folder.parent / "out.csv", stream):
        with pytest.raises(StoreError):
            getattr(session.files, method)(folder / "a.CSV", target)
    assert (tree(folder.parent), stream.getvalue()) == (before, b"")
    assert list(folder.parent.iterdir()) == [folder]


def test_a_file_can_be_masked_in_place_and_a_failure_leaves_it_as_it_was(session, folder):
    session.mask_file(folder / "a.CSV", folder / "a.CSV")
    assert tree(folder)["a.CSV"] == f"a,{TOKEN}"
    (folder / "b.json").write_text("{oops")
    with pytest.raises(FileRefused):
        session.mask_file(folder / "b.json", folder / "b.json")
    assert tree(folder)["b.json"] == "{oops"


def test_a_pipe_is_written_to_and_not_replaced(session, folder):
    os.mkfifo(folder / "pipe")
    reader = os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    session.mask_file(folder / "a.CSV", folder / "pipe")
    assert os.read(reader, 100).decode() == f"a,{TOKEN}"
    os.close(reader)


def test_a_missing_file_is_refused_by_name(session, tmp_path):
    with pytest.raises(FileRefused, match=r"^missing\.txt does not exist"):
        session.mask_file(tmp_path / "missing.txt", tmp_path / "out.txt")


def test_a_picture_alone_passes_only_where_pictures_are_kept(desk):
    with pytest.raises(FileRefused, match="is a picture"):
        desk.mask("a.png", picture("a"))
    assert desk.release("a.png", picture("a")) == picture("a")


def test_progress_ends_at_the_total(session, folder):
    seen = []
    session.files.mask(folder, folder.parent / "out", progress=lambda *it: seen.append(it))
    assert seen == sorted(seen)
    assert seen[-1] == (28, 28)


def test_a_scan_says_where_values_are_and_issues_no_token(session, folder):
    findings = session.files.scan(folder).findings
    assert {finding.value for finding in findings} == {PHONE}
    assert findings[0].place == "a.CSV:row 1, column 2"
    assert findings[-1].place.endswith(".txt:1:1")
    assert session.mask("010-9876-5432").text == TOKEN


def test_a_file_held_as_bytes_goes_through_the_callers_own_passage(session):
    entrance = Entrance(session.caller, "model_request")
    masked = rewrite_file(entrance, f"../{PHONE}.xlsx", workbook([[PHONE]]))
    assert masked.name == f"{TOKEN}.xlsx"
    assert file_text(session.caller, masked.name, masked.data).endswith(f"\n{TOKEN}\n")
    assert file_text(Exit(session.caller, "tool_call"), *masked[:2]).endswith(f"\n{PHONE}\n")
    assert entrance.masked == {"phone": 2}


def test_a_file_cannot_name_a_token_that_was_issued(session):
    session.mask(PHONE)
    assert session.files.text(Stream(io.BytesIO(TOKEN.encode()))).text == "[원문-1]"


def test_a_text_past_its_limit_is_refused_before_the_rest_is_masked(desk, monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_CHARS", 50)
    monkeypatch.setattr(streaming, "_BLOCK_BYTES", 50)
    entrance = Entrance(desk.session.caller, "file")
    lines = "".join(f"010-4821-{number:04}\n" for number in range(1000))
    with pytest.raises(FileRefused, match="over 100 characters"):
        file_text(entrance, "a.txt", lines.encode(), limit=100)
    assert entrance.masked["phone"] < 20
