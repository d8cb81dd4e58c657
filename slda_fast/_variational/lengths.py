"""Checks of the documents' lengths and counts, by which the default fit adapts."""

from dataclasses import replace
from functools import partial

import numpy as np

from slda_fast._execution import Corpus, Shard, Statistics, Team, changed

# A document counts for at most this many documents of typical length. One that is far longer would
# take whole topics for itself.
_MOST_TYPICAL_LENGTHS = 100
_LARGE_COUNT = 5


def with_lengths_capped(corpus: Corpus) -> Corpus:
    """The corpus with less weight on any document that is far longer than the geometric mean."""
    sums = corpus.total(_sums)
    typical = np.exp(sums["log_lengths"] / sums["weight"]) if sums["weight"] else 1
    return changed(corpus, partial(_capped, _MOST_TYPICAL_LENGTHS * typical))


def has_large_counts(corpus: Corpus) -> bool:
    """Whether a document typically has each of its words many times, as with image codewords."""
    sums = corpus.total(_sums)
    return bool(sums["log_mean_counts"] > np.log1p(_LARGE_COUNT) * sums["weight"])


def _sums(shard: Shard, _team: Team, _state: None) -> Statistics:
    weights = shard.weights * (shard.lengths > 0)
    mean_counts = shard.lengths / np.maximum(np.diff(shard.starts), 1)
    return {
        "weight": weights.sum(),
        "log_lengths": weights @ np.log1p(shard.lengths),
        "log_mean_counts": weights @ np.log1p(mean_counts),
    }


def _capped(most_tokens: float, shard: Shard) -> Shard:
    return replace(shard, weights=shard.weights / np.maximum(shard.lengths / most_tokens, 1))
