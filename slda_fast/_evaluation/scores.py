"""Score a fitted model on labelled documents."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.seen_rows import unseen
from slda_fast._evaluation.tasks import TASKS
from slda_fast._execution.pairing import together
from slda_fast._targets import summary_labels

_UNKNOWN_SHOWN = 5


def evaluate(model: Any, texts: Any, y: Any) -> Scores:
    """Score a fitted model on documents that it has not seen, as `slda-fast evaluate` does.

    Documents that the model was trained on are left out, with a warning. If too few others remain,
    it raises ValueError.

    Parameters
    ----------
    model : fitted model
        A model of text, or one of the estimators.
    texts : sequence of str, DataFrame or matrix of counts
        Whatever `model.predict` takes.
    y : array-like of shape (n_documents,) or (n_documents, n_labels)
        The labels. Rows with None, NaN, "" or the estimator's `missing_label` are left out.

    Returns
    -------
    dict
        The keys of `slda-fast evaluate --json`: `task` and `rows`, and then

        - for classes, `accuracy`, `balanced_accuracy`, `auc`, `baseline_accuracy`,
          `majority_class`, and `classes`, a list with each one's `label`, `rows`, `precision`,
          `recall` and `auc`;
        - for numbers, `r2`, `mae`, `rmse`, `baseline_mae` and `baseline_rmse`;
        - for sets of labels, `micro_f1`, `macro_f1`, `exact_match`, `auc`, and `classes` as above,
          with each label's `f1` too;
        - for several numbers, their mean `r2`, and `columns`, a list with each one's `label`,
          `rows` and scores.

        The baselines always predict these rows' commonest class, or their mean. A figure that
        the rows cannot define is None. A `ThemeModel` adds `themes_alone`, a dict of the leading
        scores without its wording.

    Examples
    --------
    >>> from slda_fast import TextModel, evaluate
    >>> texts = ["parcel late again", "lovely soft fabric"] * 10
    >>> model = TextModel(random_state=0).fit(texts, ["bad", "good"] * 10)
    >>> evaluate(model, ["late parcel", "soft and lovely"], ["bad", "good"])["accuracy"]
    1.0
    """
    texts, y = together(texts, y)
    check_is_fitted(model)
    if isinstance(texts, Iterator):
        texts = list(texts)
    return score_labelled(model, texts, y, model._seen(texts))


def score_labelled(model: Any, X: Any, y: Any, is_seen: np.ndarray | None = None) -> Scores:
    """Score the rows that have a label, but for those that the model has seen."""
    inference, target = model.infer(X), model.target_
    missing_label = getattr(getattr(model, "estimator_", model), "missing_label", None)
    y = model._answers(y) if hasattr(model, "_answers") else y
    labels = summary_labels(y, missing_label, target)
    if len(labels) != len(inference.scores):
        raise ValueError(f"There are {len(inference.scores)} documents but {len(labels)} labels.")
    if not (rows := labels.labelled).any():
        raise ValueError("No document has a label, so there is nothing to score.")
    rows = rows if is_seen is None else unseen(is_seen, rows)
    task = TASKS[target.task]
    scores = task.score(labels[rows], target.names, task.predictions(inference)[rows])
    if hasattr(inference, "of_themes"):
        of_themes = task.predictions(inference.of_themes())
        alone = task.score(labels[rows], target.names, of_themes[rows])
        scores["themes_alone"] = {key: alone[key] for key in task.compared}

    if unknown := [repr(row["label"]) for row in scores.get("classes", [])[target.n_outputs :]]:
        names = ", ".join(unknown[:_UNKNOWN_SHOWN] + ["…"] * (len(unknown) > _UNKNOWN_SHOWN))
        warnings.warn(
            f"The model never saw the labels {names}, so their rows count as errors.", stacklevel=3
        )
    return scores
