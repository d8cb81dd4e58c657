"""Rows kept out of training, and what a plain linear model scores on them."""

from __future__ import annotations

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from slda_fast._cli.data import Rows
from slda_fast._text import TextModel

# Past this many labelled rows the baseline would take longer than the fit.
MOST_BASELINE_ROWS = 50_000


def choose_holdout(rows: Rows, share: float, seed: int) -> np.ndarray:
    """A mask of labelled rows: `share` of each class, but never a class's last row."""
    labelled = np.random.default_rng(seed).permutation(np.flatnonzero(rows.is_labelled))
    if rows.task == "classify":
        groups = np.unique(rows.labels.iloc[labelled].tolist(), return_inverse=True)[1]
    else:
        groups = np.zeros(len(labelled), dtype=np.intp)
    held_out = np.zeros(len(rows.labels), dtype=bool)
    for group in range(groups.max() + 1):
        members = labelled[groups == group]
        held_out[members[: min(round(share * len(members)), len(members) - 1)]] = True
    return held_out


def tfidf_score(model: TextModel, training: Rows, held_out: Rows) -> float | None:
    """Accuracy of a linear SVM, or R² of ridge regression, on TF-IDF of the model's words."""
    training = training.subset(training.is_labelled)
    is_regression = training.task == "regress"
    if len(training.labels) > MOST_BASELINE_ROWS:
        return None
    if is_regression and held_out.labels.nunique() < 2:
        return None
    linear = Ridge() if is_regression else LinearSVC(C=0.5, random_state=0)
    baseline = make_pipeline(TfidfTransformer(sublinear_tf=True), linear)
    with warnings.catch_warnings():
        # Its advice is about settings that the user does not have.
        warnings.simplefilter("ignore", ConvergenceWarning)
        baseline.fit(model._counts(training.texts), training.targets)
    return float(baseline.score(model._counts(held_out.texts), held_out.targets))
