"""The worker of `bench.against`. It runs in any checkout, so it uses only what all of them have."""

import json
import sys
import time
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy import sparse

from bench.corpora import Corpus, load_corpus
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, UnfoldedSLDAClassifier
from slda_fast._unfolded import batches

N_TOPICS = 60
MODELS = {
    "slda": SLDAClassifier,
    "ncf": FactorizedSLDAClassifier,
    "unfolded": UnfoldedSLDAClassifier,
}
WIDE_DOCUMENTS = 2000
WIDE_EPOCHS = 7


def clock() -> float:
    return float(getattr(time, sys.argv[2])())


def with_more_words(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Each word becomes any of 100 new ones, so the entries stay and the rows scatter."""
    words = counts.indices * 100 + np.random.default_rng(0).integers(100, size=counts.nnz)
    shape = (counts.shape[0], 100 * counts.shape[1])
    return sparse.csr_matrix((counts.data, words, counts.indptr), shape)


def wide_epoch(corpus: Corpus, seed: int) -> float:
    """The median time of an epoch's mini-batches. The start takes far longer, and would drown the
    difference between two fits."""
    X, y = with_more_words(corpus.X_train[:WIDE_DOCUMENTS]), corpus.y_train[:WIDE_DOCUMENTS]
    run_plan, times = batches._run_plan, []

    def timed(*arguments: Any) -> float:
        began = clock()
        objective = run_plan(*arguments)
        times.append(clock() - began)
        return objective

    model = UnfoldedSLDAClassifier(
        N_TOPICS, init="random", max_iter=WIDE_EPOCHS, n_jobs=1, random_state=seed
    )
    with patch.object(batches, "_run_plan", timed):
        model.fit(X, y)
    return float(np.median(times))


def main() -> None:
    corpus = load_corpus(sys.argv[1])
    for case, seed, n_jobs in map(json.loads, sys.stdin):
        if case == "wide":
            result = wide_epoch(corpus, seed), 0.0
        else:
            model = MODELS[case](N_TOPICS, n_jobs=n_jobs, random_state=seed)
            began = clock()
            model.fit(corpus.X_train, corpus.y_train)
            result = clock() - began, model.score(corpus.X_test, corpus.y_test)
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
