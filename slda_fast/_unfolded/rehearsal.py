"""How far a batch moves a fitted model, and the made-up texts that stand in for the earlier ones.

A model keeps no texts. Trained on a batch of one class alone, it would learn to predict that class
for everything. So it also trains on counts drawn from what it has counted, with its own predictions
as their labels (pseudo-rehearsal), and it moves only by the share of all the rows that it has then
trained on.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from slda_fast._execution import Rows
from slda_fast._targets import Target
from slda_fast._unfolded.losses import loss_for
from slda_fast._unfolded.network import Network

Array = NDArray[np.float64]

# A batch is lopsided if an output's mean is this many standard errors from the earlier one, or more
# where there are several outputs.
_STANDARD_ERRORS = 2
_LEAST_FAIR_SAMPLE = 20  # labels; fewer can be lopsided without showing it
# Made-up texts are this many times as many as would even out the batch's labels.
_SURPLUS = 4
_MOST_TEXTS = 30_000
_LENGTH_SHAPE = 3  # of the gamma distribution of their lengths
_TOPICS_IN_A_TEXT = 3
_NUMBER_TILT = 4  # a number's effects, as log odds between its high texts and its low ones


@dataclass(frozen=True)
class Rehearsal:
    """What a batch's labels call for. With no made-up text, the batch is learnt alone."""

    earlier: Target
    batch_share: float  # of all the rows so far
    rehearsed: float  # the share of the earlier rows for which the made-up texts stand
    n_texts: int
    is_fair: bool
    pace: Array  # for each output, from 0 to 1: the batch's share of its rows, over the largest

    @classmethod
    def plan(cls, earlier: Target, rows: Rows, n_earlier: float) -> Rehearsal:
        """`rows` are the batch's labelled ones, and `n_earlier` the number of earlier labels."""
        n_rows, even = len(rows.weights), np.ones(earlier.n_outputs)
        batch_share = n_rows / max(n_rows + n_earlier, 1)
        if not n_rows or not n_earlier:
            return cls(earlier, batch_share, 0, 0, True, even)
        weights = rows.weights[:, None] * (rows.label_weights > 0) / rows.weights.mean()
        sums, sizes = loss_for(earlier).output_sums(rows.targets, weights)
        means = earlier.output_means
        variances = means * (1 - means) if earlier.is_rate else 1
        errors = np.abs(sums - sizes * means) / np.sqrt(sizes * variances + 0.5)
        by_chance = _STANDARD_ERRORS + np.sqrt(np.log(len(errors)))
        if errors.max() < by_chance and not sums[~earlier.is_seen].any():
            return cls(earlier, batch_share, 0, 0, n_rows >= _LEAST_FAIR_SAMPLE, even)

        shares = earlier.batch_shares(sums, sizes, n_earlier)
        n_lacking = max(shares.max() * (n_rows + n_earlier) - n_rows, 0)
        n_texts = min(_SURPLUS * n_lacking, n_earlier)
        pace, rehearsed = shares / shares.max(), n_texts / n_earlier
        return cls(earlier, batch_share, rehearsed, min(round(n_texts), _MOST_TEXTS), False, pace)

    def step(self, batch_share: Array | float) -> Array:
        """How far a weight moves toward its trained value, given the batch's share of its rows.

        The errors of fair samples cancel, so they move it by the root of their share.
        """
        share = np.asarray(batch_share + (1 - batch_share) * self.rehearsed)
        return np.sqrt(share) if self.is_fair else share

    def texts_of_features(
        self, rates: Array, effects: NDArray[np.floating], rng: np.random.Generator
    ) -> sparse.csr_matrix:
        """Texts × features, in which each feature is present at its rate.

        `effects` is features × outputs: what each adds to a usual text's scores. A text is drawn
        for one outcome, with p(feature | outcome) ∝ rate × p(outcome | feature).
        """
        if self.earlier.is_rate:
            sizes = self.earlier.output_means + 1e-12
        else:
            effects = _NUMBER_TILT * np.hstack([effects, -effects])
            sizes = np.ones(effects.shape[1])
        sizes = sizes / sizes.sum()
        outcomes = softmax(effects + np.log(sizes, dtype=np.float32), axis=1)
        # This is the mean count at which a text of random length has the feature at its rate.
        means = _LENGTH_SHAPE * ((1 - rates.clip(0, 0.99)) ** (-1 / _LENGTH_SHAPE) - 1)
        return _drawn(means, outcomes, rng.multinomial(self.n_texts, sizes), means.sum(), rng)

    def texts_of_topics(
        self, network: Network, rng: np.random.Generator, n_jobs: int | None
    ) -> tuple[sparse.csr_matrix, Rows]:
        """Counts of the themes' words, with labels drawn from the network's predictions."""
        seen, n_parts = network.statistics, _TOPICS_IN_A_TEXT * self.n_texts
        topics = network.topics.T * network.topic_shares
        topics /= topics.sum(axis=1, keepdims=True)
        sizes = rng.multinomial(n_parts, network.topic_shares / network.topic_shares.sum())
        length = seen.mean_length(log_counts=False) / _TOPICS_IN_A_TEXT
        parts = _drawn(seen.frequencies, topics, sizes, length, rng)
        counts = sum(parts[rows] for rows in np.split(rng.permutation(n_parts), _TOPICS_IN_A_TEXT))
        scores = network.infer(counts, n_jobs)[0] @ network.coef.T + network.intercept
        return counts, self.labels(scores, rng)

    def labels(self, scores: Array, rng: np.random.Generator | None = None) -> Rows:
        targets = self.earlier.imitated(scores, rng)
        return Rows(targets, np.ones(targets.shape), np.ones(len(targets)))


def _drawn(
    frequencies: Array,
    groups: NDArray[np.floating],
    sizes: NDArray[np.int64],
    mean_length: float,
    rng: np.random.Generator,
) -> sparse.csr_matrix:
    """Counts of `sizes[g]` texts for each group g. `groups` is p(g | column), by column."""
    lengths = np.ceil(rng.gamma(_LENGTH_SHAPE, mean_length / _LENGTH_SHAPE, sizes.sum()))
    starts, columns = np.append(0, lengths.astype(np.int64).cumsum()), []
    n_entries = np.diff(starts[np.append(0, sizes.cumsum())])
    for group in np.flatnonzero(sizes):
        masses = frequencies * groups[:, group] + 1e-30
        repeats = rng.multinomial(n_entries[group], masses / masses.sum())
        columns.append(rng.permutation(np.repeat(np.arange(len(masses), dtype=np.int32), repeats)))
    arrays = np.ones(starts[-1], np.float32), np.concatenate(columns), starts
    counts = sparse.csr_matrix(arrays, (len(lengths), len(frequencies)))
    counts.sum_duplicates()
    return counts
