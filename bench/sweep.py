"""The supervised φ sweep's time and its share of the processor's peak, on each instruction set.

    python -m bench.sweep FOLDER

FOLDER holds the corpus folders `20ng-paper` and `stackoverflow`. The topics and the coefficients
are random. A sweep's time is the difference between a pass of many sweeps and a pass of one. Its
share counts only the two products: 2 K C multiply-adds for each distinct word of a document.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from time import thread_time

import numpy as np
from scipy import sparse

from bench.corpora import load_corpus
from bench.tables import print_header, print_row
from slda_fast import _kernels
from slda_fast._execution import Rows, Shard, Team
from slda_fast._execution.counts import canonical_counts
from slda_fast._kernels import aligned_copy, aligned_zeros, pad_prior, padded
from slda_fast._lda import DirichletTopics
from slda_fast._lda.plain import even_counts
from slda_fast._variational.softmax import SoftmaxResponse

# The corpus, how many of its documents, K and C.
CASES = {
    "Newsgroup posts": ("20ng-paper", 1000, 60, 20),
    "Five-word titles": ("stackoverflow", 4000, 60, 20),
    "200 classes": ("20ng-paper", 200, 60, 200),
    "16 topics": ("20ng-paper", 1000, 16, 20),
}
MANY_SWEEPS = 9
NEVER_CONVERGED = -1.0
# Other work on the machine only adds time, and a short call often escapes it.
N_PARTS = 40


def seconds(call: Callable[[], object]) -> float:
    began = thread_time()
    call()
    return thread_time() - began


class Case:
    def __init__(self, counts: sparse.csr_matrix, n_topics: int, n_classes: int) -> None:
        rng = np.random.default_rng(0)
        n_documents, n_words = counts.shape
        ones = np.ones(n_documents)
        rows = Rows(np.arange(n_documents, dtype=float)[:, None] % n_classes, ones[:, None], ones)
        self.shard = Shard.from_matrix(canonical_counts(counts), rows)
        parameters = 0.05 + rng.exponential(size=(n_topics, n_words)) ** 3
        topics = DirichletTopics.from_parameters(parameters, 0.05)
        self.table, _ = topics.table_and_bound(Team(1), log_space=True)
        self.word_counts = aligned_copy(topics.word_counts)
        weights = rng.normal(scale=3, size=(n_classes, n_topics))
        self.response = SoftmaxResponse(
            1, 0, True, weights, np.zeros(n_classes), np.zeros(0), "lbfgs"
        ).arrays()
        self.multiply_adds = 2 * n_topics * n_classes

    def times(self, n_sweeps: int) -> list[float]:
        """Seconds for each part of the documents, over the number of entries in all."""
        shard, response = self.shard, self.response
        counts = even_counts(shard, response.n_topics)
        prior = pad_prior(np.full(response.n_topics, 0.1))
        offsets = aligned_zeros((shard.n_documents, padded(response.n_classes)))
        statistics = aligned_zeros((response.statistics_rows, len(prior)), np.float64)
        arguments = (
            *self.table, prior, response, 1, counts, offsets, n_sweeps, NEVER_CONVERGED, 0,
            np.empty(shard.n_documents), self.word_counts, 0, statistics, None, None,
        )  # fmt: skip
        cuts = np.linspace(0, shard.n_documents, N_PARTS + 1, dtype=int)
        return [
            seconds(partial(_kernels.active.infer_supervised, shard, start, stop, *arguments))
            / len(shard.words)
            for start, stop in pairwise(cuts)
        ]


def peak_multiply_adds() -> float:
    """The active target's float32 multiply-adds a second, on registers alone."""
    run = partial(_kernels.active.run_multiply_adds, 10**6, 0.5)
    return run()[0] / seconds(run)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.sweep", description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--rounds", type=int, default=15, help="each time is the least of these")
    arguments = parser.parse_args()
    print_header("Case", "Target", "Sweep, ns an entry", "Share of peak")
    for name, (corpus, n_documents, *sizes) in CASES.items():
        case = Case(load_corpus(arguments.folder / corpus).X_train[:n_documents], *sizes)
        for target in _kernels.available_targets():
            _kernels.active = _kernels.load_target(target)
            rounds = [
                (case.times(1), case.times(MANY_SWEEPS), peak_multiply_adds())
                for _ in range(arguments.rounds)
            ]
            one, many, peaks = map(np.array, zip(*rounds, strict=True))
            sweep = (many.min(axis=0) - one.min(axis=0)).sum() / (MANY_SWEEPS - 1)
            share = case.multiply_adds / sweep / peaks.max()
            print_row(name, target, f"{sweep * 1e9:.0f}", f"{share:.0%}")


if __name__ == "__main__":
    main()
