from math import log

import numpy as np
import pytest
from scipy import sparse

from bench.measures import calibration_error, diversity, npmi, paired

# Words 0 and 1 always meet, 2 is independent of them, 3 never meets them, 4 is in three
# documents, 5 and 6 are in all and 7 is in none. Counts above 1 must not matter.
DOCUMENTS = np.array(
    [
        [3, 1, 1, 0, 1, 1, 1, 0],
        [1, 9, 0, 0, 2, 1, 1, 0],
        [0, 0, 5, 1, 1, 1, 1, 0],
        [0, 0, 0, 1, 0, 1, 1, 0],
    ]
)


def topics(*word_lists):
    weights = np.full((len(word_lists), DOCUMENTS.shape[1]), 0.1)
    for row, words in zip(weights, word_lists, strict=True):
        row[words] = 1
    return weights


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csr_array])
@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ([0, 1], 1),
        ([0, 2], 0),
        ([0, 3], -1),
        ([0, 4], log(4 / 3) / log(2)),
        ([5, 6], 1),
        ([0, 7], -1),
    ],
)
def test_npmi_of_one_pair(container, pair, expected):
    assert npmi(topics(pair), container(DOCUMENTS), n_words=2) == pytest.approx(expected)


def test_npmi_is_the_mean_over_pairs_and_topics():
    first, second = (1 + 0 + 0) / 3, (1 - 1 - 1) / 3
    assert npmi(topics([0, 1, 2]), DOCUMENTS, n_words=3) == pytest.approx(first)
    both = topics([0, 1, 2], [0, 1, 3], [0, 1, 3])
    assert npmi(both, DOCUMENTS, n_words=3) == pytest.approx((first + 2 * second) / 3)


def test_diversity_counts_a_repeated_word_once():
    assert diversity(topics([0, 1, 2], [2, 3, 0]), n_words=3) == pytest.approx(4 / 6)


def test_diversity_looks_at_ten_words_by_default():
    falling = np.arange(15.0, 0, -1)
    assert diversity(np.array([falling, falling[::-1]])) == pytest.approx(15 / 20)


def test_calibration_errors_cancel_within_a_bin_but_not_across_bins():
    # 0.62 and 0.66 share the bin (9/15, 10/15], 0.68 is in the next, and 1 is in the last.
    probabilities = np.array([[0.62, 0.38], [0.34, 0.66], [0.68, 0.32], [0.0, 1.0]])
    error = calibration_error(probabilities, ["a", "a", "a", "a"], ["a", "b"])
    assert error == pytest.approx((2 * abs(0.64 - 0.5) + abs(0.68 - 1) + abs(1 - 0)) / 4)


def test_a_calibrated_model_has_no_error():
    probabilities = np.tile([0.25, 0.75], (4, 1))
    assert calibration_error(probabilities, [7, 7, 7, 3], [3, 7]) == 0


def test_columns_are_paired_one_to_one():
    first = np.random.default_rng(0).normal(size=(50, 3))
    correlations, matches = paired(first, 2 * first[:, [2, 0]] + 1)
    assert correlations == pytest.approx([1, 0, 1])
    assert matches.tolist() == [1, -1, 0]
