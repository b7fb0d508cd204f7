"""A million-name dictionary against the bare matcher: python -m benchmarks.dictionary --data DIR"""

import argparse
import json
import os
import time
from multiprocessing import get_context
from pathlib import Path
from random import Random

from ahocorasick_rs import AhoCorasick

from benchmarks.harness import race, verdict
from garim.detect.lexicon import Lexicon


def invent_names(data: Path, count: int) -> list[str]:
    """Return distinct names, common surnames and given names being the likeliest to be drawn."""
    surnames = (data / "lists" / "surnames_by_rank.txt").read_text("utf-8").split()
    rows = (data / "lists" / "given_names.tsv").read_text("utf-8").splitlines()
    births = {name: int(number) ** 0.3 for name, number in (row.split("\t") for row in rows)}
    births = {name: weight for name, weight in births.items() if len(name) <= 3}
    random, names = Random(1), dict[str, None]()
    while len(names) < count:
        heads = random.choices(surnames, [1 / (n + 9) for n in range(len(surnames))], k=count)
        tails = random.choices(list(births), list(births.values()), k=count)
        names |= dict.fromkeys(map(str.__add__, heads, tails, strict=True))
    return list(names)[:count]


def _resident_mb() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def _cost_of_building(listing: str) -> tuple[float, float]:
    """Return the megabytes kept and the seconds taken. Runs in a new process, with a clean heap."""
    before, start = _resident_mb(), time.process_time()
    lexicon = Lexicon({"person": listing.split("\n")})
    lexicon.detect("이상한 정산서류")  # Loads the everyday words too.
    return _resident_mb() - before, time.process_time() - start


def _race_bare(title: str, lexicon: Lexicon, names: list[str], data: Path) -> None:
    bare = AhoCorasick(names, store_patterns=False)
    for corpus in ("kopii_gen", "klue", "clean_law", "clean_chat"):
        rows = (data / "text" / f"{corpus}.jsonl").read_text("utf-8").splitlines()
        text = "\n".join(json.loads(row)["text"] for row in rows)[:450_000]
        # A string keeps its UTF-8 form once asked for it, so each round gets a new one.
        times = race(
            {
                "garim": lambda text=text: lexicon.detect(text + " "),
                "bare": lambda text=text: bare.find_matches_as_indexes(text + " "),
            },
            rounds=15,
        )
        size, label = len(text.encode()) / 1e6, f"{title}, {corpus}"
        found = len(lexicon.detect(text)) / size
        verdict(f"{label}, {found:,.0f} finds per MB: MB/s", size / times["garim"])
        verdict(f"{label}: share of bare speed", times["bare"] / times["garim"], at_least=0.8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--names", type=int, default=1_000_000)
    args = parser.parse_args()
    names = invent_names(args.data, args.names)
    with get_context("spawn").Pool(1) as pool:
        megabytes, seconds = pool.apply(_cost_of_building, ["\n".join(names)])
    verdict(f"{len(names):,} names: MB kept", megabytes, at_most=100)
    verdict(f"{len(names):,} names: seconds to build", seconds)

    lexicon = Lexicon({"person": names})
    _race_bare("all names", lexicon, names, args.data)
    longer = [name for name in names if len(name) > 2]
    _race_bare("no two-syllable names", Lexicon({"person": longer}), longer, args.data)

    few = {"person": names[:8], "account": ["110-452-987654"], "address": ["서울 마포구 새싹로 12"]}
    small, chunk = (
        Lexicon(few),
        "말씀하신 보험금은 다음 주 월요일까지 등록된 계좌로 입금될 예정입니",
    )
    times = race(
        {
            "build from 10 values": lambda: [Lexicon(few) for _ in range(200)],
            "settle a chunk, 10 values": lambda: [small.settled(chunk) for _ in range(200)],
            "settle a chunk, all names": lambda: [lexicon.settled(chunk) for _ in range(200)],
            "detect in a sentence, all names": lambda: [lexicon.detect(chunk) for _ in range(200)],
        }
    )
    for job, taken in times.items():
        verdict(f"{job}: microseconds", taken / 200 * 1e6)


if __name__ == "__main__":
    main()
