"""sLDA from parameters that another program found: as they are, or as the start of a fit."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from slda_fast._estimators.parameters import draw_seed
from slda_fast._estimators.slda import SLDAClassifier
from slda_fast._execution import Corpus
from slda_fast._lda import DirichletTopics
from slda_fast._targets import Classes
from slda_fast._variational.em import EMModel, EMProgress
from slda_fast._variational.training import train

# λ (topics × words), with the response's parameters or with None for zeros.
Start = tuple[np.ndarray, dict[str, np.ndarray] | None]


def classifier_from_parameters(
    topics: DirichletTopics, alpha: float, weights: np.ndarray
) -> SLDAClassifier:
    """A fitted classifier with no intercepts. `weights` is classes × topics."""
    n_topics, n_words = topics.parameters().shape
    estimator = SLDAClassifier(
        n_topics, doc_topic_prior=alpha, topic_word_prior=topics.word_prior, fit_intercept=False
    )
    estimator.n_components_, estimator.n_features_in_ = n_topics, n_words
    estimator.target_ = Classes.named(np.arange(len(weights)))
    response = estimator._blank_response().with_parameters({"weights": weights})
    estimator._keep(EMModel(topics, np.full(n_topics, alpha), response), np.empty(0))
    estimator._documents_seen_ = 0.0
    estimator._prepare_inference()
    return estimator


def fit_observed(
    estimator: SLDAClassifier,
    counts: sp.csr_matrix,
    labels: np.ndarray,
    start: Start | None,
    observer: Callable[[EMProgress, Corpus], None],
) -> None:
    """Fit the estimator, from `start` if there is one, and show each iteration to `observer`."""
    with estimator._training(counts, labels, None, first=True) as (corpus, rows):
        recipe, given = estimator._recipe(rows), None
        if start:
            topics = DirichletTopics.from_parameters(start[0], recipe.word_prior)
            response = recipe.blank_response.with_parameters(start[1] or {})
            given = EMModel(topics, recipe.prior, response)
        seed = draw_seed(estimator.random_state)
        progress = train(corpus, recipe, seed, given, lambda step: observer(step, corpus))
        estimator._keep(progress.model, np.array(progress.history))
        estimator._end_fit(progress, rows)
