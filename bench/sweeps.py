"""Times the sweeps of the kernels, apart from what surrounds them.

A sweep's time is the difference between a pass of many sweeps and a pass of one.
"""

from collections.abc import Callable
from functools import partial
from time import thread_time

import numpy as np
from scipy import sparse

from slda_fast import UnfoldedSLDAClassifier, _kernels
from slda_fast._execution import Rows, Shard, Team
from slda_fast._execution.counts import canonical_counts
from slda_fast._lda.plain import Sweeps, even_counts, infer
from slda_fast._lda.topics import DirichletTopics
from slda_fast._variational.e_step import supervised_pass
from slda_fast._variational.softmax import SoftmaxResponse

_MANY = 9
_NEVER_CONVERGED = -1.0


class Stopwatch:
    """Keeps each call's least time on each target. Other tenants of a machine only ever add time,
    and for seconds on end, so a benchmark goes round all its cases several times."""

    def __init__(self) -> None:
        self._least: dict[tuple[str, object], float] = {}

    def least(self, name: object, call: Callable[[], object], repeats: int = 2) -> float:
        """The first call can pay for fresh pages of memory, which the next one reuses."""
        key = _kernels.active.__name__, name
        for _ in range(repeats):
            began = thread_time()
            call()
            self._least[key] = min(thread_time() - began, self._least.get(key, np.inf))
        return self._least[key]


def peak_multiply_adds(watch: Stopwatch) -> float:
    """The active target's float32 multiply-adds a second, on registers alone."""
    count, _ = _kernels.active.run_multiply_adds(10**6, 0.5)
    return count / watch.least("peak", lambda: _kernels.active.run_multiply_adds(10**6, 0.5), 10)


class SweepTimer:
    """Random topics and coefficients over the given documents."""

    def __init__(self, counts: sparse.csr_matrix, n_topics: int, n_classes: int) -> None:
        rng = np.random.default_rng(0)
        n_documents, n_words = counts.shape
        ones = np.ones(n_documents)
        rows = Rows(np.arange(n_documents, dtype=float)[:, None] % n_classes, ones[:, None], ones)
        self.shard, self.team = Shard.from_matrix(canonical_counts(counts), rows), Team(1)
        self.counts, self.watch = counts, Stopwatch()
        self.prior = np.full(n_topics, 0.1)
        parameters = 0.05 + rng.exponential(size=(n_topics, n_words)) ** 3
        self.topics = DirichletTopics.from_parameters(parameters, 0.05)
        weights = rng.normal(scale=3, size=(n_classes, n_topics))
        self.response = SoftmaxResponse(
            1, 0, True, weights, np.zeros(n_classes), np.zeros(0), "lbfgs"
        ).arrays()

    def supervised(self) -> float:
        """Seconds an entry, for one exact sweep."""
        table, _ = self.topics.table_and_bound(self.team, log_space=True)
        state = {"topic_counts": even_counts(self.shard, len(self.prior))}

        swept = {}

        def run(n_sweeps: int) -> None:
            sweeps = Sweeps(n_sweeps, _NEVER_CONVERGED)
            statistics, _ = supervised_pass(
                self.shard, self.team, state, table, self.prior, self.response, 1, sweeps, 0
            )
            swept[n_sweeps] = statistics["swept_entries"]

        many, one = (self.watch.least(("supervised", n), partial(run, n)) for n in (_MANY, 1))
        return (many - one) / (swept[_MANY] - swept[1])

    def plain(self) -> float:
        """Seconds an entry, for one label-free sweep."""
        table = self.topics.factors(self.team)

        def seconds(n_sweeps: int) -> float:
            sweeps = Sweeps(n_sweeps, _NEVER_CONVERGED)
            run = partial(infer, self.shard, self.team, table, self.prior, sweeps)
            return self.watch.least(("plain", n_sweeps), run)

        return (seconds(4 * _MANY + 1) - seconds(1)) / (4 * _MANY * len(self.shard.words))

    def unfolded(self) -> float:
        """Seconds an entry, for one epoch: every layer forward and back, and the optimiser."""

        def seconds(n_epochs: int) -> float:
            model = UnfoldedSLDAClassifier(
                len(self.prior), init="random", calibrate=False, max_iter=n_epochs, tol=0,
                n_jobs=1, random_state=0,
            )  # fmt: skip
            run = partial(model.fit, self.counts, self.shard.targets[:, 0])
            return self.watch.least(("unfolded", n_epochs), run)

        return (seconds(7) - seconds(1)) / (6 * len(self.shard.words))
