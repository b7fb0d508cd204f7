"""The cost of the SQL path. Needs the peer in benchmarks/peers/sql.txt.

python -m benchmarks.sql --data DATA [analysis] [rows] [stream] [wide]
"""

import argparse
import json
import multiprocessing
import re
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

import sqlglot

import garim
from benchmarks.harness import race, verdict
from benchmarks.sql_defog import questions
from garim.gate.queries.link import Link
from garim.gate.queries.starter import Starter, starter_policy
from garim.gate.queries.survey import survey
from garim.sql.plan import analyse
from tests.servers import connect, mysql_server, new_database, postgresql_server

PROTECTED = {"name": "person", "phone": "phone", "email": "email"}
TABLE = """CREATE TABLE customer (id int PRIMARY KEY, name varchar(20), phone varchar(20),
    email varchar(40), grade varchar(5), premium int, joined varchar(10), branch varchar(20))"""
REPEATS = 20


def customers(total: int) -> Iterator[tuple[object, ...]]:
    for n in range(total):
        name = "김이박최정"[n % 5] + chr(0xAC00 + n * 7 % 11172) + chr(0xAC00 + n // 11172)
        phone = f"010-{2000 + n // 10_000}-{n % 10_000:04}"
        day, branch = f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}", f"{n % 40}지점"
        yield n, name, phone, f"user{n}@example.com", "ABC"[n % 3], n * 37 % 900_000, day, branch


def direct(url: str):
    return sqlite3.connect(url[10:], isolation_level=None) if url[:6] == "sqlite" else connect(url)


def fill(url: str, total: int) -> None:
    with closing(direct(url)) as connection:
        cursor = connection.cursor()
        cursor.execute(TABLE)
        if url.startswith("postgresql"):
            with cursor.copy("COPY customer FROM STDIN") as copy:
                for row in customers(total):
                    copy.write_row(row)
            return
        marks = ", ".join(["?" if url.startswith("sqlite") else "%s"] * 8)
        cursor.execute("BEGIN")
        cursor.executemany(f"INSERT INTO customer VALUES ({marks})", customers(total))
        cursor.execute("COMMIT")


def gate_for(url: str, folder: str) -> garim.Gate:
    rules = [{"match": name, "mode": "token", "kind": kind} for name, kind in PROTECTED.items()]
    connection = {"url": url, "unknown_column_action": "pass", "rules": rules}
    file = Path(tempfile.mkdtemp(dir=folder), "garim.yaml")
    file.write_text(json.dumps({"users": {"me": {}}, "connections": {"crm": connection}}))
    return garim.Gate.open(file)


def analysis(data: Path, server: str, folder: str) -> None:
    defog = data / "sql" / "defog"
    scripts = sorted((defog / "db").glob("*.sql"))
    urls = {each.stem: new_database(server, each.read_text("utf-8")) for each in scripts}
    file = Path(folder, "garim.yaml")
    file.write_text(starter_policy("me", [Starter(n, u, None, survey(u)) for n, u in urls.items()]))
    with garim.Gate.open(file) as gate:
        snapshots = {name: Link(name, gate.screens).snapshot() for name in urls}
    work = []
    for name, sql in questions(defog, "postgres"):
        with suppress(garim.QueryRefused):
            snapshots[name].plan(sql, (), False)
            work.append((snapshots[name], sql))
    best = race({
        "parse": lambda: [sqlglot.parse_one(sql, read="postgres") for _, sql in work],
        "analyse": lambda: [analyse(sql, each.setting((), False)) for each, sql in work],
        "cached": lambda: [each.plan(sql, (), False) for each, sql in work],
    })  # fmt: skip
    for name, seconds in best.items():
        verdict(f"{name}, µs a query, over {len(work)} queries", seconds / len(work) * 1e6)
    verdict("analysis / parsing alone", best["analyse"] / best["parse"], at_most=4)


def rows(urls: dict[str, str], folder: str) -> None:
    import pandas
    from presidio_anonymizer import OperatorConfig
    from presidio_structured import StructuredAnalysis, StructuredEngine

    peer, operators = StructuredEngine(), {"DEFAULT": OperatorConfig("replace")}
    mapping = StructuredAnalysis({name: kind.upper() for name, kind in PROTECTED.items()})
    names = re.findall(r"[(,]\s*([a-z]+) ", TABLE)
    sql = "select * from customer where id >= {0} and id < {0} + 100"
    for engine, url in urls.items():
        with gate_for(url, folder) as gate, closing(direct(url)) as connection:
            session, cursor, starts = gate.session("me"), connection.cursor(), count(100, 100)

            def plain(cursor=cursor) -> list[tuple[object, ...]]:
                cursor.execute(sql.format(0))
                return list(cursor.fetchall())

            def repeated(action: Callable[[], object]) -> Callable[[], object]:
                return lambda: [action() for _ in range(REPEATS)]

            frame = pandas.DataFrame(plain(), columns=names)
            entrants = {
                "direct": plain,
                "peer": lambda f=frame: peer.anonymize(f.copy(), mapping, operators),
                "known": lambda s=session: s.query("crm", sql.format(0)),
                "new": lambda s=session, at=starts: s.query("crm", sql.format(next(at))),
            }
            best = race({name: repeated(action) for name, action in entrants.items()}, 9)
        print(engine, {name: f"{seconds / REPEATS * 1e3:.2f} ms" for name, seconds in best.items()})
        for name, case in (("known", "a repeated query"), ("new", "a new query, 300 new values")):
            added = (best[name] - best["direct"]) / best["peer"]
            verdict(f"{engine}, {case}: added / presidio-structured", added, at_most=0.5)


def _streamed(url: str, folder: str, total: int) -> tuple[float, float]:
    with gate_for(url, folder) as gate:
        start = time.process_time()
        batches = gate.session("me").sql.stream("crm", f"select * from customer where id < {total}")
        assert sum(len(batch.rows) for batch in batches) == total
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def stream(urls: dict[str, str], folder: str) -> None:
    # A process forked from a small server, since peak memory is inherited and never falls.
    context = multiprocessing.get_context("forkserver")
    for engine, url in urls.items():
        peaks = []
        for total in (100_000, 1_000_000):
            with context.Pool(1) as pool:
                seconds, peak = pool.apply(_streamed, (url, folder, total))
            verdict(f"{engine}, {total:,} rows in {seconds:.1f} s: peak MB", peak)
            peaks.append(peak)
        verdict(f"{engine}: peak for ten times the rows", peaks[1] / peaks[0], at_most=1.25)


def _command_seconds(folder: str, *arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "garim", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def wide(parent: str) -> None:
    """The commands, start-up included, on databases of many tables."""
    for tables in (20, 200, 2000):
        folder = tempfile.mkdtemp(dir=parent)
        with closing(sqlite3.connect(Path(folder, "crm.db"))) as connection, connection:
            connection.execute(TABLE)
            connection.executemany(f"INSERT INTO customer VALUES (?{', ?' * 7})", customers(50))
            for number in range(1, tables):
                connection.execute(f"CREATE TABLE customer_{number} AS SELECT * FROM customer")
        verdict(
            f"{tables} tables: garim init, s", _command_seconds(folder, "init", "--db=a=crm.db")
        )
        query = ("query", "a", "select * from customer limit 3")
        seconds = min(_command_seconds(folder, *query) for _ in range(3))
        verdict(f"{tables} tables: garim query, s", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--engines", nargs="+", default=["sqlite", "postgresql", "mysql"])
    parser.add_argument("parts", nargs="*", default=["analysis", "rows", "stream", "wide"])
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        if "analysis" in options.parts:
            with postgresql_server() as server:
                analysis(options.data, server, folder)
        if "wide" in options.parts:
            wide(folder)
        if not {"rows", "stream"} & set(options.parts):
            return
        starts = {"postgresql": postgresql_server, "mysql": mysql_server}
        urls = {
            engine: new_database(stack.enter_context(starts[engine]()))
            if engine in starts
            else f"sqlite:///{folder}/crm.db"
            for engine in options.engines
        }
        for url in urls.values():
            fill(url, 1_000_000 if "stream" in options.parts else 20_000)
        if "rows" in options.parts:
            rows(urls, folder)
        if "stream" in options.parts:
            stream(urls, folder)


if __name__ == "__main__":
    main()
