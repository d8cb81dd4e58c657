"""How well topics' words go together, and how well topics predict a document's other words."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import sparse

# Added to each joint probability, as Röder, Both and Hinneburg (2015) and gensim do.
_EPSILON = 1e-12
# The share of each prediction that comes from the corpus's frequencies, so that no word has none.
_BACKGROUND_SHARE = 0.1
_ENTRIES_AT_ONCE = 20_000


def coherence(counts: sparse.csr_matrix, topics: Sequence[Sequence[int]]) -> np.ndarray:
    """Each topic's mean normalised pointwise mutual information, over the pairs of its columns.

    Probabilities are shares of the documents. A word that none has is left out, and a topic that
    is left with no pair gets NaN.
    """
    means = []
    for joint, by_chance in _pairs(counts, topics):
        smoothed = joint + _EPSILON
        npmi = np.where(joint == 1, 1, np.log(smoothed / by_chance) / -np.log(smoothed))
        means.append(npmi.mean() if len(npmi) else np.nan)
    return np.array(means)


def meetings(counts: sparse.csr_matrix, topics: Sequence[Sequence[int]]) -> np.ndarray:
    """The observed and the expected co-occurrences of each topic's words, as two rows.

    Each is a number of documents, summed over the topic's pairs of words. Unlike NPMI, their ratio
    does not fall with fewer documents.
    """
    sums = [[joint.sum(), by_chance.sum()] for joint, by_chance in _pairs(counts, topics)]
    return counts.shape[0] * np.array(sums).T


def _pairs(
    counts: sparse.csr_matrix, topics: Sequence[Sequence[int]]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each topic, its pairs' probabilities, and the products of their words'."""
    present = sparse.csc_matrix(counts > 0, dtype=np.float64)
    for columns in topics:
        words = present[:, list(columns)]
        words = words[:, words.getnnz(axis=0) > 0]
        joint = (words.T @ words).toarray() / counts.shape[0]
        first, second = np.triu_indices(len(joint), 1)
        yield joint[first, second], joint[first, first] * joint[second, second]


def completion_perplexity(
    counts: sparse.csr_matrix,
    infer: Callable[[sparse.csr_matrix], np.ndarray],
    topics: np.ndarray,
    frequencies: np.ndarray,
) -> float:
    """The perplexity of half of each document's distinct words, given the shares that `infer`
    finds from the other half, and then the other way round.

    `topics` has each topic's word probabilities, and `frequencies` are from other documents.
    """
    entries = counts.tocoo()
    order = np.lexsort((np.random.default_rng(0).random(entries.nnz), entries.row))
    rows, columns, values = entries.row[order], entries.col[order], entries.data[order]
    background, by_word = (frequencies + 1) / (frequencies + 1).sum(), topics.T.copy()
    chances = np.empty(len(rows))
    for half in (0, 1):
        hidden, seen = np.arange(half, len(rows), 2), slice(1 - half, None, 2)
        shares = infer(sparse.csr_matrix((values[seen], (rows[seen], columns[seen])), counts.shape))
        for part in np.array_split(hidden, len(hidden) // _ENTRIES_AT_ONCE + 1):
            chances[part] = np.einsum("nk,nk->n", shares[rows[part]], by_word[columns[part]])
    chances += _BACKGROUND_SHARE * (background[columns] - chances)
    return float(np.exp(-np.log(chances).mean())) if len(rows) else np.nan
