"""How well topics recur when a model is refitted with other seeds."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.utils import check_random_state

from slda_fast._interpret.topics import Topics


def matched_correlations(proportions: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Pair two fits' topics one to one; return each pair's correlation over documents, from 0."""
    correlations = _standardised(proportions).T @ _standardised(others)
    topics, matches = linear_sum_assignment(correlations, maximize=True)
    matched = np.zeros(proportions.shape[1])
    matched[topics] = correlations[topics, matches]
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
    correlations = []
    for seed in check_random_state(refit.random_state).randint(2**31 - 1, size=n_seeds).tolist():
        refit.set_params(random_state=seed).fit(X, y, **fit_params)
        correlations.append(matched_correlations(proportions, Topics(refit).proportions(X)))
    return np.mean(correlations, axis=0)
