"""The untrained model: topics from LDA within each class, and coefficients that name the class."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Rows, Shard, ShardState, Statistics, Team
from slda_fast._unfolded.documents import HeldBack, Stream, as_matrix, rescaled
from slda_fast._unfolded.model import Floats
from slda_fast._unfolded.survey import Survey
from slda_fast._variational.blocks import Blocks, block_topics, quantile_edges
from slda_fast._variational.plain import Sweeps, plain_pass
from slda_fast._variational.start import random_topics
from slda_fast._variational.topics import CorpusSize, Topics

T = dict(
    shared=0.3,
    prop=0.5,
    bins=5,
    passes=((5, True),) * 5,
    la=0.1,
    eta=0.35,
    flat=3.4,
    most=50000,
    rshared=0.3,
    bg=0,
)


class Groups(NamedTuple):
    """The classes, or a real target's quantiles."""

    edges: NDArray[np.float64]
    weights: NDArray[np.float64]
    outputs: NDArray[np.float64]  # groups × outputs: what the response should say of each

    @classmethod
    def of(cls, rows: Rows, n_outputs: int, n_topics: int) -> "Groups":
        weights = rows.weights * (rows.label_weights > 0)
        if n_outputs > 1:
            totals = np.bincount(rows.targets.astype(np.intp), weights, n_outputs)
            return cls(np.arange(0.5, n_outputs - 1), totals, np.eye(n_outputs, dtype=np.float32))
        edges = quantile_edges(rows, min(T["bins"], n_topics))
        groups = np.searchsorted(edges, rows.targets)
        totals = np.bincount(groups, weights, len(edges) + 1)
        sums = np.bincount(groups, weights * rows.targets, len(edges) + 1)
        return cls(edges, totals, (sums / np.where(totals > 0, totals, 1))[:, None])

    def blocks(self, n_topics: int, by_size: bool) -> Blocks:
        """A large class is more varied, so `by_size` deals topics by the root of its size."""
        n_groups = len(self.weights)
        if not by_size or n_topics < n_groups:
            return Blocks(block_topics(n_groups, n_topics, shared_share=0), self.edges)
        shared = T["shared"] if self.outputs.shape[1] > 1 else T["rshared"]
        n_shared = max(0, min(round(n_topics * shared), n_topics - 3 * n_groups))
        claims, owned = self.weights ** T["prop"], np.ones(n_groups, np.intp)
        for _ in range(n_topics - n_shared - n_groups):
            owned[np.argmax(claims / (owned + 0.5))] += 1
        owners = np.repeat(np.eye(n_groups, dtype=bool), owned, axis=1)
        return Blocks(np.hstack([owners, np.ones((n_groups, n_shared), bool)]), self.edges)

    def first_coefficients(self, blocks: Blocks, rng: np.random.Generator) -> NDArray[np.float64]:
        """Outputs × topics, block-diagonal for classes. Blocks that overlap would tie some
        classes, so with fewer topics than classes they get noise too."""
        own = blocks.allowed & ~blocks.allowed.all(axis=0)
        if self.outputs.shape[1] == 1:
            return self.outputs.T @ own
        if len(own) <= own.shape[1]:
            return own.astype(np.float64)
        return own / own.sum(axis=1, keepdims=True).clip(1) ** 0.5 * T.get("ko", 1) + rng.normal(
            scale=T.get("kn", 0.2), size=own.shape
        )


def flat_topics(n_topics: int, n_words: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Topics × words."""
    return random_topics(n_words, n_topics, 0, rng).word_counts[:, :n_topics].T


class Sample(NamedTuple):
    """The documents that the start learns from, and how it sees them."""

    seed: int
    share: float
    held_back: HeldBack
    log_counts: bool
    word_weights: Floats
    mean_weight: float


def block_lda(
    corpus: Corpus,
    survey: Survey,
    blocks: Blocks,
    sample: Sample,
    pseudo_labels: object,
    rng: np.random.Generator,
) -> NDArray[np.float64]:
    """Topics × words, mixed with flat ones: a word that starts near 0 would take long to rise."""
    n_topics = blocks.allowed.shape[1]
    size, state = corpus.update(_draw_sample, sample, state=pseudo_labels)
    rounder = CorpusSize(**size).rounder
    topics, prior = (
        random_topics(corpus.n_words, n_topics, T["eta"], rng),
        np.full(n_topics, T["la"]),
    )
    for sweeps, restart in T["passes"]:
        statistics, state = corpus.update(
            _sample_pass, topics.factors(corpus.team), prior, Sweeps(sweeps, 1e-2), rounder, blocks,
            restart, state=state,
        )  # fmt: skip
        topics = Topics(statistics["word_counts"], topics.word_prior, n_topics)
    counts = topics.word_counts[:, :n_topics]
    counts += (T["flat"] * counts.sum(axis=0) + 1e-9) / corpus.n_words
    return counts.T


def sample_share(survey: Survey, n_topics: int) -> float:
    return min(1, max(T["most"], 200 * n_topics) / survey.documents)


def _draw_sample(
    shard: Shard, _team: Team, state: ShardState | None, sample: Sample
) -> tuple[Statistics, ShardState]:
    shard = sample.held_back.hide(shard)
    targets, labelled = shard.targets, shard.label_weights > 0
    if state:
        guesses = state["pseudo_labels"]
        guess = guesses[:, 0] if guesses.shape[1] == 1 else guesses.argmax(axis=1)
        targets, labelled = np.where(labelled, targets, guess), np.ones_like(labelled)
    rng = np.random.default_rng([sample.seed, Stream.SAMPLE, shard.first_row])
    drawn = (rng.random(shard.n_documents) < sample.share) & (shard.weights > 0)
    drawn &= labelled
    drawn[0] |= not drawn.any()
    counts = rescaled(as_matrix(shard)[drawn], sample.log_counts, sample.word_weights)
    rows = Rows(targets, labelled.astype(np.float64), shard.weights / sample.mean_weight)
    part = Shard.from_matrix(counts, rows[drawn])
    arrays = {name: values for name, values in vars(part).items() if np.ndim(values)}
    return {"tokens": part.lengths @ part.weights, "documents": part.weights.sum()}, arrays


def _sample_pass(shard, team, state, table, prior, sweeps, rounder, blocks, restart):
    arrays = {name: values for name, values in state.items() if name != "topic_counts"}
    part = Shard(**arrays, n_words=shard.n_words, first_row=shard.first_row)
    statistics, gamma = plain_pass(
        part, team, None if restart else state, table, prior, sweeps, rounder, blocks
    )
    return statistics, arrays | gamma
