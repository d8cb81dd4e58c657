"""Turns what users pass as X into a matrix that the kernels can trust."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from slda_fast._limits import MAX_COUNT, check_model_size

# Smaller counts would turn to denormals in the kernels, and count as zero.
_LEAST_COUNT = 1e-12


def canonical_counts(X: Any) -> sparse.csr_matrix:
    """A float32 CSR matrix with sorted, distinct, positive entries. X is never changed."""
    if sparse.issparse(X) and X.ndim == 2:
        _check_indices(X)
    elif _is_text(X):
        raise ValueError(
            "X holds text, not counts; use slda_fast.TextModel, or a CountVectorizer first."
        )
    elif _is_bag_of_words(X):
        raise ValueError(
            "X holds (id, count) pairs, as a gensim corpus does. Convert it with "
            "gensim.matutils.corpus2csc(corpus, num_terms=len(dictionary)).T"
        )
    X = np.asarray(X) if isinstance(X, np.matrix) else X
    X = check_array(X, accept_sparse="csr", ensure_all_finite=False, input_name="X")
    check_model_size(1, X.shape[1])
    matrix = sparse.csr_matrix(X.astype(np.float32) if X.dtype == np.float16 else X)
    least = _check_values(matrix.data)
    matrix = sparse.csr_matrix(
        (matrix.data.astype(np.float32, copy=False), matrix.indices, matrix.indptr), matrix.shape
    )
    if least < _LEAST_COUNT or not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.data[matrix.data < _LEAST_COUNT] = 0
        matrix.eliminate_zeros()
    return matrix


def _is_text(X: Any) -> bool:
    is_flat = isinstance(X, str | list | tuple) or getattr(X, "ndim", None) == 1
    return is_flat and not sparse.issparse(X) and isinstance(next(iter(X), None), str)


def _is_bag_of_words(X: Any) -> bool:
    if type(X).__module__.startswith("gensim."):
        return True
    first = next((row for row in X if row != []), None) if _is_list_of_lists(X) else None
    return first is not None and isinstance(first[0], tuple)


def _is_list_of_lists(X: Any) -> bool:
    return isinstance(X, list | tuple) and all(isinstance(row, list) for row in X)


def _check_indices(X: Any) -> None:
    """SciPy's own conversions write out of range on a bad index, so this comes before them."""
    try:
        if X.format in ("csr", "csc", "bsr"):
            if (np.diff(X.indptr) < 0).any():  # SciPy skips this when the last one is 0
                raise ValueError("its index pointers decrease")
            type(X)((X.data, X.indices, X.indptr), X.shape).check_format(full_check=True)
        elif X.format == "coo":
            type(X)((X.data, (X.row, X.col)), X.shape)
    except ValueError as error:
        raise ValueError(f"X is not a valid sparse matrix of shape {X.shape}: {error}") from None


def _check_values(counts: np.ndarray) -> float:
    """Returns the least count."""
    if counts.size == 0:
        return np.inf
    least, most = float(counts.min()), float(counts.max())
    if np.isnan(least):
        raise ValueError("X contains NaN; counts must be finite.")
    if np.isinf(least) or np.isinf(most):
        raise ValueError("X contains infinity; counts must be finite.")
    if least < 0:
        raise ValueError(f"Negative values in data: X holds {least}, and counts must be >= 0.")
    if most > MAX_COUNT:
        raise ValueError(f"X holds the count {most:g}, past the limit of {MAX_COUNT:g}.")
    return least
