"""How well topics recur when a model is refitted with other seeds."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.utils import check_random_state

from slda_fast._interpret.topics import Topics


def correlations(proportions: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return each column's correlation with each of the others; a constant one has 0."""
    return _standardised(proportions).T @ _standardised(others)


def matched_correlations(proportions: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Pair two fits' topics one to one; return each pair's correlation over documents, from 0."""
    table = correlations(proportions, others)
    topics, matches = linear_sum_assignment(table, maximize=True)
    matched = np.zeros(proportions.shape[1])
    matched[topics] = table[topics, matches]
    return np.clip(matched, 0, 1)


def _standardised(proportions: np.ndarray) -> np.ndarray:
    centred = proportions - proportions.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(np.float32).eps)


def check_n_seeds(n_seeds: Any) -> None:
    if not isinstance(n_seeds, Integral) or n_seeds < 1:
        raise ValueError(f"n_seeds must be a positive integer, not {n_seeds!r}.")


def topic_stability(topics: Topics, X: Any, y: Any, n_seeds: int, **fit_params: Any) -> np.ndarray:
    """Return each topic's mean correlation with its match over `n_seeds` refits."""
    check_n_seeds(n_seeds)
    proportions = topics.proportions(X)
    refit = clone(topics.model).set_params(n_components=len(topics))
    matched = []
    for seed in check_random_state(refit.random_state).randint(2**31 - 1, size=n_seeds).tolist():
        refit.set_params(random_state=seed).fit(X, y, **fit_params)
        matched.append(matched_correlations(proportions, Topics(refit).proportions(X)))
    return np.mean(matched, axis=0)
