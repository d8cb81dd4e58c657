"""The EM loop of every variational model."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from slda_fast._execution import Corpus, Statistics
from slda_fast._lda import CorpusSize, DirichletTopics, Sweeps, learned_prior
from slda_fast._variational.e_step import supervised_pass
from slda_fast._variational.response import Response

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
