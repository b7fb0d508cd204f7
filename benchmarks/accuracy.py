"""Accuracy of `garim.detect` with default settings, kind by kind.

    python -m benchmarks.accuracy --data DATA [--part test|development]

Rules were written against the even rows of each set, so the test part is the odd rows. The name
model trained on KLUE and UNER, so there both parts are the tenth of the rows that it never saw.
"""

import argparse
import json
import re
from pathlib import Path

import garim
from benchmarks.accuracy_score import UNSCORED, Document, Tally, tally
from benchmarks.harness import verdict
from garim.detect.span import Span

TRAINED_ON = ("klue", "en_uner")
LABELLED = ("kopii_gen", "maskingtape", "en_presidio", *TRAINED_ON)
MOST_FALSE_FINDS = {"clean_law": 3, "clean_chat": 10}
FULL_KOREAN_NAME = re.compile("[가-힣]{3}")


def read_set(data: Path, name: str) -> list[Document]:
    with (data / "text" / f"{name}.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [
        Document(row["text"], [Span(s["start"], s["end"], s["kind"]) for s in row["spans"]])
        for row in rows
    ]


def part_of(data: Path, name: str, part: str) -> list[Document]:
    documents = read_set(data, name)
    return documents[::10] if name in TRAINED_ON else documents[part == "test" :: 2]


def scored(documents: list[Document]) -> dict[str, Tally]:
    return tally(documents, [garim.detect(document.text) for document in documents])


def only_full_names(document: Document, surnames: set[str]) -> Document:
    """Leave unscored every name but those of three syllables that open with a Korean surname."""

    def relabelled(label: Span) -> Span:
        name = document.text[label.start : label.end]
        is_full = FULL_KOREAN_NAME.fullmatch(name) and name[0] in surnames
        return label if is_full else label._replace(kind=UNSCORED)

    return Document(document.text, [relabelled(label) for label in document.labels])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=["test", "development"], default="test")
    args = parser.parse_args()

    totals = {}
    for name in LABELLED:
        print(f"\n{name:<16}{'values':>8}{'precision':>11}{'F1':>8}{'leak-free':>11}")
        for kind, counts in scored(part_of(args.data, name, args.part)).items():
            figures = f"{counts.precision:11.3f}{counts.f1:8.3f}{counts.leak_free_recall:11.3f}"
            print(f"{kind:<16}{counts.labelled:8}{figures}")
            totals[name] = counts
    surnames = set((args.data / "lists" / "surnames_by_rank.txt").read_text("utf-8").split())
    full_names = [only_full_names(row, surnames) for row in part_of(args.data, "klue", args.part)]

    print()
    verdict("kopii_gen, leak-free recall", totals["kopii_gen"].leak_free_recall, at_least=0.95)
    verdict("kopii_gen, F1", totals["kopii_gen"].f1, at_least=0.94)
    verdict("KLUE person F1, full Korean names", scored(full_names)["all"].f1, at_least=0.93)
    verdict("KLUE person F1, all", totals["klue"].f1, at_least=0.80)
    verdict("en_presidio, leak-free recall", totals["en_presidio"].leak_free_recall, at_least=0.82)
    for name, most in MOST_FALSE_FINDS.items():
        documents = part_of(args.data, name, args.part)
        size = sum(len(document.text.encode()) for document in documents)
        false_finds = scored(documents)["all"]["false"] * 100_000 / size
        verdict(f"{name}, false finds per 100 KB", false_finds, at_most=most)


if __name__ == "__main__":
    main()
