"""Releasing and masking large workbooks and CSV files: time, growth and peak memory.

    python -m benchmarks.files [--rows 100000] [--rounds 3]

Each measurement runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import csv
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.harness import verdict

POLICY = """
roles: {manager: {reveal: all}, staff: {reveal: []}}
users: {mina: {roles: [manager]}, joon: {roles: [staff]}}
"""
HEADINGS = ["고객번호", "이름", "연락처", "이메일", "지점", "상품", "보험료", "메모"]
SURNAMES = "김이박최정강조윤장임한오서신권황안송전홍"
SYLLABLES = "민서지현우준영수은하윤도예진성호연주아희재원태경승혜유정"
MEMOS = ["재통화 요청", "갱신 안내 완료", "자동이체 변경 문의", "부재중", "해지 방어 {}차 상담"]


def customers(count: int, people: int | None = None) -> Iterator[list[object]]:
    """Yield the heading and `count` rows, about so many different `people` or all different."""
    rng = random.Random(count)
    yield list(HEADINGS)
    for number in range(count):
        person = number % (people or count)
        first, second = divmod(person * 7919 // len(SURNAMES) % len(SYLLABLES) ** 2, len(SYLLABLES))
        name = SURNAMES[person * 7919 % len(SURNAMES)] + SYLLABLES[first] + SYLLABLES[second]
        phone = f"010-{2000 + person // 10_000}-{person % 10_000:04}"
        branch, plan = f"지점 {rng.randrange(40)}", f"상품 {rng.randrange(25)}"
        memo = rng.choice(MEMOS).format(rng.randrange(1, 9))
        premium = rng.randrange(10, 900) * 1000
        yield [number, name, phone, f"u{person}@example.com", branch, plan, premium, memo]


def write_input(path: Path, count: int) -> None:
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(customers(count, 20_000 if "few" in path.name else None))
        return
    import xlsxwriter

    # Excel shares its strings. Programs that stream a sheet write them into the cells.
    with xlsxwriter.Workbook(path, {"constant_memory": "inline" in path.name}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(customers(count)):
            sheet.write_row(number, 0, row)


def garim_job(job: str, source: Path, target: Path, viewer: str) -> float:
    import garim
    import garim.gate.files

    with garim.Gate.open(source.parent / "garim.yaml") as gate:
        start = time.process_time()
        session = gate.session("mina", "benchmark")
        if job == "mask":
            session.mask_file(source, target)
        else:
            session.release_file(source, target, viewer)
        return time.process_time() - start


def openpyxl_job(source: Path, target: Path) -> float:
    """The peer is handed its tokens in a dict: it has no vault to read and nothing to check."""
    import openpyxl

    values = json.loads(source.with_suffix(".json").read_text())
    token = re.compile(r"\[[^\[\]]+-\d+\]")
    start = time.process_time()
    book = openpyxl.load_workbook(source)
    for row in book.active.iter_rows():
        for cell in row:
            if isinstance(cell.value, str) and "[" in cell.value:
                cell.value = token.sub(lambda found: values[found[0]], cell.value)
    book.save(target)
    return time.process_time() - start


def run_job(job: str, source: str, target: str, viewer: str = "mina") -> None:
    if job == "write":
        write_input(Path(source), int(target))
        seconds = 0.0
    elif job == "tokens":
        pairs = zip(cells(Path(source)), cells(Path(target)), strict=True)
        Path(source).with_suffix(".json").write_text(json.dumps({a: b for a, b in pairs if a != b}))
        seconds = 0.0
    elif job == "openpyxl":
        seconds = openpyxl_job(Path(source), Path(target))
    else:
        seconds = garim_job(job, Path(source), Path(target), viewer)
    print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def cells(path: Path) -> Iterator[object]:
    import openpyxl

    for row in openpyxl.load_workbook(path, read_only=True).active.values:
        yield from row


def measure(*job: object) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of one job."""
    command = [sys.executable, "-m", "benchmarks.files", "--job", *map(str, job)]
    seconds, megabytes = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), float(megabytes)


def prepare(root: Path, name: str, count: int) -> tuple[Path, Path, tuple[float, float]]:
    """Write a file and mask it, in a store of its own. Return both, and what masking cost."""
    folder = root / f"{count}-{name}"
    folder.mkdir()
    (folder / "garim.yaml").write_text(POLICY)
    raw, masked = folder / name, folder / f"masked-{name}"
    measure("write", raw, count)
    return raw, masked, measure("mask", raw, masked)


def workbooks(root: Path, name: str, rows: int, rounds: int) -> None:
    raw, masked, masking = prepare(root, name, rows)
    _, small, _ = prepare(root, name, rows // 10)
    measure("tokens", masked, raw)
    out = masked.with_name("out.xlsx")
    jobs = {
        "openpyxl": ("openpyxl", masked, out),
        "small": ("release", small, out),
        "no right": ("release", masked, out, "joon"),
        "release": ("release", masked, out),
    }
    runs = [{key: measure(*job) for key, job in jobs.items()} for _ in range(rounds)]
    best = {key: min(run[key] for run in runs) for key in jobs}
    if any(a != b for a, b in zip(cells(out), cells(raw), strict=True)):
        raise SystemExit("the released workbook differs from the original")
    print(f"\n{name}, {rows:,} x {len(HEADINGS)}")
    for key, (seconds, megabytes) in (best | {"mask": masking}).items():
        print(f"  {key:<10}{seconds:8.2f} s{megabytes:8.0f} MB")
    verdict("openpyxl's time / release's", best["openpyxl"][0] / best["release"][0], at_least=4)
    verdict("peak MB of release", best["release"][1], at_most=300)
    verdict("time for ten times the rows", best["release"][0] / best["small"][0], at_most=11)


def streams(root: Path, rows: int) -> None:
    print("\nCSV: few.csv is about 20,000 people, and in all.csv every row is a new one")
    for name, count in product(("few.csv", "all.csv"), (rows, 10 * rows)):
        raw, masked, masking = prepare(root, name, count)
        out = masked.with_name("out.csv")
        release = measure("release", masked, out)
        if out.read_bytes() != raw.read_bytes():
            raise SystemExit("the released file differs from the original")
        print(
            f"  {name}{count:>10,} rows, {raw.stat().st_size / 2**20:4.0f} MB:"
            "  mask {:6.2f} s {:4.0f} MB   release {:6.2f} s {:4.0f} MB".format(*masking, *release),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["shared", "inline", "csv"])
    parser.add_argument("--job", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        run_job(*options.job)
        return
    with tempfile.TemporaryDirectory() as root:
        for strings in ("shared", "inline"):
            if options.only in (None, strings):
                workbooks(Path(root), f"{strings}.xlsx", options.rows, options.rounds)
        if options.only in (None, "csv"):
            streams(Path(root), options.rows)


if __name__ == "__main__":
    main()
