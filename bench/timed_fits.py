"""The worker of `bench.against`. It runs in any checkout, so it uses only what all of them have."""

import json
import sys
import time
from typing import Any

import numpy as np
from scipy import sparse

from bench.corpora import Corpus, load_corpus
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, UnfoldedSLDAClassifier

N_TOPICS = 60
MODELS = {
    "slda": SLDAClassifier,
    "ncf": FactorizedSLDAClassifier,
    "unfolded": UnfoldedSLDAClassifier,
}
WIDE_DOCUMENTS = 2000
WIDE_EPOCHS = 12


def seconds_to_fit(model: Any, X: Any, y: Any) -> float:
    clock = getattr(time, sys.argv[2])
    began = clock()
    model.fit(X, y)
    return float(clock() - began)


def with_more_words(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Each word becomes any of 100 new ones, so the entries stay and the rows scatter."""
    words = counts.indices * 100 + np.random.default_rng(0).integers(100, size=counts.nnz)
    shape = (counts.shape[0], 100 * counts.shape[1])
    return sparse.csr_matrix((counts.data, words, counts.indptr), shape)


def wide_epoch(corpus: Corpus, seed: int) -> float:
    """The difference between a fit of many epochs and a fit of one, for each epoch."""
    X, y = with_more_words(corpus.X_train[:WIDE_DOCUMENTS]), corpus.y_train[:WIDE_DOCUMENTS]
    options = {"init": "random", "calibrate": False, "n_jobs": 1, "random_state": seed}
    one, many = (
        seconds_to_fit(UnfoldedSLDAClassifier(N_TOPICS, max_iter=n_epochs, **options), X, y)
        for n_epochs in (1, 1 + WIDE_EPOCHS)
    )
    return (many - one) / WIDE_EPOCHS


def main() -> None:
    corpus = load_corpus(sys.argv[1])
    for case, seed, n_jobs in map(json.loads, sys.stdin):
        if case == "wide":
            result = wide_epoch(corpus, seed), 0.0
        else:
            model = MODELS[case](N_TOPICS, n_jobs=n_jobs, random_state=seed)
            seconds = seconds_to_fit(model, corpus.X_train, corpus.y_train)
            result = seconds, model.score(corpus.X_test, corpus.y_test)
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
