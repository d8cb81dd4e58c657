"""Nanoseconds an entry in each kernel: on each instruction set, and at awkward sizes.

    python -m bench.kernels DATA

DATA holds the corpus folders `20ng-paper` and `stackoverflow`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from bench.corpora import load_corpus
from bench.peers.environment import describe_environment
from bench.sweeps import SweepTimer, peak_multiply_adds
from bench.tables import print_header, print_row
from bench.timed_fits import with_more_words
from slda_fast import _kernels

N_TOPICS, N_CLASSES = 60, 20
ROUNDS = 6


def print_targets(counts: sparse.csr_matrix) -> None:
    """The share counts only the sweep's two products: 2 K C multiply-adds an entry."""
    print_header("Target", "Peak, G FMA/s", "Supervised sweep, ns", "Share of peak",
                 "Plain sweep, ns", "Unfolded step, ns")  # fmt: skip
    timer, chosen = SweepTimer(counts, N_TOPICS, N_CLASSES), _kernels.active
    figures = {}
    for target in [*_kernels.available_targets()] * ROUNDS:
        _kernels.active = _kernels.load_target(target)
        peak = peak_multiply_adds(timer.watch)
        figures[target] = peak, timer.supervised(), timer.plain(), timer.unfolded()
    for target, (peak, seconds, plain, unfolded) in figures.items():
        print_row(
            target, f"{peak / 1e9:.0f}", f"{seconds * 1e9:.1f}",
            f"{2 * N_TOPICS * N_CLASSES / seconds / peak:.0%}",
            f"{plain * 1e9:.1f}", f"{unfolded * 1e9:.0f}",
        )  # fmt: skip
    _kernels.active = chosen


def awkward_cases(
    counts: sparse.csr_matrix, short: sparse.csr_matrix
) -> Iterator[tuple[str, sparse.csr_matrix, int, int]]:
    """A name, the documents, K and C."""
    for n_topics in (16, 17, 33, 60, 128, 257, 500):
        yield f"K = {n_topics}", counts, n_topics, N_CLASSES
    yield "5-word documents", short, N_TOPICS, N_CLASSES
    yield "200 classes", counts, N_TOPICS, 200

    spread = with_more_words(counts)
    yield f"{spread.shape[1]:,} words", spread, N_TOPICS, N_CLASSES

    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(1, 50_001)
    books = sparse.csr_matrix(rng.multinomial(10**6, zipf / zipf.sum(), size=N_CLASSES))
    yield "Documents of a million tokens", books, N_TOPICS, N_CLASSES


def print_cliffs(counts: sparse.csr_matrix, short: sparse.csr_matrix) -> None:
    timers = {name: SweepTimer(*case) for name, *case in awkward_cases(counts, short)}
    for _ in range(ROUNDS):
        times = [
            np.array([timer.supervised(), timer.unfolded()]) / len(timer.prior) * 1e9
            for timer in timers.values()
        ]
    print_header("Case", "Supervised sweep, ns an entry and topic", "Over the best",
                 "Unfolded step, ns an entry and topic", "Over the best")  # fmt: skip
    for name, row, ratios in zip(timers, times, times / np.min(times, axis=0), strict=True):
        print_row(name, f"{row[0]:.2f}", f"{ratios[0]:.1f}×", f"{row[1]:.2f}", f"{ratios[1]:.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.kernels", description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--documents", type=int, default=2000, help="of each corpus")
    args = parser.parse_args()
    counts = load_corpus(args.data / "20ng-paper").X_train[: args.documents]
    print(f"{describe_environment()['processor']}; K = {N_TOPICS}, C = {N_CLASSES} unless stated")
    print_targets(counts)
    print_cliffs(counts, load_corpus(args.data / "stackoverflow").X_train[: 7 * args.documents])


if __name__ == "__main__":
    main()
