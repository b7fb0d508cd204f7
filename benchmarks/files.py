"""Releasing and masking large workbooks, CSV files and each other format: time and peak memory.

    python -m benchmarks.files [--rows 100000] [--rounds 1] [--only formats]

Each measurement runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import csv
import io
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import chain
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
SENTENCES = [
    "{1} 고객님이 {4}에 방문하여 {5} 가입을 문의하였다. 연락처는 {2}이다.",
    "회신은 {3} 로 보내 주시기 바랍니다. 비고: {7}",
    "올해 상반기 보험료 수입은 전년보다 {0}억 원 늘었으며, 손해율은 안정적이었다.",
    "약관 제{0}조에 따라 회사는 청약을 받은 날부터 30일 이내에 승낙 또는 거절하여야 한다.",
]
CELLS = "".join(f"<{name}>{{}}</{name}>" for name in HEADINGS)
TABLES = {
    "txt": lambda rows: "".join("\t".join(map(str, row)) + "\n" for row in rows),
    "md": lambda rows: "".join(
        ("|{}" * 8 + "|\n").format(*row) for row in [rows[0], "-" * 8, *rows[1:]]
    ),
    "json": lambda rows: json.dumps(
        [dict(zip(rows[0], row, strict=True)) for row in rows[1:]], ensure_ascii=False
    ),
    "xml": lambda rows: f"<a>{''.join(f'<r>{CELLS}</r>'.format(*row) for row in rows[1:])}</a>",
    "html": lambda rows: (
        "<table>" + "".join(("<tr>" + '<td class="c">{}</td>' * 8).format(*row) for row in rows)
    ),
}
DOCUMENTS = [
    *(("table", extension, 2000) for extension in TABLES),
    *(("prose", it, 2000) for it in ("txt", "docx", "pptx", "hwpx", "odt", "eml", "zip")),
    ("prose", "pdf", 300),
]
"""Each with its usual number of rows or sentences."""


def customers(count: int) -> Iterator[list[object]]:
    """Yield the heading and `count` rows, each of another person."""
    rng = random.Random(count)
    yield list(HEADINGS)
    for person in range(count):
        first, second = divmod(person * 7919 // len(SURNAMES) % len(SYLLABLES) ** 2, len(SYLLABLES))
        name = SURNAMES[person * 7919 % len(SURNAMES)] + SYLLABLES[first] + SYLLABLES[second]
        phone = f"010-{2000 + person // 10_000}-{person % 10_000:04}"
        branch, plan = f"지점 {rng.randrange(40)}", f"상품 {rng.randrange(25)}"
        memo = rng.choice(MEMOS).format(rng.randrange(1, 9))
        premium = rng.randrange(10, 900) * 1000
        yield [person, name, phone, f"u{person}@example.com", branch, plan, premium, memo]


def prose(count: int) -> list[str]:
    """Return so many sentences, half of them about a customer."""
    rng = random.Random(count)
    return [rng.choice(SENTENCES).format(*row) for row in list(customers(count))[1:]]


def document(shape: str, extension: str, count: int) -> bytes:
    from pypdf import PdfWriter

    from garim.drill.documents import WRITERS

    if shape == "table":
        return TABLES[extension](list(customers(count))).encode()
    lines = prose(count)
    if extension != "pdf":
        return WRITERS[extension](lines)
    pages = PdfWriter()
    for first in range(0, count, 30):
        pages.append(io.BytesIO(WRITERS["pdf"](lines[first : first + 30])))
    pages.write(data := io.BytesIO())
    return data.getvalue()


def write_input(path: Path, count: int) -> None:
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(customers(count))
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


def document_job(shape: str, extension: str, count: int) -> list[float]:
    """Return the seconds to mask and to release one document, once all that loads has loaded."""
    import garim

    with tempfile.TemporaryDirectory() as root:
        raw, masked, out = (Path(root, f"{it}.{extension}") for it in ("raw", "masked", "out"))
        Path(root, "garim.yaml").write_text(POLICY)
        with garim.Gate.open(Path(root, "garim.yaml")) as gate:
            for size in (30, count):
                raw.write_bytes(document(shape, extension, size))
                session, start = gate.session("mina", str(size)), time.process_time()
                hidden = session.mask_file(raw, masked).masked
                middle = time.process_time()
                restored = session.release_file(masked, out).restored
        if not hidden or hidden != restored:
            raise SystemExit(f"release did not restore what masking hid in the {extension}")
    return [middle - start, time.process_time() - middle]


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


def run_job(job: str, source: str, target: str, last: str = "mina") -> None:
    seconds = [0.0]
    if job == "write":
        write_input(Path(source), int(target))
    elif job == "tokens":
        pairs = zip(cells(Path(source)), chain(*customers(int(target))), strict=True)
        Path(source).with_suffix(".json").write_text(json.dumps({a: b for a, b in pairs if a != b}))
    elif job == "openpyxl":
        seconds = [openpyxl_job(Path(source), Path(target))]
    elif job == "document":
        seconds = document_job(source, target, int(last))
    else:
        seconds = [garim_job(job, Path(source), Path(target), last)]
    print(*seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def cells(path: Path) -> Iterator[object]:
    import openpyxl

    for row in openpyxl.load_workbook(path, read_only=True).active.values:
        yield from row


def measure(*job: object) -> tuple[float, ...]:
    """Return the CPU seconds and the peak megabytes of one job."""
    command = [sys.executable, "-m", "benchmarks.files", "--job", *map(str, job)]
    return tuple(map(float, subprocess.check_output(command).split()))


def prepare(root: Path, name: str, count: int) -> tuple[Path, Path, tuple[float, ...]]:
    """Write a file and mask it, in a store of its own. Return both, and what masking cost."""
    folder = root / f"{count}-{name}"
    folder.mkdir()
    (folder / "garim.yaml").write_text(POLICY)
    raw, masked = folder / name, folder / f"masked-{name}"
    measure("write", raw, count)
    return raw, masked, measure("mask", raw, masked)


def workbooks(root: Path, name: str, rows: int, rounds: int) -> None:
    _, masked, masking = prepare(root, name, rows)
    _, small, _ = prepare(root, name, rows // 10)
    measure("tokens", masked, rows)
    out = masked.with_name("out.xlsx")
    jobs = {
        "openpyxl": ("openpyxl", masked, out),
        "small": ("release", small, out),
        "no right": ("release", masked, out, "joon"),
        "release": ("release", masked, out),
    }
    runs = [{key: measure(*job) for key, job in jobs.items()} for _ in range(rounds)]
    best = {key: min(run[key] for run in runs) for key in jobs}
    if any(a != b for a, b in zip(cells(out), chain(*customers(rows)), strict=True)):
        raise SystemExit("the released workbook differs from the original")
    print(f"\n{name}, {rows:,} x {len(HEADINGS)}")
    for key, (seconds, megabytes) in (best | {"mask": masking}).items():
        print(f"  {key:<10}{seconds:8.2f} s{megabytes:8.0f} MB")
    verdict("openpyxl's time / release's", best["openpyxl"][0] / best["release"][0], at_least=4)
    verdict("the same with no right", best["openpyxl"][0] / best["no right"][0], at_least=4)
    verdict("peak MB of release", max(best["release"][1], best["no right"][1]), at_most=300)
    verdict("time for ten times the rows", best["release"][0] / best["small"][0], at_most=11)


def streams(root: Path, rows: int) -> None:
    print("\nCSV")
    for count in (rows // 2, 5 * rows):
        raw, masked, masking = prepare(root, "a.csv", count)
        out = masked.with_name("out.csv")
        release = measure("release", masked, out)
        if out.read_bytes() != raw.read_bytes():
            raise SystemExit("the released file differs from the original")
        print(
            f"  {count:>10,} rows, {raw.stat().st_size / 2**20:4.0f} MB:"
            "  mask {:6.2f} s {:4.0f} MB   release {:6.2f} s {:4.0f} MB".format(*masking, *release),
            flush=True,
        )


def documents() -> None:
    print("\nSeconds to mask and to release, at the usual size and at ten times that")
    for shape, extension, usual in DOCUMENTS:
        small, large = (measure("document", shape, extension, n) for n in (usual, 10 * usual))
        figures = "mask {0:5.2f} {3:5.2f}   release {1:5.2f} {4:5.2f}   MB {2:4.0f} {5:4.0f}"
        print(
            f"  {shape:<6}{extension:<5}{usual:>6,}  ", figures.format(*small, *large), flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", choices=["shared", "inline", "csv", "formats"])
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
    if options.only in (None, "formats"):
        documents()


if __name__ == "__main__":
    main()
