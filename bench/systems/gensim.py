"""gensim's online LDA."""

from math import ceil
from typing import Any

import numpy as np
from gensim.models import LdaModel
from scipy import sparse

from bench.systems.base import DOC_TOPIC_PRIOR, SEED, Unsupervised

CHUNK = 2000


class LDA(Unsupervised):
    def convert(self, X: sparse.csr_matrix) -> Any:
        return [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in X]

    def fit(self, data: Any) -> None:
        # It updates once a chunk, so a small corpus needs more passes to get 20 updates.
        passes = max(10, ceil(20 / ceil(len(data) / CHUNK)))
        self.model = LdaModel(
            data,
            num_topics=self.n_topics,
            id2word=dict(enumerate(self.corpus.vocabulary)),
            alpha=DOC_TOPIC_PRIOR,
            chunksize=CHUNK,
            passes=passes,
            eval_every=None,  # Its running perplexity only slows the fit.
            random_state=SEED,
        )

    def transform(self, data: Any) -> np.ndarray:
        gamma, _ = self.model.inference(data)
        return gamma / gamma.sum(axis=1, keepdims=True)

    def topics(self) -> np.ndarray:
        return self.model.get_topics()

    def details(self) -> dict[str, Any]:
        return {"settings": f"online, α = {DOC_TOPIC_PRIOR}", "n_iter": self.model.passes}
