"""Detection speed beside rust-pii-transformer, maskingtape and ko-pii.

    python -m benchmarks.detect --data DATA [formatted] [all] [start] [worst] [cells]

Install benchmarks/peers/detect.txt first.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import maskingtape
import rust_pii_transformer

import garim
from benchmarks.accuracy import read_set
from benchmarks.harness import race, verdict
from garim.detect.canonical import canonical_many
from garim.detect.scanner import FORMATTED, Scanner

MEGABYTE = 1_000_000
MESSAGE = 200
# Each is repeated to make a text that keeps one part of detection as busy as it can be.
WORST_CASES = (
    "0", "1 ", "12 345 6789 ", "1-", "1.", "1·", "010-", "(0)", "0*", "a", "a@", "a.", "@", "a@a.",
    " at a dot ", "공", "공일공 ", "삼 1", "\u200b", "０", "\u1100\u1161", "생일", "생일,",
    "생일,a\n1,2\n", "password=", "sk-", "=sk-a", "eyJ", ".eyJaaaaaaaaaa", "://a:", "://a:b@",
    "bearer ", "-----BEGIN PRIVATE KEY-----\n", "2001:", "GB12 ", "여권 A", "12가", "서울 ",
    "새싹로 1 ", "101동 101호 ", "1 A ", "Main Street 1 ", "address 1 a ", "corner of A ",
    "김민수 ", "/sk-aaaaaaaaaaaaaaaaaaaa1", "ya29.a1.", "+whsec_a", "/hooks.slack.com/services/a",
    "성명,a\n김솔,1\n", "주문번호,a\n1,2\n", "성명,", "김민수, 서준, ", "가 로 1 ", "차량번호 1",
    "김민수", "차주,담당\n", "고객명  a\n", "custNm=", "계좌 불러 \n고객: 12", "강말분님 ", "일생",
)  # fmt: skip


def corpora(data: Path) -> dict[str, str]:
    """Return a megabyte of each sort of text, from no values at all to one every 160 bytes."""

    def texts(name: str) -> list[str]:
        return [document.text for document in read_set(data, name)]

    news, business = texts("klue"), cycle(texts("kopii_gen"))
    mixed = [next(business) if n % 40 == 0 else line for n, line in enumerate(news)]
    sources = {
        "news": news,
        "chat": texts("clean_chat"),
        "statute": texts("clean_law"),
        "English web text": texts("en_uner"),
        "news with business documents": mixed,
        "business documents": texts("kopii_gen"),
    }
    return {name: repeated("\n".join(rows), MEGABYTE) for name, rows in sources.items()}


def repeated(text: str, size: int) -> str:
    data = text.encode()
    return (data * (size // len(data) + 1))[:size].decode(errors="ignore")


def messages(text: str, count: int) -> list[str]:
    data = text.encode()
    starts = range(0, len(data), len(data) // count)
    return [data[start : start + MESSAGE].decode(errors="ignore") for start in starts]


def compare(
    data: Path,
    ours: Callable[[str], object],
    peer: Callable[[str], object],
    targets: tuple[float, float],
    rounds: int,
) -> None:
    for name, text in corpora(data).items():
        whole = race({"ours": partial(ours, text), "peer": partial(peer, text)}, rounds)
        speeds = f"{1 / whole['ours']:.1f} against {1 / whole['peer']:.2f} MB/s"
        verdict(f"{name}, 1 MB: {speeds}", whole["peer"] / whole["ours"], at_least=targets[0])
        short = messages(text, 1000)
        each = race(
            {"ours": partial(on_each, ours, short), "peer": partial(on_each, peer, short)}, rounds
        )
        mine, theirs = (seconds * 1e6 / len(short) for seconds in each.values())
        times = f"{mine:.1f} against {theirs:.1f} µs"
        verdict(f"{name}, 200 B: {times}", each["peer"] / each["ours"], at_least=targets[1])


def on_each(detect: Callable[[str], object], texts: list[str]) -> None:
    for text in texts:
        detect(text)


def formatted(data: Path) -> None:
    """Formatted values, times as fast as rust-pii-transformer"""
    compare(
        data, lambda text: garim.detect(text, FORMATTED), rust_pii_transformer.detect, (4, 2), 15
    )


def all_kinds(data: Path) -> None:
    """All kinds, times as fast as maskingtape"""
    compare(data, garim.detect, maskingtape.Pipeline().scan, (8, 2), 3)


def start(data: Path) -> None:
    """A new process that imports the package and reads one sentence"""
    text = "김민수님 010-2345-6789, 서울 마포구 새싹로 12"
    programs = {"garim": "import garim; garim.detect", "ko-pii": "import ko_pii; ko_pii.detect_all"}
    runs = {
        name: partial(subprocess.run, [sys.executable, "-c", f"{code}({text!r})"], check=True)
        for name, code in programs.items()
    }
    best = race(runs, 9, time.perf_counter)
    label = f"{best['garim']:.2f} s against ko-pii's {best['ko-pii']:.2f} s"
    verdict(label, best["garim"] / best["ko-pii"], at_most=2)


def worst(data: Path) -> None:
    """Worst-case text, all kinds: time for 4 times the text (4 is linear, 16 quadratic)"""
    growth, slowest = {}, {}
    for unit in WORST_CASES:
        times = race(
            {size: partial(garim.detect, repeated(unit, size)) for size in (20_000, 80_000)}, 3
        )
        growth[unit] = times[80_000] / times[20_000]
        slowest[unit] = times[80_000] * MEGABYTE / 80_000
    for unit in sorted(growth, key=growth.get)[-3:]:
        verdict(f"growth on {unit!r}", growth[unit], at_most=6)
    for unit in sorted(slowest, key=slowest.get)[-3:]:
        verdict(f"seconds a megabyte on {unit!r}", slowest[unit])


def cells(data: Path) -> None:
    """Seconds for a million distinct cells"""
    columns = {
        "words": [f"정상 처리 {n:x}" for n in range(MEGABYTE)],
        "timestamps": [
            f"2024-03-{n % 28 + 1:02} 12:{n % 60:02}:{n % 59:02}.{n % 997}" for n in range(MEGABYTE)
        ],
        "codes": [f"ORD-{n:08}" for n in range(MEGABYTE)],
        "phones": [f"010-{2000 + n // 10_000}-{n % 10_000:04}" for n in range(MEGABYTE)],
    }
    scan_many = Scanner(FORMATTED).scan_many
    jobs = {f"scan_many, {name}": partial(scan_many, column) for name, column in columns.items()}
    jobs["canonical_many, phones"] = partial(canonical_many, "phone", columns["phones"])
    for name, seconds in race(jobs, 2).items():
        verdict(name, seconds)


PARTS = {"formatted": formatted, "all": all_kinds, "start": start, "worst": worst, "cells": cells}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    args = parser.parse_args()
    for name in args.parts or PARTS:
        print(f"\n{PARTS[name].__doc__}")
        PARTS[name](args.data)


if __name__ == "__main__":
    main()
