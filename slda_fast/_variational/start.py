"""Where training starts: plain LDA, in which a document may at first use only its class's
topics and the shared ones. It restarts γ, which can lower the bound, so it is no part of EM."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, SampledCorpus
from slda_fast._kernels import aligned_zeros, padded
from slda_fast._lda.blocks import Blocks
from slda_fast._lda.doc_prior import learned_prior
from slda_fast._lda.plain import Sweeps, plain_counts, plain_pass
from slda_fast._lda.teacher import fit_teacher
from slda_fast._lda.topics import CorpusSize, Topics
from slda_fast._variational.em import Model, Progress
from slda_fast._variational.response import Response


class Stage(NamedTuple):
    """Some passes of plain LDA."""

    passes: int
    sweeps: Sweeps
    restarts: bool  # whether γ starts afresh in each pass, lest documents lock onto early topics
    blocks: Blocks | None = None
    tol: float = 0  # ends the stage once a pass gains less than this share of the bound


_RELEASE = Stage(1, Sweeps(10, 1e-2), restarts=True)
# Plain passes cost a fraction of supervised ones, so they do the early converging.
_SETTLE = Stage(30, Sweeps(3, 1e-2), restarts=False, tol=5e-4)
# Blocks that leave less of the labels unexplained than this are kept without a rival.
_WELL_EXPLAINED = 0.15
# The blocks have seen the labels that judge them, so the rival may leave this many times as much.
_HANDICAP = 1.15
# The rival is a full run of LDA, which a large corpus would spend more on than on EM.
_RIVALS_DOCUMENTS, _RIVALS_DOCUMENTS_FOR_A_TOPIC = 50_000, 500
_COLD_PASS = Stage(1, Sweeps(50, 0, relative_change=3e-3), restarts=True)
_MOST_PRIOR_PASSES, _PRIOR_TOL = 100, 2e-3


def random_topics(
    n_words: int, n_topics: int, word_prior: float, rng: np.random.Generator
) -> Topics:
    """Nearly flat: λ is within 17% of 1, which only breaks the ties between topics."""
    counts = aligned_zeros((n_words, padded(n_topics)), np.float64)
    counts[:, :n_topics] = 0.83 + 0.34 * rng.random((n_words, n_topics), dtype=np.float32)
    return Topics(counts, word_prior, n_topics)


def split_pairs(topics: Topics, blocks: Blocks | None) -> Topics:
    """Where a class has only a pair of other classes' topics, deals its words between the two.
    Left alone, they would all go to one, and the class could not be told from that one's owner."""
    if blocks is None or topics.n_topics >= len(blocks.allowed):
        return topics
    n_words, width = topics.word_counts.shape
    dealt = (np.arange(n_words)[:, None] + np.arange(width)) % 2
    return replace(topics, word_counts=topics.word_counts * dealt)


def run_stages(
    corpus: Corpus, topics: Topics, prior: NDArray[np.float64], stages: list[Stage]
) -> tuple[Topics, Any]:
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
            topics = Topics(statistics["word_counts"], topics.word_prior, topics.n_topics)
            bound += statistics["bound"]
            if stage.tol and abs(bound - last_bound) < stage.tol * abs(bound):
                break
            last_bound = bound
    return topics, state


def _learn_prior(
    corpus: Corpus, topics: Topics, prior: NDArray[np.float64]
) -> tuple[Topics, NDArray[np.float64], Any]:
    """Plain LDA with α learned, until α settles. Each pass restarts γ: documents that stay
    locked onto few topics would pull α far below its true value."""
    for _ in range(_MOST_PRIOR_PASSES):
        topics, state = run_stages(corpus, topics, prior, [_COLD_PASS])
        last_prior, prior = prior, learned_prior(corpus, state, prior)
        if np.abs(prior - last_prior).sum() < _PRIOR_TOL * prior.sum():
            break
    return topics, prior, state


def blocked_stages(blocks: Blocks) -> list[Stage]:
    return [Stage(4, Sweeps(6, 1e-2), True, blocks), Stage(8, Sweeps(3, 1e-2), False, blocks)]


def unblocked_stages() -> list[Stage]:
    return [Stage(20, Sweeps(20, 1e-2), restarts=True), _SETTLE]


def first_model(
    corpus: Corpus,
    topics: Topics,
    prior: NDArray[np.float64],
    blocks: Blocks | None,
    blank: Response,
    learns_prior: bool,
) -> Progress:
    """EM's starting point, from nearly flat topics.

    Text predicts best from the blocks as they are. Where classes share their words, as image
    codewords do, blocks fit poorly, and plain LDA from there does better. The choice goes by
    how well each predicts the training labels from label-free proportions.
    """
    if blocks:
        blocks = blocks._replace(teacher=fit_teacher(corpus, blocks.edges))
    stages = blocked_stages(blocks) if blocks else unblocked_stages()
    topics, first_state = run_stages(corpus, split_pairs(topics, blocks), prior, stages)
    if learns_prior:
        topics, prior, first_state = _learn_prior(corpus, topics, prior)
    if learns_prior or blocks is None:
        response = blank.fitted_to_counts(corpus, first_state)
        return Progress.at(Model(topics, prior, response), first_state)

    share = max(_RIVALS_DOCUMENTS, _RIVALS_DOCUMENTS_FOR_A_TOPIC * len(prior)) / corpus.n_documents
    sample = SampledCorpus(corpus, share) if share < 0.5 else corpus
    _, state = sample.update(
        plain_counts, topics.factors(corpus.team), prior, _RELEASE.sweeps, None
    )
    response = blank.fitted_to_counts(sample, state)
    unexplained = response.unexplained(sample, state)
    if unexplained > _WELL_EXPLAINED:
        del state
        released, state = run_stages(sample, topics, prior, [_RELEASE, _SETTLE])
        rival = response.fitted_to_counts(sample, state)
        if rival.unexplained(sample, state) < _HANDICAP * unexplained:
            del first_state, topics
            if sample is not corpus:
                released, state = run_stages(corpus, released, prior, [_RELEASE])
            return Progress.at(Model(released, prior, rival), state)
    return Progress.at(Model(topics, prior, response), first_state)
