"""tomotopy's Gibbs samplers."""

from typing import Any

import numpy as np
import tomotopy

from bench.systems.base import (
    DOC_TOPIC_PRIOR,
    SEED,
    Adapter,
    StandardTarget,
    Unsupervised,
    in_columns,
    token_lists,
)


class Tomotopy(Adapter):
    """Documents belong to a model here, so the training data is a model that holds them."""

    sweeps = 500

    def test_data(self) -> Any:
        # An empty document aborts the process; one with only an unknown word gets the prior.
        documents = token_lists(self.corpus.X_test)
        return [self.model.make_doc(tokens or ["unknown"]) for tokens in documents]

    def fit(self, data: Any) -> None:
        data.train(self.sweeps, workers=1)

    def transform(self, data: Any) -> np.ndarray:
        proportions, _ = self.model.infer(data, workers=1)
        return np.array(proportions)

    def topics(self) -> np.ndarray:
        topics = [self.model.get_topic_word_dist(k) for k in range(self.n_topics)]
        return in_columns(topics, self.model.used_vocabs, len(self.corpus.vocabulary))

    def details(self) -> dict[str, Any]:
        return {
            "settings": f"α learned from {DOC_TOPIC_PRIOR}",
            "n_iter": self.sweeps,
            "target": tomotopy.isa,
        }


class LDA(Tomotopy, Unsupervised):
    def training_data(self) -> Any:
        self.model = tomotopy.LDAModel(k=self.n_topics, alpha=DOC_TOPIC_PRIOR, seed=SEED)
        for tokens in token_lists(self.corpus.X_train):
            self.model.add_doc(tokens)
        return self.model

    def training_proportions(self) -> np.ndarray:
        # add_doc passes over empty documents.
        kept = np.ravel(self.corpus.X_train.sum(axis=1)) > 0
        proportions = np.tile(self.model.alpha / np.sum(self.model.alpha), (len(kept), 1))
        proportions[kept] = [document.get_topic_dist() for document in self.model.docs]
        return proportions


class SLDA(Tomotopy):
    """It has no softmax, so classes are binary responses: one each, or one for two classes."""

    def training_data(self) -> Any:
        y = self.corpus.y_train
        if self.corpus.is_regression:
            self.target = StandardTarget(y)
            kinds, responses = "l", self.target.values[:, None]
        else:
            self.sweeps = 200
            self.classes = np.unique(y)
            modelled = self.classes[1:] if len(self.classes) == 2 else self.classes
            kinds, responses = "b" * len(modelled), (y[:, None] == modelled).astype(float)
        self.model = tomotopy.SLDAModel(
            k=self.n_topics, vars=kinds, alpha=DOC_TOPIC_PRIOR, seed=SEED
        )
        for tokens, response in zip(token_lists(self.corpus.X_train), responses, strict=True):
            self.model.add_doc(tokens, response.tolist())
        return self.model

    def predict(self, data: Any) -> np.ndarray:
        self.transform(data)
        estimates = np.array(self.model.estimate(data))
        if self.corpus.is_regression:
            return self.target.restore(estimates[:, 0])
        if len(self.classes) == 2:
            estimates = np.hstack([1 - estimates, estimates])
        return self.classes[estimates.argmax(axis=1)]
