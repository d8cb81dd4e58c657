"""The start of variational EM: stages of plain LDA over the whole corpus.

A document may at first use only its group's topics and the shared ones. The stages restart γ,
which can lower the bound, so they are no part of EM.
"""

from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, sampled
from slda_fast._lda.blocks import Blocks
from slda_fast._lda.doc_prior import learned_prior
from slda_fast._lda.plain import Sweeps, plain_counts, plain_pass
from slda_fast._lda.pseudo_labels import fit_pseudo_labeller
from slda_fast._lda.starts.first_topics import flat_start, seeded_topics
from slda_fast._lda.topics import CorpusSize, DirichletTopics

AnyLabelModel = TypeVar("AnyLabelModel", bound="LabelModel")


class LabelModel(Protocol):
    """A model of the labels given z̄, by which two starts are compared."""

    def fitted_to_counts(self: AnyLabelModel, corpus: Corpus, state: Any) -> AnyLabelModel: ...

    def unexplained(self, corpus: Corpus, state: Any) -> float: ...


class Stage(NamedTuple):
    """Some passes of plain LDA."""

    passes: int
    sweeps: Sweeps
    restarts: bool  # whether γ starts afresh in each pass, lest documents lock onto early topics
    blocks: Blocks | None = None
    tol: float = 0  # ends the stage once a pass gains less than this share of the bound


# The first pass in which every document may use every topic.
_FREE_PASS = Stage(1, Sweeps(10, 1e-2), restarts=True)
# Plain passes cost a fraction of supervised ones, so they do the early converging.
_SETTLE = Stage(30, Sweeps(3, 1e-2), restarts=False, tol=5e-4)
_UNBLOCKED_STAGES = [Stage(20, Sweeps(20, 1e-2), restarts=True), _SETTLE]
# Blocks that leave less of the labels unexplained than this are kept without trying free LDA.
_WELL_EXPLAINED = 0.15
# The blocks were built from the labels on which they are scored, which flatters them. So free LDA
# is preferred even if it leaves this many times as much unexplained.
_ALLOWANCE_FOR_FREE_LDA = 1.15
# Free LDA would cost a large corpus more than EM does, so it is tried on a sample of the larger
# of these sizes.
_SAMPLE_DOCUMENTS = 50_000
_SAMPLE_DOCUMENTS_FOR_A_TOPIC = 500
_COLD_PASS = Stage(1, Sweeps(50, 0, relative_change=3e-3), restarts=True)
_MOST_PRIOR_PASSES = 100
_PRIOR_TOL = 2e-3


def run_stages(
    corpus: Corpus, topics: DirichletTopics, prior: NDArray[np.float64], stages: list[Stage]
) -> tuple[DirichletTopics, Any]:
    """The topics after the stages, and a handle to the documents' topic counts."""
    rounder, state = CorpusSize.of(corpus).rounder, None
    for stage in stages:
        last_bound = -np.inf
        for _ in range(stage.passes):
            if stage.tol:
                table, bound = topics.table_and_bound(corpus.team, log_space=False)
            else:
                table, bound = topics.factors(corpus.team), 0.0
            statistics, state = corpus.update(
                plain_pass, table, prior, stage.sweeps, rounder, stage.blocks, stage.tol > 0,
                state=None if stage.restarts else state,
            )  # fmt: skip
            topics = DirichletTopics(statistics["word_counts"], topics.word_prior, topics.n_topics)
            bound += statistics["bound"]
            if stage.tol and abs(bound - last_bound) < stage.tol * abs(bound):
                break
            last_bound = bound
    return topics, state


def _learn_prior(
    corpus: Corpus, topics: DirichletTopics, prior: NDArray[np.float64]
) -> tuple[DirichletTopics, NDArray[np.float64], Any]:
    """Plain LDA with α learned, until α settles. Each pass restarts γ: documents that stay
    locked onto few topics would pull α far below its true value."""
    for _ in range(_MOST_PRIOR_PASSES):
        topics, state = run_stages(corpus, topics, prior, [_COLD_PASS])
        last_prior, prior = prior, learned_prior(corpus, state, prior)
        if np.abs(prior - last_prior).sum() < _PRIOR_TOL * prior.sum():
            break
    return topics, prior, state


def refined_topics(
    corpus: Corpus, topics: DirichletTopics, prior: NDArray[np.float64]
) -> DirichletTopics:
    """The given topics after the passes of a start that has no blocks."""
    return run_stages(corpus, topics, prior, _UNBLOCKED_STAGES)[0]


def _blocked_stages(blocks: Blocks) -> list[Stage]:
    return [Stage(4, Sweeps(6, 1e-2), True, blocks), Stage(8, Sweeps(3, 1e-2), False, blocks)]


def staged_start(
    corpus: Corpus,
    prior: NDArray[np.float64],
    word_prior: float,
    blocks: Blocks | None,
    blank: AnyLabelModel,
    learns_prior: bool,
    seeded: bool,
    rng: np.random.Generator,
) -> tuple[DirichletTopics, NDArray[np.float64], AnyLabelModel, Any]:
    """The first topics, α and regression, and a handle to the documents' topic counts.

    Text is predicted best from the blocks as they are. Where classes share their words, as image
    codewords do, blocks fit poorly, and free LDA from there does better. The choice goes by
    how well each predicts the training labels from label-free proportions.
    """
    if blocks and not blocks.labeller:
        blocks = blocks._replace(labeller=fit_pseudo_labeller(corpus, blocks.groups))
    if blocks and seeded:
        topics = seeded_topics(corpus, blocks, word_prior, rng)
    else:
        topics = flat_start(corpus.n_words, len(prior), word_prior, rng, blocks)
    stages = _blocked_stages(blocks) if blocks else _UNBLOCKED_STAGES
    topics, first_state = run_stages(corpus, topics, prior, stages)
    if learns_prior:
        topics, prior, first_state = _learn_prior(corpus, topics, prior)
    if learns_prior or blocks is None:
        return topics, prior, blank.fitted_to_counts(corpus, first_state), first_state

    share = max(_SAMPLE_DOCUMENTS, _SAMPLE_DOCUMENTS_FOR_A_TOPIC * len(prior)) / corpus.n_documents
    sample = sampled(corpus, share) if share < 0.5 else corpus
    _, state = sample.update(
        plain_counts, topics.factors(corpus.team), prior, _FREE_PASS.sweeps, None
    )
    regression = blank.fitted_to_counts(sample, state)
    unexplained = regression.unexplained(sample, state)
    if unexplained > _WELL_EXPLAINED:
        del state
        free_topics, state = run_stages(sample, topics, prior, [_FREE_PASS, _SETTLE])
        free_regression = regression.fitted_to_counts(sample, state)
        if free_regression.unexplained(sample, state) < _ALLOWANCE_FOR_FREE_LDA * unexplained:
            del first_state, topics
            if sample is not corpus:
                free_topics, state = run_stages(corpus, free_topics, prior, [_FREE_PASS])
            return free_topics, prior, free_regression, state
    return topics, prior, regression, first_state
