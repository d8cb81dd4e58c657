"""Score a fitted model on labelled documents."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.seen_rows import unseen
from slda_fast._evaluation.tasks import TASKS
from slda_fast._execution.pairing import together
from slda_fast._interpret.inference import Inference
from slda_fast._interpret.sample import Interpretable, sample_of
from slda_fast._targets import Labels

_UNKNOWN_SHOWN = 5


def evaluate(model: Interpretable, texts: Any, y: Any) -> Scores:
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
    return score_labelled(model, texts, y, may_be_seen=True)


def score_labelled(model: Interpretable, X: Any, y: Any, *, may_be_seen: bool = False) -> Scores:
    """Score the rows that have a label. With `may_be_seen`, leave out those that it has seen."""
    sample = sample_of(model, X)
    labels, target = sample.labels(y), sample.topics.target
    is_used = unseen(sample.is_seen, labels.labelled) if may_be_seen else labels.labelled
    scores = score_rows(sample.inference, labels, is_used)
    if unknown := [repr(row["label"]) for row in scores.get("classes", [])[target.n_outputs :]]:
        names = ", ".join(unknown[:_UNKNOWN_SHOWN] + ["…"] * (len(unknown) > _UNKNOWN_SHOWN))
        warnings.warn(
            f"The model never saw the labels {names}, so their rows count as errors.", stacklevel=3
        )
    return scores


def score_rows(inference: Inference, labels: Labels, rows: np.ndarray) -> Scores:
    """Score the predictions for some labelled rows, and those of a ThemeModel's themes alone."""
    task, names = TASKS[inference.target.task], inference.target.names
    scores = task.score(labels[rows], names, task.predictions(inference)[rows])
    if hasattr(inference, "of_themes"):
        alone = task.score(labels[rows], names, task.predictions(inference.of_themes())[rows])
        scores["themes_alone"] = {key: alone[key] for key in task.compared}
    return scores
