"""The demo's steps. Each runs the real gate; only the model's words are scripted."""

import io
import textwrap
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from garim.errors import ApprovalRequired, QueryRefused
from garim.gate.gate import Gate
from garim.gate.session import Session
from garim.masked import MaskedTable
from garim.store import audit_search
from garim.store.audit_verify import verify

_RENEWALS = """\
select c.name, c.phone, c.rrn, k.premium, k.renewal_date, c.memo
from contract k join customer c on c.id = k.customer_id
order by k.renewal_date limit 3"""
_VIEWERS = {"mina": "manager, reveal: all", "joon": "staff, reveal: []"}


class _Screen:
    def __init__(self) -> None:
        self._console = Console(markup=False, highlight=False, emoji=False)
        self._steps = 0

    def step(self, title: str) -> None:
        self._steps += 1
        self._console.print(f"\n{self._steps}. {title}", style="bold")

    def say(self, label: str, text: str) -> None:
        self._console.print(f"   {label}", style="dim")
        self._console.print(textwrap.indent(text, "     "), soft_wrap=True)

    def table(self, columns: Iterable[str], rows: Iterable[Sequence[object]]) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
        for column in columns:
            table.add_column(column, overflow="fold")
        for row in rows:
            table.add_row(*("" if cell is None else str(cell) for cell in row))
        self._console.print(table)


def walk(gate: Gate) -> None:
    """Print each step as it runs."""
    screen, session = _Screen(), gate.session("mina", "demo")
    screen.step("A query on a made-up insurer's database, and what the model would see")
    screen.say("SQL", _RENEWALS)
    table = session.query("crm", _RENEWALS)
    screen.table(table.columns, table.rows)
    name, phone, _, premium, renewal, _ = table.rows[0]

    screen.step("One answer, as two people see it. The model's part is scripted in this demo")
    answer = f"{name} 고객님의 계약이 {renewal}에 갱신됩니다. 월 {premium:,}원, 연락처 {phone}."
    screen.say("the model wrote", answer)
    for viewer, role in _VIEWERS.items():
        screen.say(f"{viewer} ({role}) sees", session.release(answer, viewer))

    _typed(screen, session, name)
    _next_query(screen, session, phone)
    _report(screen, session, table)
    _mail(screen, session, answer)
    _audit(screen, gate)


def _typed(screen: _Screen, session: Session, name: str) -> None:
    screen.step("Typed text gets the same tokens, and dates and amounts stay")
    typed = session.release(f"{name}님이 2027-03-15에 35,000원을 공일공 이삼사오 육칠팔구로 문의")
    screen.say("mina types", typed)
    screen.say("the model sees", session.mask(typed).text)


def _next_query(screen: _Screen, session: Session, phone: str) -> None:
    screen.step("A token works in the next query, and guessing a value digit by digit does not")
    sql = f"select name, grade, branch from customer where phone = '{phone}'"
    screen.say(sql, session.query("crm", sql).text)
    sql = "select id from customer where rrn like '90%'"
    try:
        screen.say(sql, session.query("crm", sql).text)
    except QueryRefused as refusal:
        screen.say(sql, f"refused: {refusal}")


def _report(screen: _Screen, session: Session, table: MaskedTable) -> None:
    screen.step("A report leaves through the same exit")
    report = session.files.report("renewals.csv", table)
    for viewer in _VIEWERS:
        copy = io.BytesIO()
        session.files.release(report, copy, viewer=viewer)
        screen.say(f"{viewer}'s copy, first row", copy.getvalue().decode().splitlines()[1])


def _mail(screen: _Screen, session: Session, answer: str) -> None:
    screen.step("A mail is held until a person approves its final text. Nothing leaves the demo")
    outbox: list[str] = []

    def send_mail(body: str) -> str:
        """Stands in for a mail server."""
        outbox.append(body)
        return "sent"

    session.caller.gate.tool(send_mail)
    try:
        session.tools.call("send_mail", {"body": answer})
    except ApprovalRequired as held:
        screen.say("mina is shown", session.tools.approvals.show(held.id).arguments["body"])
        screen.say("sent so far", str(len(outbox)))
        session.tools.approvals.approve(held.id)
        session.tools.resume(held.id)
    screen.say("after she approves, the mail tool got", "\n".join(outbox))


def _audit(screen: _Screen, gate: Gate) -> None:
    screen.step("The audit: each row was committed before its data moved, and holds no value")
    rows = [
        (
            row.seq,
            row.event.actor.user_id,
            row.event.path,
            row.event.action,
            ", ".join(f"{kind} {count}" for kind, count in row.event.counts.items()),
        )
        for row in audit_search.rows(gate.store.database, audit_search.Filter())
    ]
    screen.table(("row", "user", "path", "action", "counts"), rows)
    verdict = verify(gate.store.audit)
    screen.say("garim audit verify", "\n".join(verdict.problems) or "the chain is whole")
    screen.say("next", "garim init --db crm=sqlite:///your.db    or    garim serve --demo")
