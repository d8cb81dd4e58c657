"""Recognising the documents that a model was trained on, without keeping them."""

from typing import Any

import numpy as np
from scipy import sparse

SKETCH_SIZE = 256


def sketch_keys(keys: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
    """Return the texts' smallest hashes: a random sample that any other corpus can reproduce."""
    return (np.unique(keys) if earlier is None else np.union1d(keys, earlier))[:SKETCH_SIZE].copy()


def includes_training_texts(sketch: np.ndarray, keys: np.ndarray) -> bool:
    """Say whether these hashes hold most of the training texts, or are mostly training texts."""
    hashes = np.unique(keys)
    if len(sketch) == SKETCH_SIZE:
        hashes = hashes[hashes <= sketch[-1]]
    shared = int(np.isin(hashes, sketch).sum())
    # One or two stock phrases, such as "Thanks", turn up in any two samples.
    return shared >= 3 and 2 * shared >= min(len(sketch), len(hashes))


def _row_keys(counts: Any) -> np.ndarray:
    """Hash each row of a matrix that has any word, by the words that it has."""
    present = sparse.csr_matrix(sparse.csr_matrix(counts) != 0, dtype=np.uint64)
    codes = np.random.default_rng(0).integers(2**63, size=present.shape[1], dtype=np.uint64)
    return (present @ codes)[present.getnnz(axis=1) > 0]


def sample_row_keys(X: Any) -> np.ndarray:
    """Return the hashes of a few evenly spaced rows, if X is an array or a CSR matrix."""
    if not (isinstance(X, np.ndarray) or getattr(X, "format", None) == "csr"):
        return np.empty(0, np.uint64)
    return np.unique(_row_keys(X[:: -(-X.shape[0] // SKETCH_SIZE)].astype(np.float32)))


def includes_training_rows(sample: np.ndarray, X: Any) -> bool:
    """Say whether X holds most of the sampled rows."""
    return len(sample) >= 3 and 2 * np.isin(sample, _row_keys(X)).sum() >= len(sample)
