"""What the benchmark asks of a system, and the parts that adapters share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV

from bench.corpora import Corpus

DOC_TOPIC_PRIOR = 0.1
SEED = 0


class Adapter(ABC):
    """One system on one corpus. Only `fit`, `fit_start`, `predict` and `transform` are timed.

    Each timed call gets a fresh result of `training_data` or `test_data`.
    """

    has_topics = True
    has_start = False  # whether the fit does much besides its iterations

    def __init__(self, corpus: Corpus, n_topics: int) -> None:
        self.corpus = corpus
        self.n_topics = n_topics
        self.model: Any = None

    def training_data(self) -> Any:
        return self.convert(self.corpus.X_train)

    def test_data(self) -> Any:
        return self.convert(self.corpus.X_test)

    def convert(self, X: sparse.csr_matrix) -> Any:
        """The counts in the library's own form."""
        return X

    @abstractmethod
    def fit(self, data: Any) -> None: ...

    def fit_start(self, data: Any) -> None:
        """The fit without its iterations."""
        raise NotImplementedError

    @abstractmethod
    def predict(self, data: Any) -> np.ndarray: ...

    def transform(self, data: Any) -> np.ndarray:
        return self.model.transform(data)

    def topics(self) -> np.ndarray:
        """Topics × words, in the corpus's columns."""
        return self.model.components_

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """The settings, and facts about the fit, for the record."""


class Unsupervised(Adapter):
    """A topic model that predicts through a linear model on its topic proportions."""

    def training_proportions(self) -> np.ndarray:
        return self.transform(self.training_data())

    def fit_predictor(self) -> None:
        """Fit the linear model, with its penalty cross-validated on the training rows."""
        if self.corpus.is_regression:
            self.predictor = RidgeCV(alphas=np.logspace(-3, 1, 5))
        else:
            penalties = {"C": [1, 10, 100, 1000]}
            self.predictor = GridSearchCV(LogisticRegression(max_iter=1000), penalties, cv=3)
        self.predictor.fit(self.training_proportions(), self.corpus.y_train)

    def predict(self, data: Any) -> np.ndarray:
        return self.predictor.predict(self.transform(data))


def token_lists(X: sparse.csr_matrix) -> list[list[str]]:
    """Each row as tokens, for libraries that take no counts. A token is its column's number."""
    if np.any(X.data % 1):
        raise ValueError("This library takes tokens, so the counts must be whole numbers.")
    words = np.array([str(column) for column in range(X.shape[1])], dtype=object)
    return [words[row.indices].repeat(row.data.astype(int)).tolist() for row in X]


def in_columns(topics: Any, tokens: Iterable[str], n_words: int) -> np.ndarray:
    """Topics over a library's own list of `token_lists` tokens, put back in the corpus's order."""
    result = np.zeros((len(topics), n_words))
    result[:, [int(token) for token in tokens]] = topics
    return result


class StandardTarget:
    """A real target at mean 0 and variance 1, which the peers' default priors assume."""

    def __init__(self, y: np.ndarray) -> None:
        self.mean, self.scale = y.mean(), y.std()
        self.values = (y - self.mean) / self.scale

    def restore(self, values: np.ndarray) -> np.ndarray:
        return self.mean + self.scale * values
