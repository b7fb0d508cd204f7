"""Column rules beside presidio-structured, and new tokens beside encrypting them."""

import argparse
import os
import random
import tempfile
from datetime import date, timedelta
from itertools import count
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import garim
from benchmarks.harness import race, verdict

COLUMNS = ["id", "name", "phone", "email", "rrn", "branch", "premium", "joined"]
PASSED = [{"match": name, "mode": "pass"} for name in ("id", "branch", "premium", "joined")]
MASKED = [
    {"match": "name", "mode": "full"},
    {"match": "phone", "mode": "partial", "keep_tail": 4},
    {"match": "email", "mode": "partial", "keep_head": 2},
    {"match": "rrn", "mode": "null"},
]


def customers(size: int) -> list[tuple[object, ...]]:
    draw = random.Random(1)
    syllables = "민서준지우하윤도현수영진은재"
    return [
        (
            n,
            draw.choice("김이박최정") + "".join(draw.choices(syllables, k=2)),
            f"010-{number // 10_000:04}-{number % 10_000:04}",
            f"user{n}@example.com",
            f"{draw.randrange(10**6):06}-{draw.randrange(10**6, 3 * 10**6)}",
            f"제{draw.randrange(300)}지점",
            draw.randrange(10, 900) * 1000,
            str(date(2015, 1, 1) + timedelta(draw.randrange(4000))),
        )
        for n, number in enumerate(draw.sample(range(2 * 10**7, 10**8), size))
    ]


def new_gate(folder: Path) -> garim.Gate:
    policy = Path(tempfile.mkdtemp(dir=folder), "garim.yaml")
    policy.write_text("users: {me: {}}\n")
    return garim.Gate.open(policy)


def column_rules(session: garim.Session, rows: list[tuple[object, ...]], rounds: int) -> float:
    import pandas
    from presidio_anonymizer import OperatorConfig
    from presidio_structured import StructuredAnalysis, StructuredEngine

    frame = pandas.DataFrame(rows, columns=COLUMNS)
    stars = {"masking_char": "*", "chars_to_mask": 9}
    operators = {
        "name": OperatorConfig("replace", {"new_value": "****"}),
        "phone": OperatorConfig("mask", {**stars, "from_end": False}),
        "email": OperatorConfig("mask", {**stars, "from_end": True}),
        "rrn": OperatorConfig("redact"),
    }
    peer, mapping = StructuredEngine(), StructuredAnalysis({name: name for name in operators})
    best = race(
        {
            "presidio": lambda: peer.anonymize(frame.copy(), mapping, operators),
            "frame": lambda: session.mask_table(frame, PASSED + MASKED),
            "tuples": lambda: session.mask_table(rows, PASSED + MASKED, columns=COLUMNS),
        },
        rounds,
    )
    print({name: f"{seconds:.4f} s" for name, seconds in best.items()})
    return best["presidio"] / max(best["frame"], best["tuples"])


def new_tokens(folder: Path, phones: list[str], rounds: int) -> float:
    rows = [(phone,) for phone in phones]
    rule = [{"match": "phone", "mode": "token", "kind": "phone"}]
    cipher = AESGCM(AESGCM.generate_key(256))
    gates = [new_gate(folder) for _ in range(rounds)]
    unused = iter(gates)

    def encrypt() -> list[bytes]:
        return [
            (nonce := os.urandom(12)) + cipher.encrypt(nonce, phone.encode(), b"me phone %d" % n)
            for n, phone in zip(count(1), phones)
        ]

    def issue() -> None:
        with next(unused) as gate:
            gate.session("me").mask_table(rows, rule, columns=["phone"])

    best = race({"encrypt": encrypt, "tokens": issue}, rounds)
    print({name: f"{seconds:.2f} s" for name, seconds in best.items()})
    return best["tokens"] / best["encrypt"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="not needed: the rows are generated")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["rules", "tokens"])
    options = parser.parse_args()
    rows = customers(options.rows)
    size = f"{len(rows):,}"
    with tempfile.TemporaryDirectory() as name, new_gate(Path(name)) as gate:
        if options.only != "tokens":
            small = column_rules(gate.session("me"), rows[:100], 50)
            verdict(
                "column rules, 100 x 8, audit included: times presidio-structured",
                small,
                at_least=2,
            )
            large = column_rules(gate.session("me"), rows, 2)
            verdict(f"column rules, {size} x 8: times presidio-structured", large, at_least=15)
        if options.only != "rules":
            cost = new_tokens(Path(name), [str(row[2]) for row in rows], 3)
            verdict(f"{size} new tokens: cost over encrypting them", cost, at_most=6)


if __name__ == "__main__":
    main()
