"""Telling a subject from pure tone, such as "great, love, perfect"."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._themes.loadings import is_top_word, own_loadings, unit_rows

_TOP_WORDS = 10
# A theme is tone if the label explains more than this share of its top words' covariance.
_TONE_SHARE = 0.4
# A theme follows the label if that explains more than this share of its variance.
_LEAST_VARIANCE_SHARE = 0.02
# Chance explains a share of about 1 / texts, so a small corpus must show this many times that.
_TIMES_CHANCE = 25
# Where this share of the themes follow the label, the classes are subjects, as news sections are.
_SHARE_FOLLOWING_SUBJECTS = 0.8


def is_tone(
    topics: NDArray[np.floating], counts: sparse.csr_matrix, groups: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """For each theme, whether its top words occur together only because they share a label.

    The words of a subject occur together within each group of labels too: "lost" goes with "bag"
    among the complaints, but "great" does not go with "perfect" among the compliments.
    `groups` gives each text's class or quantile.
    """
    loadings = own_loadings(topics).astype(np.float64)
    loadings *= is_top_word(loadings, _TOP_WORDS)
    used = np.flatnonzero(loadings.any(axis=1))
    rows, loadings = unit_rows(counts, binary=True)[:, used], loadings[used]

    members = sparse.csr_matrix((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    sizes = members.getnnz(axis=1)
    mean = np.asarray(rows.mean(axis=0)).ravel()
    shifts = (members @ rows).toarray() / sizes.clip(1)[:, None] - mean
    variance = (rows @ loadings).var(axis=0)
    # Each sum runs over the pairs of different words.
    covariance = variance - (np.asarray(rows.power(2).mean(axis=0)).ravel() - mean**2) @ loadings**2
    between = sizes / len(groups) @ ((shifts @ loadings) ** 2 - shifts**2 @ loadings**2)
    follows_label = between > _LEAST_VARIANCE_SHARE * variance
    are_subjects = follows_label.mean() >= _SHARE_FOLLOWING_SUBJECTS
    beats_chance = between > _TIMES_CHANCE / len(groups) * variance
    return follows_label & beats_chance & (between > _TONE_SHARE * covariance) & ~are_subjects
