"""scikit-learn's LDA, and the TF-IDF baseline."""

from typing import Any

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

from bench.corpora import make_baseline
from bench.systems.base import DOC_TOPIC_PRIOR, SEED, Adapter, Unsupervised

ITERATIONS = 20


class LDA(Unsupervised):
    def fit(self, data: Any) -> None:
        self.model = LatentDirichletAllocation(
            self.n_topics,
            doc_topic_prior=DOC_TOPIC_PRIOR,
            max_iter=ITERATIONS,
            n_jobs=1,
            random_state=SEED,
        ).fit(data)

    def details(self) -> dict[str, Any]:
        return {"settings": f"batch, α = {DOC_TOPIC_PRIOR}", "n_iter": self.model.n_iter_}


class Tfidf(Adapter):
    has_topics = False

    def fit(self, data: Any) -> None:
        self.model = make_baseline(regression=self.corpus.is_regression)
        self.model.fit(data, self.corpus.y_train)

    def predict(self, data: Any) -> np.ndarray:
        return self.model.predict(data)

    def details(self) -> dict[str, Any]:
        return {"settings": f"sublinear TF-IDF, {self.model[-1]!r}"}
