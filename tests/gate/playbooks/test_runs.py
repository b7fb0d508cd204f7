import io
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

import garim
from garim.errors import AccessDenied, PolicyError
from garim.gate import upkeep
from garim.gate.caller import Caller
from garim.gate.playbooks import Scheduler
from garim.gate.tools import Approvals
from garim.store.runs import Runs
from tests.insurer import events, leaked

WHOLE = """
owner: mina
steps:
  - {id: people, connection: crm, query: "select name, phone, branch, premium from customer"}
  - {id: sums, reshape: people, group_by: branch, totals: {sum: sum(premium)}, sort: -sum}
  - {id: note, ask: "김하늘 고객을 포함해 요약: {{ people }} 합계는 {{ sums.sum }}"}
  - {id: file, report: "월간 {{ month }}.xlsx", content: [note, people]}
"""
MAIL = """
owner: mina
steps:
  - {id: people, connection: crm, query: "select name, email from customer"}
  - id: mail
    tool: send
    for_each: people
    arguments: {to: "{{ row.email }}", body: "{{ row.name }}님, 안녕하세요."}
  - {id: file, report: sent.csv, content: mail}
"""
ONE_MAIL = """
owner: mina
steps:
  - {id: who, connection: crm, query: select email from customer where id = 1}
  - {id: mail, tool: send, arguments: {to: " {{ who.email }}", body: hello}}
  - {id: after, connection: crm, query: select branch from customer}
"""


def model(provider):
    return f"models:\n  main: {{base_url: '{provider.url}', model: m}}\n"


def cells(data):
    sheet = openpyxl.load_workbook(io.BytesIO(data)).active
    return [cell for row in sheet.iter_rows(values_only=True) for cell in row]


def approvals(gate):
    return Approvals(Caller(gate, "mina", None, via="cli"))


def tick(gate):
    scheduler = Scheduler(gate)
    return [scheduler.take_up(run) for run in scheduler.tick(datetime.now(UTC))]


def test_the_model_and_the_history_get_tokens_and_the_owner_gets_values(office, provider):
    gate = office(WHOLE, model(provider))
    provider.say("[이름-1] 고객이 1위입니다. 문의는 010-2345-6789.")
    run = gate.of("mina").run("p")
    assert (run.state, run.problem) == ("done", None)
    assert "| [이름-1] | [전화번호-1] | 강남 | 52000 |" in provider.everything
    assert "합계는 59000, 31000" in provider.everything
    results = gate.of("mina").results(run.id)
    assert results[2].text == "[이름-1] 고객이 1위입니다. 문의는 [전화번호-1]."
    assert not leaked(f"{provider.everything} {results} {run} {events(gate)}")
    name, data = gate.of("mina").release(run.id, "file")
    assert name == f"월간 {datetime.now():%Y-%m}-01.xlsx"
    assert {"김하늘", "010-9876-1234", 52000} <= set(cells(data))
    assert gate.of("mina").release(run.id, "note")[1].decode().startswith("김하늘 고객이")


def test_every_audit_row_of_a_run_has_its_three_ids(office, provider):
    gate = office(WHOLE, model(provider))
    run = gate.of("mina").run("p")
    actors = [event.actor for event in events(gate)]
    assert {(a.user_id, a.workflow, a.run) for a in actors} == {("mina", "p", run.id)}
    assert list(dict.fromkeys(a.step for a in actors)) == ["people", "sums", "note", "file"]


def test_an_owner_with_no_right_downloads_tokens(office):
    gate = office("steps: [{id: a, connection: crm, query: select name from customer}]")
    run = gate.of("joon").run("p")
    assert cells(gate.of("joon").release(run.id, "a")[1])[:2] == ["name", "[이름-1]"]


def test_a_step_s_rules_add_masking_and_cannot_lift_any(office):
    gate = office("""
    steps:
      - template: above
        connection: crm
        arguments: {least: 40000}
        rules: [{match: branch, mode: full}, {match: name, mode: pass}]
    """)
    [result] = gate.of("mina").results(gate.of("mina").run("p").id)
    assert result.rows == [("[이름-1]", "****", 52000)]


def test_a_token_from_one_step_selects_rows_in_the_next(office):
    gate = office("""
    steps:
      - {id: top, template: above, connection: crm, arguments: {least: 30000}}
      - query: select grade from customer where name in (:names) and :day > '2020' order by id
        connection: crm
        arguments: {names: "{{ top.name }}", day: "{{ today - 1 }}"}
    """)
    run = gate.of("joon").run("p")
    assert gate.of("joon").results(run.id)[1].rows == [("VIP",), ("일반",)]


def test_a_model_is_asked_once_for_each_row(office, provider):
    gate = office(
        """
        steps:
          - {id: top, template: above, connection: crm, arguments: {least: 30000}}
          - {id: line, for_each: top, ask: "{{ row.name }} {{ row.premium }}"}
        """,
        model(provider),
    )
    result = gate.of("mina").results(gate.of("mina").run("p").id)[1]
    assert [row[-1] for row in result.rows] == ["[이름-1] 52000", "[이름-2] 31000"]


def test_only_the_owner_starts_a_playbook_and_sees_its_results(office):
    gate = office(ONE_MAIL)
    run = gate.of("mina").run("p")
    assert gate.of("sora").get(run.id) is None
    assert gate.of("sora").history() == gate.of("sora").notifications() == []
    assert gate.of("root").get(run.id).state == "waiting"
    with pytest.raises(PolicyError, match="no such playbook"):
        gate.of("sora").run("p")
    with pytest.raises(AccessDenied):
        gate.of("root").run("p")
    for other in map(gate.of, ("sora", "root")):
        for attempt in (other.results, other.resume, lambda id, o=other: o.release(id, "who")):
            with pytest.raises(AccessDenied):
                attempt(run.id)


def test_a_run_waits_for_its_approval_and_then_sends_once(office):
    gate = office(ONE_MAIL)
    mina = gate.of("mina")
    run = mina.run("p")
    assert (run.state, gate.sent, tick(gate), mina.unread()) == ("waiting", [], [], 1)
    mina.mark_read()
    approvals(gate).approve(run.approvals[0])
    first, second = Scheduler(gate), Scheduler(gate)
    [ours], [theirs] = (each.tick(datetime.now(UTC)) for each in (first, second))
    assert first.take_up(ours).state == "done"
    assert second.take_up(theirs) is None
    assert gate.sent == [(" sky.kim@example.com", "hello")]
    assert [result.id for result in mina.results(run.id)] == ["who", "mail", "after"]
    assert not leaked(str(mina.results(run.id)))
    assert mina.unread() == 1


def test_a_rejection_ends_the_run(office):
    gate = office(ONE_MAIL)
    run = gate.of("mina").run("p")
    approvals(gate).reject(run.approvals[0], "010-2345-6789 아님")
    [ended] = tick(gate)
    assert (ended.state, gate.sent) == ("rejected", [])
    assert "[전화번호-1] 아님" in ended.problem
    assert gate.of("root").get(run.id).problem is None
    assert len(gate.of("mina").results(run.id)) == 2


def test_each_row_s_call_is_decided_on_its_own(office):
    gate = office(MAIL)
    run = gate.of("mina").run("p")
    first, second, third = run.approvals
    gate.of("mina").mark_read()
    approvals(gate).approve(third)
    [still] = tick(gate)
    assert (still.state, list(still.approvals), still.unread) == ("waiting", [first, second], False)
    approvals(gate).reject(first)
    approvals(gate).approve(second)
    assert tick(gate)[0].state == "done"
    assert gate.sent == [
        ("seojun@example.com", "이서준님, 안녕하세요."),
        ("doyun@example.com", "박도윤님, 안녕하세요."),
    ]
    rows = gate.of("mina").results(run.id)[1].rows
    assert [row[2] for row in rows] == ["rejected", "done", "done"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("owner: mina", "owner: sora", "someone else"),
        ("id: after", "id: later", "changed"),
    ],
)
def test_a_waiting_run_sends_nothing_once_its_playbook_has_changed(office, old, new, cause):
    gate = office(ONE_MAIL)
    run = gate.of("mina").run("p")
    approvals(gate).approve(run.approvals[0])
    gate.file.write_text(gate.file.read_text().replace(old, new))
    assert gate.reload()
    [ended] = tick(gate)
    assert (ended.state, gate.sent) == ("failed", [])
    assert cause in ended.problem


def test_a_waiting_run_sends_nothing_once_its_owner_has_left(office):
    gate = office(ONE_MAIL.replace("owner: mina", ""))
    run = gate.of("mina").run("p")
    approvals(gate).approve(run.approvals[0])
    gate.file.write_text(gate.file.read_text().replace("mina", "nobody"))
    gate.reload()
    [ended] = tick(gate)
    assert (ended.state, gate.sent) == ("failed", [])
    assert "no longer a user" in ended.problem


def test_a_rule_added_during_a_wait_applies_to_the_steps_that_follow(office):
    gate = office(ONE_MAIL)
    run = gate.of("mina").run("p")
    ruled = "id: after, rules: [{match: branch, mode: full}]"
    gate.file.write_text(gate.file.read_text().replace("id: after", ruled))
    gate.reload()
    approvals(gate).approve(run.approvals[0])
    gate.of("mina").resume(run.id)
    assert gate.of("mina").results(run.id)[2].rows[0] == ("****",)


def test_a_result_cut_by_the_row_cap_stops_the_run(office):
    gate = office("steps: [{connection: crm, query: select name from customer}]")
    gate.file.write_text(gate.file.read_text().replace("    rules:", "    max_rows: 2\n    rules:"))
    gate.reload()
    run = gate.of("mina").run("p")
    assert run.state == "failed"
    assert "max_rows" in run.problem


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("{tool: sned}", "step step4: no such tool"),
        ("{connection: crm, template: abov}", "did you mean above"),
        ("{ask: why}", "no model"),
    ],
)
def test_a_last_step_that_cannot_run_stops_the_first(office, step, cause):
    gate = office(f"{ONE_MAIL}  - {step}")
    assert cause in gate.of("mina").run("p").problem
    assert {event.path for event in events(gate)} == {"playbook"}


def test_a_server_without_a_python_tool_leaves_its_run_to_the_process_that_has_it(office):
    gate = office(ONE_MAIL)
    run = gate.of("mina").run("p")
    approvals(gate).approve(run.approvals[0])
    with garim.Gate.open(gate.file) as server:
        assert tick(server) == []
    assert gate.of("mina").resume(run.id).state == "done"


def test_an_empty_table_can_end_the_run(office):
    gate = office(ONE_MAIL.replace("id = 1}", "id = 9, stop_if_empty: true}"))
    run = gate.of("mina").run("p")
    assert (run.state, len(gate.of("mina").results(run.id))) == ("done", 1)


def test_an_unexpected_error_is_told_without_its_message(office, monkeypatch, caplog):
    gate = office(ONE_MAIL)

    def broken(*_, **__):
        raise KeyError("010-2345-6789")

    monkeypatch.setattr("garim.gate.queries.Queries.query", broken)
    run = gate.of("mina").run("p")
    assert "KeyError" in run.problem
    assert not leaked(run.problem + caplog.text)


def test_runs_survive_rotation_and_go_with_their_tokens_or_their_owner(office):
    gate = office("steps: [{connection: crm, query: select name from customer}]")
    old, kept, erased = (gate.of(user).run("p") for user in ("mina", "mina", "joon"))
    with gate.store.database.write() as transaction:
        long_ago = (datetime.now(UTC) - timedelta(days=31)).timestamp() * 1e6
        transaction.run("UPDATE runs SET changed_at = ? WHERE id = ?", (int(long_ago), old.id))
    root = Caller(gate, "root", None)
    upkeep.rotate(root)
    upkeep.purge(root)
    upkeep.erase_owner(root, "joon")
    runs = Runs(gate.store)
    assert [run.id for run in runs.find()] == [kept.id]
    assert [len(runs.results(run)) for run in (old, kept, erased)] == [0, 1, 0]


def test_a_column_among_other_choices_counts_and_a_sum_reads_as_in_a_sheet(office):
    gate = office("""
    steps:
      - {id: all, connection: crm, query: "select premium, 0.1 + 0.2 as rate from customer"}
      - {id: one, reshape: all, where: {premium: 52000}}
      - {id: two, reshape: all, where: {premium: ["{{ one.premium }}", 31000]}}
      - {tool: send, arguments: {to: "of {{ two.premium }}", body: "at {{ one.rate }}"}}
    """)
    [held] = gate.of("mina").run("p").approvals
    assert approvals(gate).show(held).arguments == {"to": "of 52000, 31000", "body": "at 0.3"}
