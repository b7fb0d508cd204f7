"""An insurer's data, its gate, and `garim serve` in front of a model that repeats what it reads."""

import csv
import random
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import orjson
import xlsxwriter

import garim
from benchmarks.servers import Server, listening

USERS = 400
GARIM = [sys.executable, "-m", "garim"]
HEADINGS = ("고객명", "휴대폰", "이메일", "주소", "월보험료", "상담내용")

_POLICY = """\
roles: {{manager: {{reveal: all}}}}
users: {{{users}}}
models: {{main: {{base_url: "{model}"}}}}
connections:
  crm:
    url: sqlite:///crm.db
    max_rows: 1000000
    rules:
      - {{match: customer.name, mode: token, kind: person}}
      - {{match: customer.phone, mode: token, kind: phone}}
      - {{match: customer.email, mode: token, kind: email}}
      - {{match: customer.address, mode: token, kind: address}}
      - {{match: customer.premium, mode: pass}}
      - {{match: customer.memo, mode: regex}}
"""
_SURNAMES, _SYLLABLES = (
    "김이박최정강조윤장임한오서신권황",
    "민서지현우준영수은하윤도예진성호연주희재",
)
_STREETS = ("서울특별시 마포구 새싹로", "경기도 성남시 분당구 들꽃로", "부산광역시 수영구 갈매기로")
_MEMOS = (
    "실손 청구 서류 보완 요청드림",
    "자동이체일을 25일로 바꿔 달라고 하심",
    "배우자 {name} 님({phone})께 다시 안내하기로 함",
    "갱신 보험료 인상 사유 문의, 설명 후 유지하기로 함",
)
_CHUNK = 4

Customer = tuple[str, str, str, str, int, str]


def customers(count: int) -> list[Customer]:
    draw = random.Random(0)

    def name() -> str:
        return draw.choice(_SURNAMES) + "".join(draw.sample(_SYLLABLES, 2))

    def phone() -> str:
        return f"010-{draw.randint(2000, 9999)}-{draw.randint(1000, 9999)}"

    return [
        (
            name(),
            phone(),
            f"member{number}@example.com",
            f"{draw.choice(_STREETS)} {draw.randint(1, 400)}, {draw.randint(101, 2504)}호",
            draw.randrange(18, 400) * 1000,
            draw.choice(_MEMOS).format(name=name(), phone=phone()),
        )
        for number in range(count)
    ]


@dataclass(frozen=True)
class Sample:
    """The first `size` customers, in each form that a feature takes."""

    size: int
    sql: str
    text: str
    files: dict[str, Path]
    phone: str
    """The last customer's, which a masked result must lack and a released one must hold."""


def sample(folder: Path, size: int) -> Sample:
    rows = customers(size)
    text = "".join(f"{row[0]} 고객님({row[1]}, {row[2]}): {row[5]}\n" for row in rows)
    files = {suffix: folder / f"{size}.{suffix}" for suffix in ("txt", "csv", "xlsx")}
    files["txt"].write_text(text, "utf-8")
    with files["csv"].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADINGS, *rows])
    with xlsxwriter.Workbook(files["xlsx"]) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADINGS, *rows]):
            sheet.write_row(number, 0, row)
    return Sample(size, f"select * from customer limit {size}", text, files, rows[-1][1])


def pieces(text: str) -> list[str]:
    """Cut text as a model streams it."""
    return [text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK)]


class _Echo(BaseHTTPRequestHandler):
    read = ""

    def do_POST(self) -> None:
        asked = orjson.loads(self.rfile.read(int(self.headers["content-length"])))
        _Echo.read = text = asked["messages"][-1]["content"]
        if asked["stream"]:
            choices = [{"delta": {"content": piece}} for piece in pieces(text)]
            events = [*map(_choice, choices), _choice({"delta": {}, "finish_reason": "stop"})]
            body = b"".join(b"data: %b\n\n" % event for event in [*events, b"[DONE]"])
        else:
            body = _choice({"message": {"role": "assistant", "content": text}})
        self.send_response(200)
        self.send_header(
            "content-type", "text/event-stream" if asked["stream"] else "application/json"
        )
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def _choice(choice: dict[str, object]) -> bytes:
    return orjson.dumps({"id": "reply", "model": "main", "choices": [{"index": 0, **choice}]})


@dataclass
class Office:
    folder: Path
    gate: garim.Gate
    server: Server
    users: Iterator[str]
    """Each is used once, so that every value is new to the vault."""

    @property
    def model_read(self) -> str:
        return _Echo.read


@contextmanager
def open_office(folder: Path, size: int) -> Iterator[Office]:
    with closing(sqlite3.connect(folder / "crm.db")) as crm, crm:
        crm.execute(
            "create table customer "
            "(name text, phone text, email text, address text, premium integer, memo text)"
        )
        crm.executemany("insert into customer values (?, ?, ?, ?, ?, ?)", customers(size))
    users = [f"user{number}" for number in range(USERS)]
    with ThreadingHTTPServer(("127.0.0.1", 0), _Echo) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        policy = _POLICY.format(
            users=", ".join(f"{user}: {{roles: [manager]}}" for user in users),
            model=f"http://127.0.0.1:{model.server_port}/v1",
        )
        (folder / "garim.yaml").write_text(policy)
        with (
            garim.Gate.open(folder / "garim.yaml") as gate,
            listening([*GARIM, "serve"], folder, {}, "") as server,
        ):
            yield Office(folder, gate, server, iter(users))
        model.shutdown()
