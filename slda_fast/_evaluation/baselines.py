"""What a plain linear model scores on the same split."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.scores import score_labelled
from slda_fast._evaluation.tasks import Task

# Past this many labelled rows the baseline would take longer than the fit.
MOST_BASELINE_ROWS = 50_000


def linear_baseline(task: Task, counts: Any, y: Any, test_counts: Any, test_y: Any) -> Scores:
    """Fit a linear SVM or ridge regression to the sublinear TF-IDF of `counts`, and score it."""
    baseline = make_pipeline(TfidfTransformer(sublinear_tf=True), task.linear_model())
    with warnings.catch_warnings():
        # Its advice is about settings that the user does not have.
        warnings.simplefilter("ignore", ConvergenceWarning)
        baseline.fit(counts, np.array(list(y)))
    return score_labelled(baseline, test_counts, test_y)
