import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

import garim
from garim.cli.app import app
from garim.gate import upkeep
from garim.gate.caller import Caller
from garim.gate.tools import Approvals, Piece
from garim.store import approvals as stored
from garim.store.audit_search import Filter, rows
from tests.gate.tools.conftest import EMAIL, PHONE
from tests.servers import new_database

MAIL = {"to": "[이메일-1]", "body": "call [전화번호-1] today"}
SENT = (EMAIL, f"call {PHONE} today")


class Desk:
    """A gate with a mail tool, and one of mina's calls held."""

    def __init__(self, gate, error=None):
        self.gate, self.sent = gate, []

        @gate.tool
        def mail(to: str, body: str):
            self.sent.append((to, body))
            if error:
                raise error
            return f"delivered to {to}"

        session = gate.session("mina", "c1")
        session.mask(f"{EMAIL} {PHONE}")
        self.tools, self.approvals = session.tools, session.tools.approvals

    def hold(self, arguments=MAIL, **options):
        with pytest.raises(garim.ApprovalRequired) as held:
            self.tools.call("mail", arguments, **options)
        return held.value.id

    def of(self, user):
        return self.gate.session(user).tools.approvals

    def edit_policy(self, old, new):
        self.gate.file.write_text(self.gate.file.read_text().replace(old, new))
        assert self.gate.reload()


@pytest.fixture
def desk(gate):
    return Desk(gate)


@pytest.fixture(params=["sqlite", "postgresql"])
def store_line(request):
    if request.param == "sqlite":
        return ""
    return f"store: {new_database(request.getfixturevalue('postgresql_url'))}\n"


def test_the_approver_sees_what_is_sent_and_it_is_sent_once(desk):
    id = desk.hold()
    assert desk.hold() == id
    preview = desk.approvals.show(id)
    assert preview.destination == f"mail; to: {EMAIL}"
    assert preview.fields[1] == (
        "body",
        [Piece("call "), Piece(PHONE, "restored"), Piece(" today")],
    )
    desk.approvals.approve(id)
    assert desk.sent == []
    assert desk.tools.call("mail", dict(reversed(MAIL.items()))).text == "delivered to [이메일-1]"
    assert desk.sent == [tuple(preview.arguments.values())] == [SENT]
    assert desk.approvals.show(desk.hold()).repeats == id
    assert desk.tools.resume(id).text == "delivered to [이메일-1]"
    assert len(desk.sent) == 1


def test_a_held_call_may_both_restore_and_mask(desk):
    preview = desk.approvals.show(desk.hold({"to": "[이메일-1]", "body": "900314-2734212"}))
    assert preview.arguments == {"to": EMAIL, "body": preview.unrestored[0]}


def test_an_approval_covers_no_other_arguments_user_or_conversation(desk):
    id = desk.hold({"to": "a", "body": "b"})
    desk.approvals.approve(id)
    assert desk.hold({"to": "a", "body": "b "}) != id
    for session in (desk.gate.session("mina", "c2"), desk.gate.session("sora", "c1")):
        with pytest.raises(garim.ApprovalRequired):
            session.tools.call("mail", {"to": "a", "body": "b"})
        with pytest.raises(garim.ApprovalError):
            session.tools.resume(id)
    assert desk.sent == []


def test_a_keyed_call_is_answered_from_its_stored_result(desk):
    desk.approvals.approve(desk.hold(key="run:1"))
    assert desk.tools.call("mail", MAIL, key="run:1") == desk.tools.call("mail", MAIL, key="run:1")
    assert desk.sent == [SENT]
    desk.hold(key="run:2")


def test_a_call_repeated_after_resume_is_a_new_request(desk):
    desk.tools.resume(desk.approvals.approve(first := desk.hold()).id)
    assert desk.hold() != first


def test_an_approval_is_encrypted_and_survives_a_restart_and_a_rotation(open_gate, tmp_path):
    before = Desk(open_gate())
    id = before.hold()
    before.approvals.approve(id, f"checked with {PHONE}")
    before.gate.store.rotate()
    on_disk = b"".join(file.read_bytes() for file in (tmp_path / ".garim").glob("store*"))
    assert not any(text.encode() in on_disk for text in (PHONE, EMAIL, "today"))
    before.gate.close()
    after = Desk(open_gate())
    after.tools.call("mail", MAIL)
    assert after.sent == [SENT]


def test_racing_approvers_and_senders_send_once(open_gate, store_line):
    desks = [Desk(open_gate(store_line)) for _ in range(2)] * 4

    def outcome(act):
        def attempt(desk):
            try:
                return act(desk)
            except garim.ApprovalError:
                return None

        with ThreadPoolExecutor(len(desks)) as pool:
            return [result for result in pool.map(attempt, desks) if result]

    [id] = set(outcome(Desk.hold))
    assert len(outcome(lambda desk: desk.approvals.approve(id))) == 1
    assert outcome(lambda desk: desk.tools.resume(id))
    assert desks[0].sent + desks[1].sent == [SENT]
    assert stored.forget_erased(desks[0].gate.store) + stored.purge(desks[0].gate.store) == 0
    assert stored.erase_owner(desks[0].gate.store, "mina") == 1


@pytest.mark.parametrize("error", [TimeoutError(PHONE), KeyboardInterrupt()])
def test_a_send_with_an_unknown_outcome_is_reported_and_never_repeated(gate, error):
    desk = Desk(gate, error)
    desk.approvals.approve(id := desk.hold())
    with pytest.raises((garim.ApprovalError, KeyboardInterrupt)):
        desk.tools.call("mail", MAIL)
    for _ in range(2):
        with pytest.raises(garim.ApprovalError, match="outcome is unknown") as refusal:
            desk.tools.call("mail", MAIL)
        assert PHONE not in str(refusal.value)
    assert (desk.approvals.get(id).state, desk.sent) == ("unknown", [SENT])


def test_a_rejection_reaches_the_caller_with_its_reason_masked(desk):
    desk.approvals.reject(id := desk.hold(), f"not {PHONE}")
    with pytest.raises(garim.ApprovalError, match="rejected"):
        desk.approvals.approve(id)
    with pytest.raises(garim.ApprovalError, match=r"rejected.*not \[전화번호-1\]"):
        desk.tools.call("mail", MAIL)
    assert desk.hold() != id
    assert desk.sent == []


def test_an_approval_expires_and_its_content_is_purged(desk, monkeypatch):
    desk.approvals.approve(id := desk.hold())
    later = time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(garim.ApprovalError, match="expired"):
        desk.tools.call("mail", MAIL)
    assert stored.purge(desk.gate.store) == 1
    assert (stored.call_of(desk.gate.store, id), desk.sent) == (None, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mina: {roles: [manager]}", "mina: {roles: [staff]}"),
        ("sora: {roles: [officer]}", "sora: {roles: [manager]}"),
        ("  sora: {roles: [officer]}\n", ""),
        ("approvers: officer", "approvers: officer, restore: [email]"),
        ("approvers: officer", "approvers: admin"),
    ],
)
def test_rights_are_checked_again_when_an_approval_is_used(open_gate, old, new):
    desk = Desk(open_gate("tools: {mail: {approvers: officer}}"))
    desk.of("sora").approve(desk.hold())
    desk.edit_policy(old, new)
    with pytest.raises(garim.ApprovalError, match="no longer holds"):
        desk.tools.call("mail", MAIL)
    assert desk.sent == []


@pytest.mark.parametrize("value", [EMAIL, PHONE])
def test_erasing_a_value_deletes_the_calls_that_hold_it(desk, value):
    desk.approvals.approve(id := desk.hold())
    other = desk.hold({"to": "a", "body": "b"})
    upkeep.erase_value(desk.tools.caller, value)
    with pytest.raises(garim.ApprovalError, match="no longer holds"):
        desk.tools.resume(id)
    assert (stored.call_of(desk.gate.store, id), desk.sent) == (None, [])
    assert [approval.id for approval in desk.approvals.list()] == [other]


def test_a_value_that_left_the_vault_is_not_sent(desk):
    desk.approvals.approve(id := desk.hold({"to": "[이메일-1]", "body": ""}))
    assert desk.approvals.show(id).fields[0] == ("to", [Piece(EMAIL, "restored")])
    desk.gate.store.vault.erase_owner("mina")
    with pytest.raises(garim.ApprovalError, match="erased"):
        desk.tools.resume(id)
    assert desk.sent == []


def test_another_role_decides_and_needs_the_right_to_what_it_sees(open_gate):
    desk = Desk(open_gate("tools: {mail: {approvers: [manager, officer, admin]}}"))
    for id in (desk.hold(), desk.hold({"to": EMAIL, "body": "written in the clear"})):
        with pytest.raises(garim.AccessDenied, match="someone else"):
            desk.approvals.approve(id)
        for act in (desk.of("root").show, desk.of("root").approve):
            with pytest.raises(garim.AccessDenied, match="email"):
                act(id)
        with pytest.raises(garim.ApprovalError, match="no such approval"):
            desk.of("joon").approve(id)
        assert desk.of("sora").approve(id).decided_by == "sora"
    assert desk.of("joon").list(None) == []


def test_the_audit_says_who_decided_and_restores_only_at_the_send(open_gate):
    desk = Desk(open_gate("tools: {mail: {approvers: officer}}"))
    desk.of("sora").show(id := desk.hold())
    desk.of("sora").approve(id)
    desk.tools.resume(id)
    events = [row.event for row in rows(desk.gate.store.database, Filter())]
    assert [
        (e.actor.user_id, e.path, e.action, e.detail.get("stage"), e.counts)
        for e in events
        if e.detail.get("approval") == id
    ] == [
        ("mina", "approval", "approval", "requested", {}),
        ("sora", "approval", "restored", "shown", {"email": 1, "phone": 1}),
        ("sora", "approval", "approval", "approved", {}),
        ("mina", "tool_call", "restored", None, {"email": 1, "phone": 1}),
        ("mina", "approval", "approval", "sent", {}),
    ]
    assert PHONE not in repr(events)


def test_nothing_is_sent_if_the_audit_cannot_be_written(desk):
    desk.approvals.approve(id := desk.hold())
    with desk.gate.store.database.write() as transaction:
        transaction.run("ALTER TABLE audit RENAME TO gone")
    with pytest.raises(garim.StoreError):
        desk.tools.resume(id)
    assert (desk.approvals.get(id).state, desk.sent) == ("approved", [])


def test_neither_a_key_nor_a_tool_can_approve(desk):
    id = desk.hold()
    for via in ("mcp", "proxy"):
        with pytest.raises(garim.AccessDenied):
            Approvals(Caller(desk.gate, "mina", "c1", via=via)).approve(id)
    desk.gate.tool(lambda: desk.approvals.approve(id), name="agree", outbound=False)
    with pytest.raises(garim.ToolError, match="nor a tool"):
        desk.tools.call("agree")
    assert desk.approvals.get(id).state == "pending"


def test_the_terminal_lists_shows_and_decides(desk):
    def garim_approvals(*words, user="mina"):
        options = ["--config", str(desk.gate.file), "--user", user]
        return CliRunner().invoke(app, ["approvals", *words, *options])

    first, second = desk.hold(), desk.hold({"to": "x", "body": "a\x1b[2K\u202e\nto: y"})
    listed = json.loads(garim_approvals("list", "--json").stdout)
    assert [(each["id"], each["tool"]) for each in listed] == [(second, "mail"), (first, "mail")]
    assert tuple(listed[1]["arguments"].values()) == SENT
    assert "body: a\\x1b[2K\\u202e\n    | to: y" in garim_approvals("show", second).stdout
    assert garim_approvals("approve", first, user="sora").exit_code == 1
    assert garim_approvals("approve", first).exit_code == 0
    assert garim_approvals("reject", second).exit_code == 0
    assert garim_approvals("list", "--json").stdout.strip() == "[]"
    desk.tools.call("mail", MAIL)
    assert desk.sent == [SENT]


def test_viewing_a_held_call_that_sends_nothing_out_is_audited(gate, session):
    gate.tool(lambda: None, name="close_account", outbound=False, approval="required")
    with pytest.raises(garim.ApprovalRequired) as held:
        session.tools.call("close_account")
    session.tools.approvals.show(held.value.id)
    stages = [row.event.detail.get("stage") for row in rows(gate.store.database, Filter())]
    assert stages.count("shown") == 1
