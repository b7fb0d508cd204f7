import pytest

from garim.gate.caller import Caller
from garim.gate.playbooks import Playbooks


@pytest.fixture
def run(gate):
    gate.tool(lambda to: "sent", name="send")
    return Playbooks(Caller(gate, "mina", None)).run("greet")


def test_another_user_finds_neither_the_playbook_nor_its_run(console, run):
    sora, address = console.client("sora"), f"/playbooks/runs/{run.id}"
    assert sora.get(address).status_code == 404
    assert sora.get(f"/playbooks?before={run.id}").status_code == 404
    assert sora.submit(f"{address}/download", {"step": "file"}).status_code == 404
    assert sora.submit("/notifications/read", {"run": run.id}).status_code == 404
    assert sora.submit("/playbooks/start", {"playbook": "greet"}).status_code == 400
    assert "인사" not in sora.get("/playbooks").text + sora.get("/notifications").text


def test_an_administrator_sees_how_a_run_went_and_no_result(console, gate, run):
    root, address = console.client("root"), f"/playbooks/runs/{run.id}"
    assert run.id in root.get("/playbooks").text
    page = root.get(address).text
    assert "승인 대기" in page
    assert "[이름-1]" not in page
    assert root.submit(f"{address}/download", {"step": "file"}).status_code == 403
    assert root.submit("/playbooks/start", {"playbook": "greet"}).status_code == 403
    root.submit("/notifications/read", {"run": run.id})
    assert Playbooks(Caller(gate, "mina", None)).unread() == 1


def test_the_owner_is_notified_until_they_have_read_it(console, run):
    mina = console.client("mina")
    assert "읽지 않음" in mina.get("/notifications").text
    mina.submit("/notifications/read")
    page = mina.get("/notifications").text
    assert run.id in page
    assert "읽지 않음" not in page
