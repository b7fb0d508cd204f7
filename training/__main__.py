"""Train the name model: python -m training --data DIR"""

import argparse
from pathlib import Path
from random import Random
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import numpy as np
import torch

from garim.detect.names.clues import JUDGE, SIEVE
from garim.detect.names.lookup import Lookup
from garim.detect.names.network import WEIGHTS, Weights, unpack_table
from training.corpus import build_corpus
from training.fit import fit_judge, fit_sieve
from training.ordinary import common_given_names, ordinary_words
from training.sources import read_sources
from training.table import build_table, sheets
from training.traits import letter_traits, word_traits


def save(weights: Weights, path: Path) -> None:
    """Write an .npz file. The checks are random bytes: deflating them would only slow loading."""
    with ZipFile(path, "w") as archive:
        for name, array in weights.items():
            entry = ZipInfo(f"{name}.npy")
            entry.compress_type = ZIP_STORED if name == "checks" else ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                np.save(file, array)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds text/ and lists/")
    parser.add_argument("--english-words", type=Path, default="/usr/share/dict/american-english")
    parser.add_argument("--out", type=Path, default=WEIGHTS.parent)
    parser.add_argument("--passages", type=int, default=120_000)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)  # More threads would add in another order, and so round differently.

    sources = read_sources(args.data, args.english_words)
    corpus = list(sheets(build_corpus(args.data, sources, Random(args.seed), args.passages)))
    weights = build_table(corpus, word_traits(sources), letter_traits(sources))
    table, traits = unpack_table(weights), weights["traits"]
    cuts = np.concatenate([sheet.cuts for sheet in corpus])
    joins = np.concatenate([sheet.joins for sheet in corpus])
    print(f"{len(cuts):,} words, {len(weights['entries']):,} entries, {len(traits)} sets of traits")

    def rows(lookup: Lookup, wanted: np.ndarray) -> np.ndarray:
        masks = np.split(wanted, np.cumsum([len(sheet.words) for sheet in corpus])[:-1])
        pages = (lookup.rows(table, s.page, s.words[m]) for s, m in zip(corpus, masks, strict=True))
        return np.concatenate([page.T.astype(np.int32) for page in pages])

    everything = rows(Lookup(SIEVE, len(traits) - 1), np.ones(len(cuts), bool))
    weights["sieve"], scores = fit_sieve(everything, cuts > 0, traits)
    # The judge also learns from near misses: in new text, some of their like will pass.
    judged = scores > -1
    print(f"{judged.sum():,} words reach the judge")
    passed = rows(Lookup(JUDGE, len(traits) - 1), judged)
    weights |= fit_judge(passed, cuts[judged], joins[judged], traits, args.epochs)

    args.out.mkdir(parents=True, exist_ok=True)
    save(weights, args.out / WEIGHTS.name)
    lists = {
        "ordinary_words": ordinary_words(args.data, sources),
        "given_names": common_given_names(sources),
    }
    for name, listed in lists.items():
        (args.out / f"{name}.txt").write_text("\n".join(listed) + "\n", "utf-8")


if __name__ == "__main__":
    main()
