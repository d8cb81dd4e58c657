"""`ThemeModel.estimator_`: a view of the fitted themes as an estimator of counts."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._estimators.base import TopicModel, perplexity_of
from slda_fast._interpret.inference import Inference
from slda_fast._themes.mentions import ClauseCounts, Floats
from slda_fast._themes.themes import Themes


class ThemesEstimator(TopicModel):
    """It predicts from the themes alone."""

    missing_label = np.nan
    _themes: Themes

    def __init__(self, n_jobs: int | None = -1) -> None:
        self.n_jobs = n_jobs

    @classmethod
    def of(cls, themes: Themes, n_jobs: int | None) -> ThemesEstimator:
        view, network = cls(n_jobs), themes.network
        view._themes, view.target_ = themes, network.target
        view.components_, view.topic_shares_ = themes.word_probabilities, themes.shares
        view.n_components_, view.n_features_in_ = view.components_.shape
        view.doc_topic_prior_, view.word_weights_ = themes.prior, network.word_weights
        view.coef_, view.intercept_ = themes.coefficients
        view.objective_history_, view.n_iter_ = network.history, len(network.history)
        if themes.names is not None:
            view.topic_names_ = themes.names
        if themes.stability is not None:
            view.topic_stability_ = themes.stability
        return view

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, checkpoint: Any = None) -> Any:
        raise ValueError("Themes start from the clauses of texts. Fit a ThemeModel instead.")

    def mentions(self, X: Any) -> Floats:
        """Each theme's strength in each document, read as one clause."""
        return self._themes.read(ClauseCounts.each_a_text(self._check_counts(X))).strengths

    def perplexity(self, X: Any) -> float:
        """That of the network's topics, since dropped themes take their words along."""
        network, counts = self._themes.network, self._check_corpus(X, reset=False)
        return perplexity_of(counts, network.topics, network.prior, self.n_jobs)

    @property
    def classes_(self) -> NDArray[Any]:
        if not self.target_.is_rate:
            raise AttributeError("A model of numbers has no classes_.")
        return np.asarray(self.target_.names)

    def _inference_of(self, counts: sparse.csr_matrix, by_entry: bool = False) -> Inference:
        themes = self._themes
        of_topics, entry_shares = themes.network.infer(counts, self.n_jobs, by_entry)
        proportions, totals = themes.grouped(of_topics)
        if entry_shares is not None:
            entry_totals = np.repeat(totals, np.diff(counts.indptr), axis=0)
            entry_shares = entry_shares @ themes.membership / entry_totals
        return Inference(self.target_, counts, proportions, *themes.coefficients, entry_shares)
