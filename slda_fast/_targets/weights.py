"""Checks the weights of documents and of classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from slda_fast._limits import MAX_COUNT, MIN_WEIGHT


def check_sample_weight(sample_weight: Any, n_documents: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_documents)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_documents, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (n_documents,):
        raise ValueError(f"X has {n_documents} documents, but sample_weight is {weights.shape}.")
    return usable_weights(weights, "sample_weight")


def usable_weights(weights: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    if (weights < 0).any():
        raise ValueError(f"{name} holds a negative weight, {weights.min()}.")
    if not (weights <= MAX_COUNT).all():
        raise ValueError(f"{name} holds {weights.max():g}, past the limit of {MAX_COUNT:g}.")
    if weights.max() < MIN_WEIGHT:
        raise ValueError(f"Every {name} is zero, or below {MIN_WEIGHT:g}, which counts as zero.")
    return np.where(weights < MIN_WEIGHT, 0, weights)
