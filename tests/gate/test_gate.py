import pytest

import garim
from garim.store import audit_search


def test_with_no_policy_file_the_only_user_may_reveal_everything(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with garim.Gate.open() as gate:
        session = gate.session()
        assert session.release(session.mask("900101-1234568")) == "900101-1234568"
        with pytest.raises(garim.AccessDenied):
            gate.session("mina")
    assert [path.name for path in tmp_path.iterdir()] == ["user-data"]


def test_a_named_policy_that_is_missing_is_an_error(tmp_path):
    with pytest.raises(garim.PolicyError, match="garim init"):
        garim.Gate.open(tmp_path / "garim.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
def test_a_policy_opens_as_windows_saves_it(tmp_path, encoding):
    file = tmp_path / "garim.yaml"
    file.write_bytes("users:\r\n  mina: {name: 미나}\r\n".encode(encoding))
    with garim.Gate.open(file) as gate:
        assert gate.session("mina").caller.identity.name == "미나"


def test_a_reload_reaches_open_sessions_and_is_audited(gate, session):
    session.mask("010-2345-6789")
    gate.file.write_text(gate.file.read_text().replace("[manager]", "[staff]"))
    assert gate.reload()
    assert session.release("[전화번호-1]") == "[전화번호-1]"
    [row] = audit_search.rows(gate.store.database, audit_search.Filter(path="policy"))
    assert row.event.detail["users"] == {"mina": {"roles": ["staff"]}}


def test_a_broken_file_leaves_the_last_good_policy_in_force(gate, session):
    good = gate.file.read_text()
    gate.file.write_text(good + "languag: en\n")
    assert not gate.reload()
    assert "did you mean language?" in gate.policy_problem
    assert session.mask("010-2345-6789").text == "[전화번호-1]"
    gate.file.write_text(good)
    gate.reload()
    assert gate.policy_problem is None
