"""The four models of topica that take labels, with their documented settings."""

# Its type stubs lack some of its models.
# mypy: disable-error-code="attr-defined"

from typing import Any

import numpy as np
import topica
from scipy import sparse

from bench.systems.base import SEED, Adapter, StandardTarget, in_columns, token_lists


class Topica(Adapter):
    iterations = 1000

    def convert(self, X: sparse.csr_matrix) -> Any:
        return topica.Corpus.from_documents(token_lists(X))

    def predict(self, data: Any) -> np.ndarray:
        return np.array(self.model.predict(data))

    def topics(self) -> np.ndarray:
        return in_columns(self.model.topic_word, self.model.vocabulary, len(self.corpus.vocabulary))

    def details(self) -> dict[str, Any]:
        return {"settings": str(self.model.settings), "n_iter": self.iterations}


class Labeled(Topica):
    """It has one topic a class, whatever is asked, and predicts the largest."""

    # With one label a document every token's topic is fixed, so more sweeps change nothing.
    iterations = 1

    def fit(self, data: Any) -> None:
        self.model = topica.LabeledLDA(seed=SEED, num_threads=1)
        labels = self.corpus.y_train[:, None].tolist()
        self.model.fit(
            data,
            labels,
            iters=self.iterations,
            num_samples=1,
            sample_interval=1,
            keep_theta_draws=False,
            progress=False,
        )

    def predict(self, data: Any) -> np.ndarray:
        return np.array(self.model.labels)[self.transform(data).argmax(axis=1)]


class DiscLDA(Topica):
    """The classes own about two thirds of the topics, and share the rest."""

    def fit(self, data: Any) -> None:
        n_classes = len(set(self.corpus.y_train))
        own = max(1, round(2 / 3 * self.n_topics / n_classes))
        shared = max(1, self.n_topics - own * n_classes)
        self.model = topica.DiscLDA(own, shared, iters=self.iterations, seed=SEED)
        self.model.fit(data, self.corpus.y_train.tolist(), progress=False)


class Scholar(Topica):
    iterations = 200

    def fit(self, data: Any) -> None:
        self.model = topica.Scholar(self.n_topics, seed=SEED)
        labels = self.corpus.y_train.tolist()
        self.model.fit(data, labels=labels, iters=self.iterations, progress=False)


class SLDA(Topica):
    inference = "variational"
    iterations = 25

    def fit(self, data: Any) -> None:
        self.target = StandardTarget(self.corpus.y_train)
        self.model = topica.SupervisedLDA(self.n_topics, inference=self.inference, seed=SEED)
        self.model.fit(
            data,
            self.target.values,
            iters=self.iterations,
            keep_theta_draws=False,
            num_threads=1,
            progress=False,
        )

    def predict(self, data: Any) -> np.ndarray:
        return self.target.restore(super().predict(data))


class GibbsSLDA(SLDA):
    inference = "gibbs"
    iterations = 1000
