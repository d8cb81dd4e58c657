"""Score a fitted model on labelled documents."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.validation import _num_samples, check_is_fitted, column_or_1d

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.tasks import task_of


def evaluate(model: Any, texts: Any, y: Any) -> Scores:
    """Score a fitted model on documents that it has not seen, as `slda-fast evaluate` does.

    It warns if a model of text was trained on these documents.

    Parameters
    ----------
    model : fitted model
        A model of text, or one of the estimators.
    texts : sequence of str, DataFrame or matrix of counts
        Whatever `model.predict` takes.
    y : array-like of shape (n_documents,)
        The labels. Rows with None, NaN, "" or the estimator's `missing_label` are left out.

    Returns
    -------
    dict
        The keys of `slda-fast evaluate --json`: `task` and `rows`, and then

        - for classes, `accuracy`, `auc`, `baseline_accuracy`, `majority_class`, and `classes`,
          a list with each one's `label`, `rows`, `precision`, `recall` and `auc`;
        - for numbers, `r2`, `mae`, `rmse`, `baseline_mae` and `baseline_rmse`.

        The baselines always predict these rows' commonest class, or their mean. A figure that
        the rows cannot define is None.

    Examples
    --------
    >>> from slda_fast import TextModel, evaluate
    >>> texts = ["parcel late again", "lovely soft fabric"] * 10
    >>> model = TextModel(random_state=0).fit(texts, ["bad", "good"] * 10)
    >>> evaluate(model, ["late parcel", "soft and lovely"], ["bad", "good"])["accuracy"]
    1.0
    """
    check_is_fitted(model)
    if isinstance(texts, Iterator):
        texts = list(texts)
    if hasattr(model, "_warn_if_trained_on"):
        model._warn_if_trained_on(texts)
    return score_labelled(model, texts, y)


def score_labelled(model: Any, X: Any, y: Any) -> Scores:
    """Score the rows that have a label."""
    import pandas as pd

    labels = column_or_1d(np.asarray(y, dtype=object))
    if len(labels) != _num_samples(X):
        raise ValueError(f"There are {_num_samples(X)} documents but {len(labels)} labels.")
    missing = ["", getattr(getattr(model, "estimator_", model), "missing_label", None)]
    rows = np.flatnonzero(~(pd.isna(labels) | pd.Series(labels, dtype=object).isin(missing)))
    if not len(rows):
        raise ValueError("No document has a label, so there is nothing to score.")
    return task_of(model).score(model, X, labels[rows], rows)
