"""Making room in a fitted network for more words, topics and outcomes."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._targets import Target
from slda_fast._themes.mentions import Floats
from slda_fast._themes.network import ThemeNetwork

_LEAST_PROBABILITY = 1e-9


def with_outputs(by_output: NDArray[Any], sources: NDArray[np.intp], axis: int) -> NDArray[Any]:
    """`sources` gives each output's earlier position, or -1 for a new one, which gets zeros."""
    zeros = np.zeros_like(by_output.take([0], axis=axis))
    return np.concatenate([by_output, zeros], axis=axis).take(sources, axis=axis)


def widened(
    old: ThemeNetwork,
    counts: sparse.csr_matrix,
    new_topics: Floats,
    target: Target,
    sources: NDArray[np.intp],
) -> ThemeNetwork:
    """A copy that is ready to train on `counts`, whose last columns are new words.

    A new word starts in the old topics as the texts that have it are shared among them.
    """
    network, n_old_words = copy.copy(old), old.n_features_in_
    more_words, more_topics = (0, counts.shape[1] - n_old_words), (0, len(new_topics))
    sizes = old._kept_statistics().tokens * old.topic_shares_ + 1
    of_new_words = (counts[:, n_old_words:].T @ old.transform(counts[:, :n_old_words]) / sizes).T
    # The words of a new topic must not make old ones look like it.
    is_claimed = new_topics.max(axis=0, initial=0)[n_old_words:] > of_new_words.max(axis=0)
    of_new_words[:, is_claimed] = 0
    topics = np.vstack([np.hstack([old.components_, of_new_words]), new_topics])
    topics = topics.clip(_LEAST_PROBABILITY)
    network.components_ = topics / topics.sum(axis=1, keepdims=True)
    network.n_components_, network.n_features_in_ = topics.shape
    if old.n_seeded:
        network.anchors_ = np.pad(old.anchors_, [(0, 0), more_words])

    def with_topics(values: NDArray[Any]) -> NDArray[Any]:
        return np.pad(values, [(0, 0)] * (values.ndim - 1) + [more_topics], "mean")

    network.doc_topic_prior_ = with_topics(old.doc_topic_prior_)
    network.topic_shares_ = np.pad(old.topic_shares_, more_topics)
    network.word_weights_ = np.pad(old.word_weights_, more_words, "maximum")
    network._earlier_components_ = np.zeros((0, *topics.shape))
    network._earlier_priors_ = np.zeros((0, len(topics)))
    network._coef_ = with_topics(with_outputs(old._coef_, sources, axis=1))
    network._intercept_ = with_outputs(old._intercept_, sources, axis=1)
    network._prior_moments_ = with_topics(old._prior_moments_)
    moments = np.pad(old._word_moments_, [more_words, (0, 0), (0, 0)], "median")
    network._word_moments_ = with_topics(moments)
    network._word_frequencies_ = np.pad(old._word_frequencies_, more_words)
    network._set_target(target)
    network._prepare_inference()
    return network
