"""What the console's pages cost, at a usual size and at ten times that.

Run: python -m benchmarks.console
"""

import argparse
import random
import re
import sqlite3
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import orjson
from starlette.testclient import TestClient

import garim
from benchmarks.audit import fill, logged_in
from benchmarks.harness import race, verdict
from garim.errors import ApprovalRequired
from garim.gate.conversations.turns import Turn
from garim.store import conversations

SURNAMES, SYLLABLES = "김이박최정강조윤장임", "민서준지현우영수하은도윤태호진경"
POLICY = """\
roles: {{staff: {{}}, manager: {{reveal: all}}, admin: {{admin: true}}}}
models: {{main: {{base_url: "{model}", model: any}}}}
tools: {{send: {{approvers: [manager]}}}}
users:
  mina: {{roles: [manager, admin]}}
{users}
connections:
  crm:
    url: sqlite:///crm.db
    max_rows: 100000
    rules:
      - {{match: customer.name, mode: token, kind: person}}
      - {{match: customer.phone, mode: token, kind: phone}}
      - {{match: customer.memo, mode: regex}}
      - {{match: customer.premium, mode: pass}}
{rules}
"""
Timed = dict[str, Callable[[], object]]


class Model(BaseHTTPRequestHandler):
    """Streams what is queued, all at once: text, or a query to run."""

    script: deque[str | dict[str, str]] = deque()  # noqa: RUF012

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        said = self.script.popleft() if self.script else "확인했습니다. 더 필요한 것이 있나요?"
        if isinstance(said, str):
            deltas = [{"content": said[at : at + 4]} for at in range(0, len(said), 4)]
        else:
            function = {"name": "query", "arguments": orjson.dumps(said).decode()}
            deltas = [{"tool_calls": [{"index": 0, "id": "call", "function": function}]}]
        choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": "stop"}]
        events = [orjson.dumps({"choices": [{"index": 0, **choice}]}) for choice in choices]
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b"".join(b"data: %b\n\n" % event for event in [*events, b"[DONE]"]))

    def log_message(self, *_: object) -> None:
        pass


class Office:
    """A gate of its own, with `mina` logged in to its console."""

    def __init__(self, stack: ExitStack, model: str, users: int = 20, tables: int = 0) -> None:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.draw = random.Random(users + tables)
        columns = [f"c{number}" for number in range(15)]
        with closing(sqlite3.connect(folder / "crm.db")) as crm, crm:
            crm.execute("CREATE TABLE customer (name TEXT, phone TEXT, memo TEXT, premium INT)")
            crm.executemany("INSERT INTO customer VALUES (?,?,?,?)", self.customers(2000))
            for table in range(tables):
                crm.execute(f"CREATE TABLE t{table} ({' TEXT, '.join(columns)} TEXT)")
        rules = [f"t{table}.{column}" for table in range(tables) for column in columns]
        (folder / "garim.yaml").write_text(
            POLICY.format(
                model=model,
                users="\n".join(f"  user{n:02}: {{roles: [staff]}}" for n in range(users)),
                rules="\n".join(f"      - {{match: {rule}, mode: full}}" for rule in rules),
            ),
            encoding="utf-8",
        )
        self.gate = stack.enter_context(garim.Gate.open(folder / "garim.yaml"))
        self.client: TestClient = stack.enter_context(logged_in(self.gate, "mina"))
        self.csrf = self.find('name="csrf" content="(\\w+)"', "/chat")

    def customers(self, rows: int) -> Iterator[tuple[str, str, str, int]]:
        for _ in range(rows):
            name = self.draw.choice(SURNAMES) + "".join(self.draw.sample(SYLLABLES, 2))
            phone = f"010-{self.draw.randint(2000, 9999)}-{self.draw.randint(1000, 9999)}"
            yield name, phone, "만기 안내 후 오후 통화 요청", self.draw.randrange(20, 300) * 1000

    def get(self, path: str) -> str:
        return self.client.get(path).raise_for_status().text

    def post(self, path: str, files: object = None, **fields: object) -> bytes:
        response = self.client.post(
            path, data={"csrf": self.csrf, **fields}, files=files, follow_redirects=False
        )
        assert response.status_code in (200, 303), response.text
        return response.content

    def find(self, pattern: str, path: str) -> str:
        return re.findall(pattern, self.get(path))[0]

    def ask(self, *replies: str | dict[str, str], path: str = "/chat", files: object = None) -> str:
        """Do what the page does: send a message, read the answer, and load the result."""
        [(name, phone, _, _)] = self.customers(1)
        Model.script.extend(replies)
        text = f"{name} 고객님({phone})의 계약을 확인해 줘"
        lines = self.post(path, files, assistant="default", text=text)
        path = orjson.loads(lines.splitlines()[0])["url"]
        assert 'class="note' not in self.get(path).partition('id="composer"')[0]
        return str(path)


def table_of(rows: int) -> str:
    lines = (f"| [이름-{n % 50 + 1}] | [전화번호-{n + 1}] | 35,000 |" for n in range(rows))
    return "\n".join(["정리했습니다.", "", "| 고객 | 연락처 | 보험료 |", "|--|--|--:|", *lines])


def query(rows: int) -> dict[str, str]:
    return {"sql": f"select * from customer limit {rows}"}


def conversation(office: Callable[..., Office], turns: int) -> Timed:
    """Each turn is a question with a new customer in it, and an answer with a table of five."""
    at = office()
    path = at.ask(query(100), table_of(5))
    session = at.gate.session("mina", id := path.rpartition("/")[2])
    asked = "\n".join(f"{name} 고객님({phone})은?" for name, phone, *_ in at.customers(turns - 1))
    for question in session.mask(asked).text.splitlines():
        for turn in (Turn("user", question), Turn("assistant", table_of(5))):
            conversations.append(at.gate.store, id, turn.body)
    return {
        "reopen": partial(at.get, path),
        "open a token": partial(at.post, f"{path}/reveal", token="[이름-1]"),
        "one more turn": partial(at.ask, table_of(5), path=path),
    }


def table(office: Callable[..., Office], rows: int) -> Timed:
    at = office()
    return {"query, and answer with all of it": partial(at.ask, query(rows), table_of(rows))}


def upload(office: Callable[..., Office], rows: int) -> Timed:
    at = office()

    def attach() -> None:
        lines = ["이름,전화번호,메모,보험료", *(",".join(map(str, c)) for c in at.customers(rows))]
        at.ask(files={"file": ("고객.csv", "\n".join(lines).encode())})

    return {"attach a CSV of new customers": attach}


def approvals(office: Callable[..., Office], pending: int) -> Timed:
    at = office()
    at.gate.tool(lambda text: "sent", name="send")
    for number in range(pending):
        with suppress(ApprovalRequired):
            at.gate.session(f"user{number % 20:02}").tools.call("send", {"text": f"안내 {number}"})

    def approve() -> None:
        path = at.find(r'href="(/approvals/\w+)"', "/approvals")
        at.get(path)
        at.post(f"{path}/approve")

    return {
        "inbox": partial(at.get, "/approvals"),
        "any other page": partial(at.get, "/account"),
        "open and approve one": approve,
    }


def rules(office: Callable[..., Office], rules: int) -> Timed:
    at, editor, kept = office(tables=rules // 15), "/rules/columns?connection=crm&rule=9", count(1)
    rule = {"match": "t0.c5", "mode": "partial"}

    def save() -> None:
        version = at.find(r'name="version" value="(\w+)"', editor)
        at.post(editor, version=version, intent="save", keep_tail=next(kept), **rule)

    return {
        "editor": partial(at.get, editor),
        "preview": partial(at.post, editor.replace("?", "/preview?"), keep_tail=2, **rule),
        "open and save one": save,
        "check": partial(at.get, "/rules/check"),
    }


def people(office: Callable[..., Office], users: int) -> Timed:
    at = office(users=users)
    return {"people": partial(at.get, "/people"), "a conversation": partial(at.get, at.ask())}


def audit(office: Callable[..., Office], rows: int) -> Timed:
    at = office()
    fill(at.gate, rows)
    return {"export": partial(at.post, "/audit/export"), "check": partial(at.post, "/audit/verify")}


CASES = {
    conversation: ("turns", 20, 200, 2000),
    table: ("rows", 100, 1000),
    upload: ("rows", 1000, 10_000),
    approvals: ("pending", 100, 1000),
    rules: ("rules", 285, 2850),
    people: ("users", 300, 3000),
    audit: ("rows", 5000, 50_000),
}


def main() -> None:
    cases = {case.__name__: case for case in CASES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(cases)}; all by default")
    options = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name in options.names or cases:
        unit, *sizes = CASES[cases[name]]
        print(f"{name}: {', '.join(f'{size:,}' for size in sizes)} {unit}")
        with ExitStack() as stack:
            office = partial(Office, stack, f"http://127.0.0.1:{server.server_port}/v1")
            timed = {str(size): cases[name](office, size) for size in sizes}
            for step in timed[str(sizes[0])]:
                best = list(race({size: each[step] for size, each in timed.items()}, 3).values())
                times = ", ".join(f"{seconds * 1e3:,.0f}" for seconds in best)
                verdict(f"  {step}: {times} ms", best[-1] / best[-2], at_most=12)


if __name__ == "__main__":
    main()
