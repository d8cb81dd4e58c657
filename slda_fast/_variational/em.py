"""Variational EM: its two steps, the loop over a corpus, and the online step over a batch."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from slda_fast import _kernels
from slda_fast._execution import Corpus, Shard, ShardState, Statistics, Team
from slda_fast._kernels import aligned_zeros, pad_prior, padded
from slda_fast._lda import (
    Blocks,
    CorpusSize,
    DirichletTopics,
    Sweeps,
    WordCounter,
    WordTable,
    learned_prior,
    length_terms,
    plain_counts,
)
from slda_fast._variational.response import Response, ResponseArrays

# Ranges whose statistics are held at once, before they are added in order.
_RANGES_AT_ONCE = 128

# The share of itself by which rounding may lower the objective.
ROUNDING = 1e-6
# The labels are a small share of the objective, so `tol` alone could stop before they act.
LEAST_ITERATIONS = 5
# A corpus whose φ has no more floats than this keeps it; see kept_phi.pxi.
_MOST_KEPT_PHI = 2**20
# The retries after the objective falls. Each has the share of the response's step to keep, the
# multiple of the sweeps to allow, and the first step of φ's exponent. The response's step follows
# the true gradient, so a short enough one gains.
_RETRIES = ((0.5, 4, 1), (0.1, 16, 1e-2), (0.0, 128, 1e-4))

_PLAIN_SWEEPS = Sweeps(20, 1e-2)


def supervised_pass(
    shard: Shard,
    team: Team,
    state: ShardState,
    table: WordTable,
    prior: NDArray[np.float64],
    response: ResponseArrays,
    label_weight: float,
    sweeps: Sweeps,
    rounder: float,
    keeps_phi: bool = False,
) -> tuple[Statistics, ShardState]:
    """The E-step over one shard."""
    n_rows, width = response.weights.shape
    counts = aligned_zeros((shard.n_documents, width))
    offsets = aligned_zeros((shard.n_documents, padded(n_rows)))
    alpha, bounds = pad_prior(prior), np.empty(shard.n_documents)
    counter = WordCounter(shard, team, width)
    last_log_phi = state.get("log_phi") if sweeps.resuming_step else None
    kept = {"log_phi": aligned_zeros((len(shard.words), width))} if keeps_phi else {}

    def work(start: int, stop: int, rank: int) -> tuple[NDArray[np.float64], int]:
        counts[start:stop] = state["topic_counts"][start:stop]
        if "offsets" in state:  # narrower than ours when the noise row has just been added
            offsets[start:stop, : state["offsets"].shape[1]] = state["offsets"][start:stop]
        statistics = aligned_zeros((response.statistics_rows, width), np.float64)
        swept = _kernels.active.infer_supervised(
            shard, start, stop, *table, alpha, response, label_weight, counts, offsets,
            sweeps.most, sweeps.mean_change * len(prior), sweeps.resuming_step, bounds,
            counter.of_thread(rank), rounder, statistics, last_log_phi, kept.get("log_phi"),
        )  # fmt: skip
        return statistics, swept

    entry_work = width * (response.statistics_rows + 20 + min(sweeps.most, 10) * (2 * n_rows + 20))
    ranges = shard.ranges(entry_work, 30 * entry_work)
    response_statistics, swept_entries = np.zeros((response.statistics_rows, width)), 0
    for first in range(0, len(ranges), _RANGES_AT_ONCE):
        batch = ranges[first : first + _RANGES_AT_ONCE]
        for statistics, swept in team.map(work, batch, counter.n_threads):
            response_statistics += statistics
            swept_entries += swept
    totals = {
        "word_counts": counter.total(),
        "bound": (bounds + length_terms(shard, prior)) @ shard.weights,
        "response": response_statistics,
        "swept_entries": swept_entries,
    }
    return totals, {"topic_counts": counts, "offsets": offsets, **kept}


class ObjectiveFellWarning(ConvergenceWarning):
    """EM stopped early, because no retry kept its objective from falling."""


class EMModel(NamedTuple):
    topics: DirichletTopics
    prior: NDArray[np.float64]  # α
    response: Response


class Priors(NamedTuple):
    """Other priors for a model. None keeps the model's own."""

    doc_topic: NDArray[np.float64] | None
    topic_word: float | None

    def applied_to(self, model: EMModel) -> EMModel:
        topics = replace(model.topics, word_prior=self.topic_word or model.topics.word_prior)
        prior = model.prior if self.doc_topic is None else self.doc_topic
        return model._replace(topics=topics, prior=prior)


class EMSettings(NamedTuple):
    max_iter: int
    tol: float
    sweeps: Sweeps
    learns_prior: bool
    least_iterations: int = LEAST_ITERATIONS


@dataclass(frozen=True)
class EMProgress:
    """All that EM carries from one iteration to the next."""

    model: EMModel  # after the last M-step
    state: Any  # a handle to the documents' state after the last E-step
    last_response: Response  # the one that the last E-step saw
    history: tuple[float, ...] = ()
    stopped: bool = False

    @classmethod
    def at(cls, model: EMModel, state: Any) -> "EMProgress":
        return cls(model, state, model.response)


def expect(
    corpus: Corpus, model: EMModel, state: Any, sweeps: Sweeps, size: CorpusSize, scale: float = 1
) -> tuple[float, Statistics, Any]:
    """The E-step: the objective (each document counted `scale` times), statistics and state."""
    table, topics_bound = model.topics.table_and_bound(corpus.team, log_space=True)
    response = model.response
    statistics, state = corpus.update(
        supervised_pass, table, model.prior, response.arrays(), response.label_weight, sweeps,
        size.rounder, size.entries * table.values.shape[1] <= _MOST_KEPT_PHI, state=state,
    )  # fmt: skip
    objective = scale * statistics["bound"] + topics_bound + response.log_prior()
    return float(objective), statistics, state


def maximise(
    corpus: Corpus,
    model: EMModel,
    state: Any,
    statistics: Statistics,
    learns_prior: bool,
    scale: float = 1,
) -> EMModel:
    """The M-step, with each document counted `scale` times."""
    word_counts = statistics["word_counts"] if scale == 1 else scale * statistics["word_counts"]
    return EMModel(
        replace(model.topics, word_counts=word_counts),
        learned_prior(corpus, state, model.prior) if learns_prior else model.prior,
        model.response.maximised(corpus, state, statistics, scale),
    )


def iterate(corpus: Corpus, progress: EMProgress, settings: EMSettings) -> Iterator[EMProgress]:
    """Yields after each iteration, until one gains less than `tol` of the objective."""
    size = CorpusSize.of(corpus)
    while not progress.stopped and len(progress.history) < settings.max_iter:
        progress = _iteration(corpus, progress, settings, size)
        yield progress


def _iteration(
    corpus: Corpus, progress: EMProgress, settings: EMSettings, size: CorpusSize
) -> EMProgress:
    last = progress.history[-1] if progress.history else -np.inf
    may_stop = settings.tol > 0 and len(progress.history) + 1 >= settings.least_iterations
    for model, sweeps in _attempts(progress, settings.sweeps):
        objective, statistics, state = expect(corpus, model, progress.state, sweeps, size)
        if objective >= last - ROUNDING * abs(last):
            return EMProgress(
                maximise(corpus, model, state, statistics, settings.learns_prior),
                state,
                model.response,
                (*progress.history, objective),
                stopped=may_stop and objective - last < settings.tol * abs(objective),
            )
        del statistics, state
    # The objective's terms can cancel. Within their rounding, float32 can take EM no further.
    document_terms = progress.last_response.largest_term() + 40 * len(progress.model.prior)
    if not last - objective <= 1e-7 * (size.documents * document_terms + 100 * size.tokens):
        warnings.warn(
            f"The objective fell from {last:.8g} to {objective:.8g}, so EM stopped after "
            f"{len(progress.history)} iterations and kept the model from before the fall.",
            ObjectiveFellWarning,
            stacklevel=2,
        )
    kept = progress.model._replace(response=progress.last_response)
    return replace(progress, model=kept, stopped=True)


def _attempts(progress: EMProgress, sweeps: Sweeps) -> Iterator[tuple[EMModel, Sweeps]]:
    yield progress.model, sweeps
    for step, effort, first_step in _RETRIES:
        response = progress.last_response.toward(progress.model.response, step)
        harder = Sweeps(min(sweeps.most * effort, 2**31), sweeps.mean_change / effort, first_step)
        yield progress.model._replace(response=response), harder


def stochastic_step(
    batch: Corpus,
    model: EMModel,
    blocks: Blocks | None,
    settings: EMSettings,
    scale: float,
    step: float,
) -> tuple[EMModel, float]:
    """The next model, and the batch's estimate of the last one's objective.

    This is stochastic variational inference (Hoffman, Blei, Wang and Paisley 2013): one iteration
    on a batch that stands for the corpus, and a step of the way to its result.

    No earlier γ exists, so plain sweeps find one, within the document's blocks if there are any.
    A shared topic would meet each word first, and so grow until it had taken them all.
    """
    blocks = blocks and blocks.unshared()
    table = model.topics.factors(batch.team)
    _, state = batch.update(plain_counts, table, model.prior, _PLAIN_SWEEPS, blocks)
    size = CorpusSize.of(batch)
    objective, statistics, state = expect(batch, model, state, settings.sweeps, size, scale)
    goal = maximise(batch, model, state, statistics, settings.learns_prior, scale)
    word_counts = (1 - step) * model.topics.word_counts + step * goal.topics.word_counts
    stepped = EMModel(
        replace(model.topics, word_counts=word_counts),
        (1 - step) * model.prior + step * goal.prior,
        model.response.toward(goal.response, step),
    )
    return stepped, objective
