"""Export to pyLDAvis."""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.utils import check_array

from slda_fast._extras import import_extra
from slda_fast._interpret.topics import Topics
from slda_fast._interpret.words import word_probabilities


def topic_map(distributions: Any) -> np.ndarray:
    """Place topics in the plane by classical scaling of their Hellinger distances.

    pyLDAvis's own layout uses a general eigensolver, whose complex results break its export.
    """
    squared = squareform(pdist(np.sqrt(np.asarray(distributions)), "sqeuclidean")) / 2
    centring = np.eye(len(squared)) - 1 / len(squared)
    values, vectors = np.linalg.eigh(-centring @ squared @ centring / 2)
    return (vectors * np.sqrt(np.maximum(values, 0)))[:, :-3:-1]


def to_pyldavis(topics: Topics, X: Any, **options: Any) -> Any:
    pyldavis = import_extra("pyLDAvis", "pyldavis")
    if len(topics) < 2:
        raise ValueError("pyLDAvis needs at least two topics.")
    proportions = topics.proportions(X)
    counts = check_array(X, accept_sparse="csr", dtype=np.float64)
    if not counts.sum():
        raise ValueError("The documents hold no word that the model knows.")
    # pyLDAvis takes logarithms, and JSON has no infinity.
    floor = np.finfo(np.float32).tiny
    # Its script finds a topic's circle at the number less 1, so it must count from 1.
    defaults = {"mds": topic_map, "sort_topics": False, "start_index": 1, "n_jobs": 1}
    return pyldavis.prepare(
        topic_term_dists=np.maximum(word_probabilities(topics.model.components_), floor),
        doc_topic_dists=np.maximum(proportions, floor),
        doc_lengths=np.asarray(counts.sum(axis=1)).ravel(),
        vocab=[str(word) for word in topics.words],
        term_frequency=np.asarray(counts.sum(axis=0)).ravel(),
        **defaults | options,
    )
