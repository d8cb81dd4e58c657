"""Recognising the documents that a model was trained on, without keeping them."""

import math
from typing import Any

import numpy as np
from scipy import sparse

SKETCH_SIZE = 256
_SAMPLED_ROWS = 32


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


def _row_keys(X: Any, most_rows: int | None = None) -> np.ndarray:
    """Hash evenly spaced rows of counts that are in memory."""
    if not (isinstance(X, np.ndarray) or getattr(X, "format", None) in ("csr", "csc")):
        return np.empty(0, np.uint64)
    rows = X[:: math.ceil(X.shape[0] / most_rows)] if most_rows else X
    counts = sparse.csr_matrix(rows.astype(np.float32))
    counts.data = counts.data.view(np.uint32).astype(np.uint64)
    codes = np.random.default_rng(0).integers(2**63, size=counts.shape[1], dtype=np.uint64)
    return np.unique(counts @ codes)


def sample_rows(X: Any) -> np.ndarray:
    """Return the hashes of a few rows, which costs a fit next to nothing."""
    return _row_keys(X, _SAMPLED_ROWS)


def includes_training_rows(sample: Any, X: Any) -> bool:
    """Say whether X holds most of the sampled rows."""
    return len(sample) >= 3 and np.isin(sample, _row_keys(X)).mean() > 2 / 3
