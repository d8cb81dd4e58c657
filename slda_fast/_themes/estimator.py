"""The themes that a user sees, as an estimator of counts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._estimators.base import TopicModel
from slda_fast._interpret.inference import Inference
from slda_fast._model_file.fields import Field, checked_array, checked_fields, saved_fields
from slda_fast._themes.mentions import Floats, Mentions
from slda_fast._themes.network import ThemeNetwork

_OPTIONAL_FIELDS = {
    "topic_names_": Field(("K",), holds_text=True, optional=True),
    "topic_stability_": Field(("K",), optional=True),
}


class Themes(TopicModel):
    """Each theme is one or more of a network's topics. A topic may also belong to none, as pure
    tone does: it then keeps its words out of the themes, and the themes' shares are rescaled.

    It predicts from the themes alone. Only `ThemeModel` fits it.
    """

    missing_label = np.nan

    network_: ThemeNetwork
    mentions_: Mentions  # of the network's topics
    theme_of_topic_: NDArray[np.intp]  # -1 for none

    def __init__(self, n_jobs: int | None = -1) -> None:
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, checkpoint: Any = None) -> Themes:
        raise ValueError("Themes start from the clauses of texts. Fit a ThemeModel instead.")

    def assemble(
        self, network: ThemeNetwork, mentions: Mentions, theme_of_topic: NDArray[np.intp]
    ) -> Themes:
        """Sets the fitted attributes. The themes must be numbered from 0, with no gap."""
        self.network_, self.mentions_, self.theme_of_topic_ = network, mentions, theme_of_topic
        self.target_, self.n_features_in_ = network.target_, network.n_features_in_
        self.n_iter_, self.objective_history_ = network.n_iter_, network.objective_history_
        self.word_weights_ = network.word_weights_
        self.n_components_ = int(theme_of_topic.max()) + 1

        sizes = network.topic_shares_.clip(1e-12)
        masses = sizes @ self._membership
        means = sizes[:, None] * self._membership / masses
        self.topic_shares_ = masses / masses.sum()
        self.components_ = means.T @ network.components_
        self.doc_topic_prior_ = network.doc_topic_prior_ @ self._membership
        # The topics that belong to no theme count at their mean share.
        self.coef_ = masses.sum() * network.coef_ @ means
        self.intercept_ = network.intercept_ + network.coef_ @ (sizes * (theme_of_topic < 0))
        return self

    def mentions(self, X: Any) -> Floats:
        """Documents × themes. A theme of several topics has the largest of their strengths."""
        return self.by_theme(self.mentions_.strengths(self._check_counts(X)))

    def by_theme(self, strengths: Floats) -> Floats:
        """The themes' strengths, from those of the network's topics."""
        members = self._membership.T > 0
        return np.column_stack([strengths[:, topics].max(axis=1) for topics in members])

    def grouped(self, inference: Inference) -> Inference:
        """The themes' inference, from the network's."""
        masses = np.einsum("dk,kt->dt", inference.proportions, self._membership).clip(1e-30)
        totals, counts = masses.sum(axis=1, keepdims=True), inference.counts
        entry_shares = inference.entry_shares
        if entry_shares is not None:
            entry_totals = np.repeat(totals, np.diff(counts.indptr), axis=0)
            entry_shares = entry_shares @ self._membership / entry_totals
        return Inference(
            self.target_, counts, masses / totals, self.coef_, self.intercept_, entry_shares
        )

    def infer(self, X: Any, *, by_entry: bool = False) -> Inference:
        """Infer the documents' themes once, as the estimators' `infer` does their topics."""
        return self.grouped(self.network_.infer(X, by_entry=by_entry))

    def perplexity(self, X: Any) -> float:
        """That of the network's topics, since the themes alone lack the words of tone."""
        return self.network_.perplexity(X)

    @property
    def classes_(self) -> NDArray[Any]:
        if not self.target_.is_rate:
            raise AttributeError("A model of numbers has no classes_.")
        return np.asarray(self.target_.names)

    @property
    def _membership(self) -> NDArray[np.float64]:
        return (self.theme_of_topic_[:, None] == np.arange(self.n_components_)).astype(np.float64)

    def _prepare_inference(self) -> None:
        """The network prepares its own."""

    def _fitted_state(self) -> dict[str, Any]:
        return {
            "network": self.network_._fitted_state(),
            "mentions": self.mentions_.saved(),
            "theme_of_topic": self.theme_of_topic_,
            **saved_fields(self, _OPTIONAL_FIELDS),
        }

    def _restore(self, state: Mapping[str, Any]) -> None:
        network = ThemeNetwork(self.n_jobs)
        network._restore(state["network"])
        n_topics = network.n_components_
        mentions = Mentions.restored(state["mentions"], network.n_features_in_, n_topics)
        themes = checked_array("theme_of_topic", state["theme_of_topic"], (n_topics,))
        numbers = np.unique(themes[themes != -1])
        if not len(numbers) or not np.array_equal(numbers, np.arange(len(numbers))):
            raise ValueError("The model's themes are not numbered from 0.")
        self.assemble(network, mentions, themes.astype(np.intp))
        self.__dict__.update(checked_fields(state, _OPTIONAL_FIELDS, {"K": self.n_components_}))
