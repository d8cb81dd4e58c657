"""What one pass of inference finds out about some documents."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._targets import Target


@dataclass(frozen=True, eq=False)
class Inference:
    """Some documents' topics, and the predictions that follow from them.

    Attributes
    ----------
    counts : sparse matrix of shape (n_documents, n_words)
        The documents' word counts.
    proportions : ndarray of shape (n_documents, n_topics)
        What `transform` returns.
    coef, intercept : ndarray
        The model's `coef_` and `intercept_`.
    entry_shares : ndarray of shape (counts.nnz, n_topics) or None
        What each stored count adds to its document's proportions, if that was asked for.
    """

    target: Target
    counts: scipy.sparse.csr_matrix
    proportions: NDArray[np.float64]
    coef: NDArray[np.float64]
    intercept: Any
    entry_shares: NDArray[np.float64] | None = None

    @property
    def lengths(self) -> NDArray[np.float64]:
        """Each document's number of known words."""
        return np.asarray(self.counts.sum(axis=1)).ravel()

    @property
    def top_topics(self) -> NDArray[np.intp]:
        """The topic with the largest share of each document."""
        return self.proportions.argmax(axis=1)

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        """`proportions @ coef.T + intercept`."""
        # Unlike BLAS, einsum gives a row the same bits in any batch.
        return np.einsum("dk,...k->d...", self.proportions, self.coef) + self.intercept

    @property
    def predictions(self) -> NDArray[Any]:
        """What `predict` returns."""
        return self.target.decode(self.scores)

    @property
    def expected(self) -> NDArray[np.float64]:
        """A column for each class's probability, or for each predicted number."""
        return self.target.expected(self.scores)
