"""Stochastic gradient descent on the wording's weights.

Two models are trained. The pilot never sees the held-back labels, and its scores for them fit the
blend with the themes. The other sees every label. Nothing is kept for a document between its
visits, and the only regulariser is the small sum of the rates.
"""

import math
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._execution import Checkpoint, Corpus, Rows, Shard, Statistics, Team
from slda_fast._unfolded.epochs import Epochs, LocalSteps, Values, run_epochs
from slda_fast._unfolded.held_back import NOTHING_HELD_BACK, HeldBack, SeedUse
from slda_fast._unfolded.losses import Descent, Loss
from slda_fast._wording.blend import Validation
from slda_fast._wording.feature_rates import FeatureSums, LabelMeans, sum_features
from slda_fast._wording.model import (
    Features,
    Floats,
    LinearModel,
    padded_table,
    squared_idf,
    table_width,
)

# The number of epochs for up to so many labelled documents.
_EPOCHS = ((2_000, 6), (10_000, 4), (200_000, 3), (math.inf, 2))
# If at most this share of the documents is held back, the pilot is the only model.
_NEGLIGIBLE_SHARE = 0.02
_EPOCHS_PER_PILOT_EPOCH = 3
_INTERCEPT_RATE = 0.1
# A sorted file's shards take turns in slices of no fewer documents than this.
_LEAST_TURN = 32
# The kernel returns to Python, for Ctrl-C, after about this many entries × outputs.
_MOST_WORK_IN_A_CALL = 2**27
# A feature that a lane meets fewer times than this in a round has its mean change enlarged.
_FEW_VISITS = 120


class Learner(NamedTuple):
    """A LinearModel in training. The kernel changes its table and its intercept in place."""

    table: Floats
    intercept: Floats
    squared_norms: Floats
    vector_weights: Floats
    feature_rates: Floats
    held_back: HeldBack  # the documents whose labels it must not see


class DescentProgress(NamedTuple):
    """All that training carries from one epoch to the next."""

    learners: list[Learner]  # the model and its pilot, or one that is both
    history: list[float]
    converged: bool = False  # never: the rate must fall to 0

    def saved(self) -> dict[str, Any]:
        """The progress as a checkpoint holds it. Later releases must read these names."""
        models = [{"table": one.table, "intercept": one.intercept} for one in self.learners]
        return {"models": models, "history": self.history}

    def resumed(self, saved: dict[str, Any]) -> "DescentProgress":
        """Overwrites these learners' weights."""
        for learner, model in zip(self.learners, saved["models"], strict=True):
            learner.table[:], learner.intercept[:] = model["table"], model["intercept"]
        return DescentProgress(self.learners, saved["history"])


class DescentTotals(NamedTuple):
    """The learners and the epoch's running totals, which pass from shard to shard."""

    learners: list[Learner]
    n_visited: float  # documents
    log_likelihood: float


class DescentEpoch(NamedTuple):
    """The settings that every visit of an epoch shares."""

    seed: int
    number: int
    n_epochs: int
    n_documents: int  # that are labelled
    features: Features
    loss: Loss
    descent: Descent
    mean_weight: float


class Visits(NamedTuple):
    """The documents of one call of the kernel, in the order of their visits."""

    rows: NDArray[np.int64]
    rates: Floats
    targets: Floats
    label_weights: Floats
    curvature: float
    intercept_rate: float
    margin: float


class Trained(NamedTuple):
    weights: Floats  # rows of the table × outputs, with each word's pieces folded into its row
    word_norms: Floats  # the idf² that each word's row stands for
    intercept: Floats
    frequencies: Floats  # of the features
    n_documents: float
    validation: Validation
    base_scores: NDArray[np.float64]  # that predict the labels' base rates


def train(
    corpus: Corpus,
    features: Features,
    loss: Loss,
    held_back: HeldBack,
    seed: int,
    checkpoint: Checkpoint | None = None,
    verbose: int = 0,
) -> Trained:
    """Fits the wording to a corpus whose columns `features` describes."""
    epochs = Epochs(corpus, loss, seed, _LEAST_TURN)
    means = LabelMeans.of(corpus, loss)
    descent = loss.descent(means.weighted_targets)
    rng = np.random.default_rng([seed, SeedUse.WORDING])
    seen, unseen = sum_features(corpus, features, loss, means, held_back, rng)
    sums, learners = seen, [_untrained(features, seen, descent, held_back)]
    if unseen.n_documents > _NEGLIGIBLE_SHARE * seen.n_documents:
        sums = seen.plus(unseen)
        learners.insert(0, _untrained(features, sums, descent, NOTHING_HELD_BACK))
    n_labelled = max(epochs.labels["labelled"], 1)
    n_epochs = next(n for most_documents, n in _EPOCHS if n_labelled <= most_documents)

    def next_epoch(progress: DescentProgress) -> DescentProgress:
        number = len(progress.history)
        epoch = DescentEpoch(
            seed, number, n_epochs, n_labelled, features, loss, descent, means.loss_weight
        )
        totals = DescentTotals(progress.learners, 0, 0)
        steps = WordingSteps(totals, epoch, sums.frequencies)
        totals = epochs.relay(visit, totals, number, epoch, in_parallel=steps)
        return DescentProgress(totals.learners, [*progress.history, totals.log_likelihood])

    progress, checkpoint = DescentProgress(learners, []), checkpoint or Checkpoint(seed)
    if resumed := checkpoint.resume():
        progress = progress.resumed(resumed.progress)
    learners = run_epochs(progress, next_epoch, n_epochs, checkpoint, verbose, "Wording").learners

    final, pilot = (LinearModel(*learners[i][:4]) for i in (0, -1))
    parts = corpus.total(_score_held_back, features, pilot, held_back)
    scores = np.concatenate(parts["scores"])[:, : loss.n_outputs].astype(np.float64)
    word_norms = final.fold(features)
    return Trained(
        final.table[:, : loss.n_outputs],
        word_norms,
        final.intercept[: loss.n_outputs],
        sums.frequencies,
        sums.n_documents,
        Validation(scores, Rows.joined(parts["rows"])),
        descent.first_intercept,
    )


def _untrained(
    features: Features, sums: FeatureSums, descent: Descent, held_back: HeldBack
) -> Learner:
    n_dimensions = features.vectors.shape[1]
    shape = features.n_features + n_dimensions, table_width(len(descent.first_intercept))
    model = LinearModel.over(
        features,
        _kernels.aligned_zeros(shape),
        padded_table(descent.first_intercept),
        squared_idf(sums.frequencies, sums.n_documents),
    )
    return Learner(*model, sums.with_vector_rates(sums.rates(), features), held_back)


def visit(
    shard: Shard,
    team: Team,
    _state: None,
    totals: DescentTotals,
    epoch: DescentEpoch,
    turn: int = 0,
    n_turns: int = 1,
) -> DescentTotals:
    """Trains each learner on one of `n_turns` random slices of the shard, on a thread of its own.

    A heavy document is visited several times, since one long step would stop short.
    """
    learners, n_visited, log_likelihood = totals
    weights = shard.weights[:, None] * shard.label_weights / epoch.mean_weight
    heaviest = weights.max(axis=1)
    n_visits = np.where(heaviest > 0, np.rint(heaviest).clip(1), 0).astype(np.int64)
    rng = np.random.default_rng([epoch.seed, SeedUse.WORDING, epoch.number + 1, shard.first_row])
    rows = rng.permutation(np.repeat(np.arange(shard.n_documents), n_visits))[turn::n_turns]
    places = np.cumsum(np.append(n_visited, 1 / n_visits[rows]))
    # A pilot beside the model has only the first few epochs, in which it takes longer steps.
    lengths = [epoch.n_epochs, math.ceil(epoch.n_epochs / _EPOCHS_PER_PILOT_EPOCH)][: len(learners)]
    elapsed = epoch.number + places[:-1] / epoch.n_documents
    rates = [
        (epoch.descent.total_rate / n * (1 - elapsed / n).clip(0)).astype(np.float32)
        for n in lengths
        if epoch.number < n
    ]
    targets = shard.targets[rows].astype(np.float32)
    label_weights = (weights[rows] / n_visits[rows, None]).astype(np.float32)

    width = learners[0].table.shape[1]
    work = int(np.diff(shard.starts)[rows].sum()) * max(width, _kernels.PADDING)
    n_calls = work // _MOST_WORK_IN_A_CALL + 1
    is_seen = [~learner.held_back.rows(shard)[rows] for learner in learners[: len(rates)]]

    def train_one(start: int, stop: int, i: int, _next: int, _rank: int) -> float:
        part = start + np.flatnonzero(is_seen[i][start:stop])
        by_visit = rows[part], rates[i][part], targets[part], label_weights[part]
        plan = Visits(*by_visit, epoch.descent.curvature, _INTERCEPT_RATE, epoch.descent.margin)
        return _kernels.active.train_wording(
            shard, plan, epoch.features, learners[i], epoch.loss.kernel_number, epoch.loss.n_outputs
        )

    each_learner = list(pairwise(range(len(rates) + 1)))
    for start, stop in pairwise(i * len(rows) // n_calls for i in range(n_calls + 1)):
        log_likelihood += team.map(partial(train_one, start, stop), each_learner)[0]
    return DescentTotals(learners, float(places[-1]), log_likelihood)


class WordingSteps(LocalSteps[DescentTotals]):
    """Merges the weights that a cluster's lanes have trained side by side.

    It averages the changes in common features, which every lane has learnt alike, and adds up
    those in rare ones, of which each lane has seen only a part.
    """

    summed = ("log_likelihood",)

    def __init__(self, totals: DescentTotals, epoch: DescentEpoch, frequencies: Floats) -> None:
        self.visit, self.epoch, self.frequencies = visit, epoch, frequencies
        self.n_rows = len(totals.learners[0].table)
        learners = [learner._replace(table=learner.table[:0]) for learner in totals.learners]
        self.without_tables = totals._replace(learners=learners)

    def n_documents(self, shard: Shard) -> int:
        return int(np.count_nonzero(shard.weights * shard.labelled))

    def values(self, totals: DescentTotals) -> Values:
        """The weights to merge, without the padding, which may be most of a table."""
        outputs = slice(self.epoch.loss.n_outputs)
        return {
            "tables": np.stack([learner.table[:, outputs] for learner in totals.learners]),
            "intercepts": np.stack([learner.intercept[outputs] for learner in totals.learners]),
            "log_likelihood": totals.log_likelihood,
        }

    def totals(self, values: Values, n_visited: float = 0) -> DescentTotals:
        parts = zip(
            self.without_tables.learners, values["tables"], values["intercepts"], strict=True
        )
        learners = [
            learner._replace(table=padded_table(table), intercept=padded_table(intercept))
            for learner, table, intercept in parts
        ]
        return self.without_tables._replace(
            learners=learners, n_visited=n_visited, log_likelihood=values["log_likelihood"]
        )

    def epoch_of(self, n_documents: int) -> DescentEpoch:
        return self.epoch._replace(n_documents=n_documents)

    def gains(self, n_lanes: int, n_rounds: int) -> Values:
        visits = self.frequencies / np.float32(n_lanes * n_rounds)
        gains = np.ones((self.n_rows, 1), np.float32)  # every text has the vectors' dimensions
        gains[: len(visits), 0] = (_FEW_VISITS / visits.clip(1e-6)).clip(1, n_lanes)
        return {"tables": gains}


def _score_held_back(
    shard: Shard,
    _team: Team,
    _state: None,
    features: Features,
    pilot: LinearModel,
    held_back: HeldBack,
) -> Statistics:
    """Scores the held-back documents. They come as lists, which the sum over shards joins."""
    rows = np.flatnonzero(held_back.rows(shard))
    return {"scores": [pilot.scores(shard, features, rows)], "rows": [shard.rows[rows]]}
