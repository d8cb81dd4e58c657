"""What a plain linear model scores on the same split."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.tasks import Task
from slda_fast._targets import Labels

# Past this many labelled rows the baseline would take longer than the fit.
MOST_BASELINE_ROWS = 50_000


def linear_baseline(
    task: Task,
    training: tuple[Any, Labels],
    held_out: tuple[Any, Labels],
    class_weight: Any = None,
) -> Scores:
    """Fit a linear SVM or ridge regression to the sublinear TF-IDF of counts, and score it."""
    (counts, labels), (new_counts, new_labels) = training, held_out
    tfidf = TfidfTransformer(sublinear_tf=True)
    features = tfidf.fit_transform(counts[labels.labelled].astype(np.float64))
    with warnings.catch_warnings():
        # Its advice is about settings that the user does not have.
        warnings.simplefilter("ignore", ConvergenceWarning)
        predictions = task.predict_linearly(
            features,
            labels[labels.labelled],
            tfidf.transform(new_counts.astype(np.float64)),
            class_weight,
        )
    scores = task.score(new_labels, *predictions)
    return {key: scores[key] for key in task.compared}
