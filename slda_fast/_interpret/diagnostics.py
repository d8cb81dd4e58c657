"""Measures by which to judge each topic, such as its stability."""

import copy
import warnings
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.utils import check_random_state

from slda_fast._evaluation.coherence import coherence, meetings
from slda_fast._execution.blockwise import computed
from slda_fast._execution.counts import canonical_counts
from slda_fast._interpret.sample import Sample
from slda_fast._interpret.topics import Topics
from slda_fast._interpret.words import word_probabilities

if TYPE_CHECKING:
    import pandas as pd

# A topic is weak if its share is below this part of the mean share,
_LEAST_SHARE = 0.1
# or its stability is below this,
_LEAST_STABILITY = 0.4
# or it is more like a larger topic than this,
_MOST_SIMILARITY = 0.8
# or its words meet less than this many times as often as by chance, in enough documents to tell.
_LEAST_LIFT, _LEAST_CHANCE_MEETINGS = 1.25, 20


def diagnostics_table(sample: Sample, n_words: int = 10, stability: Any = None) -> "pd.DataFrame":
    """Without a `stability`, the model's own is shown, if it has one."""
    topics, counts = sample.topics, canonical_counts(computed(sample.counts))
    shares, columns = sample.proportions.mean(axis=0), shown_columns(topics, n_words)
    if stability is None:
        stability = getattr(topics.model, "topic_stability_", np.full(len(topics), np.nan))
    probabilities = word_probabilities(topics.model.components_)
    totals = probabilities.sum(axis=0).clip(np.finfo(np.float64).tiny)
    nearest, similarity = _nearest(probabilities / np.sqrt(totals))
    met, by_chance = meetings(counts, columns)
    faults = {
        "tiny": shares < _LEAST_SHARE / len(topics),
        "incoherent": (met < _LEAST_LIFT * by_chance) & (by_chance >= _LEAST_CHANCE_MEETINGS),
        "unstable": stability < _LEAST_STABILITY,
        "duplicate": (similarity > _MOST_SIMILARITY) & (shares <= shares[nearest]),
    }
    return topics.table(n_words)[["topic", "name", "words"]].assign(
        share=shares,
        coherence=coherence(counts, columns),
        exclusivity=[
            np.mean(row[own] / totals[own]) for row, own in zip(probabilities, columns, strict=True)
        ],
        stability=stability,
        nearest=nearest,
        similarity=similarity,
        weak=np.any(list(faults.values()), axis=0),
        reasons=[[name for name in faults if faults[name][k]] for k in range(len(topics))],
    )


def shown_columns(topics: Topics, n_words: int = 10) -> list[list[int]]:
    return [list(words) for words in topics.shown_words(n_words)]


def refitted_stability(model: Any, sample: Sample, y: Any, n_seeds: int) -> Any:
    """The topics' stability, without changing `model`; or None if it has one, or none is wanted."""
    if n_seeds == 0 or hasattr(sample.topics.model, "topic_stability_"):
        return None
    twin, documents = copy.copy(model), sample.documents
    if hasattr(model, "estimator_"):
        twin.estimator_ = copy.copy(model.estimator_)
    if y is not None:
        return twin.measure_stability(documents, y, n_seeds).topic_stability_
    try:
        return twin.measure_stability(documents, model.predict(documents), n_seeds).topic_stability_
    except ValueError as error:  # too few documents, or one predicted class
        warnings.warn(f"The stability is not measured, since a refit failed: {error}", stacklevel=3)
        return None


def _nearest(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest other row by cosine, and that cosine. A lone row has -1 and NaN."""
    if len(vectors) == 1:
        return np.array([-1]), np.array([np.nan])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = units @ units.T
    np.fill_diagonal(cosines, -1)
    return cosines.argmax(axis=1), cosines.max(axis=1)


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
