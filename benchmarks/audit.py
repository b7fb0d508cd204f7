"""What a filtered audit page costs with a million rows, beside its cost with ten thousand.

Both audits are a year of the same made-up traffic. Run: python -m benchmarks.audit
"""

import argparse
import random
import secrets
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

from starlette.applications import Starlette
from starlette.testclient import TestClient

import garim
from benchmarks.harness import race, verdict
from garim.gate.administration.inspection import Inspection
from garim.gate.caller import Caller
from garim.server import console
from garim.store import accounts, audit_subjects, audit_totals
from garim.store.audit import _Waiting
from garim.store.audit_rows import Actor, Event

USERS = [f"user{number:02}" for number in range(40)]
CUSTOMERS = [f"010{20_000_000 + number}" for number in range(20_000)]
YEAR = timedelta(days=365)
POLICY = "roles: {admin: {admin: true}}\nusers: {root: {roles: [admin]}}\n"
COLUMNS = [{"name": f"c{n}", "mode": "token", "origin": "connection:crm"} for n in range(6)]
TRAFFIC = [
    # share, path, action, kinds, values concerned
    (30, "model_request", "masked", ("person", "phone"), 2),
    (20, "model_reply", "restored", ("person", "phone"), 2),
    (20, "text", "masked", ("person",), 1),
    (15, "query", "read", ("person", "phone", "email"), 10),
    (1, "query", "read", ("person", "phone", "address"), 200),
    (9, "answer", "restored", ("person",), 3),
    (4, "file", "masked", ("rrn", "account"), 5),
    (1, "query", "refused", (), 0),
]


def fill(gate: garim.Gate, rows: int) -> None:
    """Write through the real chain. The first user does half of the work, and never with files."""
    draw, store = random.Random(rows), gate.store
    references = store.vault.references("phone", CUSTOMERS)
    others, size = references[1:], rows // 200
    start = (datetime.now(UTC) - YEAR).timestamp()
    for done in range(0, rows, size):
        batch = []
        for _, path, action, kinds, values in draw.choices(
            TRAFFIC, [t[0] for t in TRAFFIC], k=size
        ):
            user = USERS[0] if path != "file" and draw.random() < 0.5 else draw.choice(USERS[1:])
            detail = {"connection": "crm", "sql": "SELECT ?", "columns": COLUMNS}
            subjects = draw.choices(others, k=values)
            if values and draw.random() < 0.02:
                subjects[0] = references[0]
            event = Event(
                Actor(user, user, "192.0.2.1", "console", "c1", None, None, None),
                path,
                action,
                dict.fromkeys(kinds, values),
                detail if action == "read" else {},
                b"".join(subjects),
            )
            batch.append(_Waiting(event, event.fields()))
        at = int((start + YEAR.total_seconds() * done / rows) * 1e9)
        with mock.patch("time.time_ns", lambda at=at: at), store.database.write(False) as write:
            store.audit._write(write, batch)


def opened(
    stack: ExitStack, folder: Path, rows: int, store: str | None
) -> tuple[garim.Gate, TestClient]:
    folder.mkdir(parents=True, exist_ok=True)
    new = not (folder / "garim.yaml").exists()
    (folder / "garim.yaml").write_text(POLICY + (f"store: {store}\n" if store else ""))
    gate = stack.enter_context(garim.Gate.open(folder / "garim.yaml"))
    if new:
        fill(gate, rows)
    for index in (audit_totals, audit_subjects):  # As the server does, a minute's rows at a time.
        began = time.process_time()
        while index.catch_up(gate.store.database):
            pass
        verdict(
            f"{rows:,} rows: building {index.__name__.rpartition('.')[2]}, s",
            time.process_time() - began,
        )
    return gate, stack.enter_context(logged_in(gate, "root"))


def logged_in(gate: garim.Gate, user: str) -> TestClient:
    """Return a client of the console alone, so that no scheduled work is timed with it."""
    secret, part = secrets.token_urlsafe(), console.part(gate)
    with gate.store.database.write() as transaction:
        accounts.add_login(gate.store, transaction, secret, user, 3600)
    cookies = {f"garim_{gate.store.digest('cookies').hex()[:8]}_login": secret}
    app = Starlette(routes=part.routes, lifespan=lambda _: part.lifespan())
    return TestClient(app, cookies=cookies)


def filters(gate: garim.Gate, rows: int) -> dict[str, str]:
    about = Inspection(Caller(gate, "root", None)).look_up
    day = (datetime.now() - YEAR / 2).date()
    return {
        "none": "",
        "a month, half a year ago": f"since={day}&until={day + timedelta(30)}",
        "user": f"user={USERS[7]}",
        "path": "path=file",
        "rare action": "action=refused",
        "kind": "kind=rrn",
        "user, path and kind": f"user={USERS[0]}&path=query&kind=email",
        "busy user and a kind they never touch": f"user={USERS[0]}&kind=rrn",
        "path and an action it never has": "path=model_request&action=restored",
        "a page from the middle": f"path=query&before={rows // 2}",
        "customer seen often": f"about={about(CUSTOMERS[0])}",
        "customer never seen": f"about={about('01099999999')}",
        "ordinary customer": f"about={about(CUSTOMERS[5])}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument(
        "--data", type=Path, help="a folder in which the audits are kept and reused"
    )
    parser.add_argument("--stores", nargs=2, default=[None] * 2, help="two empty PostgreSQL URLs")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.data or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sizes = (10_000, options.rows)
        audits = [
            opened(stack, folder / str(n), n, s) for n, s in zip(sizes, options.stores, strict=True)
        ]
        asked = [filters(gate, size) for (gate, _), size in zip(audits, sizes, strict=True)]
        # PostgreSQL's work is in another process, so there it is the clock on the wall.
        clock = time.perf_counter if options.stores[0] else time.process_time
        for name in asked[0]:
            pages = {
                str(size): lambda client=client, query=each[name]: client.get(f"/audit?{query}")
                for size, (_, client), each in zip(sizes, audits, asked, strict=True)
            }
            first = race(pages, 1, clock)[str(options.rows)]
            shown = [page().raise_for_status().text.count("<details") for page in pages.values()]
            small, large = race(pages, 15, clock).values()
            times = f"{small * 1e3:.1f} ms, {large * 1e3:.1f} ms, first {first * 1e3:.0f} ms"
            verdict(f"{name} ({shown[0]}, {shown[1]} rows): {times}", large / small, at_most=2)


if __name__ == "__main__":
    main()
