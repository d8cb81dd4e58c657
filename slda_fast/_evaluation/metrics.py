"""Scores of predictions, as plain data. A figure that the rows cannot define is None."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import metrics

Scores = dict[str, Any]


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(truth == predicted))


def number_scores(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    """R² and the errors, beside those of always predicting the mean of `truth`."""
    mean = np.full(len(truth), truth.mean())
    return {
        "task": "regress",
        "rows": len(truth),
        "r2": float(metrics.r2_score(truth, predicted)) if np.ptp(truth) > 0 else None,
        "mae": float(metrics.mean_absolute_error(truth, predicted)),
        "rmse": float(metrics.root_mean_squared_error(truth, predicted)),
        "baseline_mae": float(metrics.mean_absolute_error(truth, mean)),
        "baseline_rmse": float(truth.std()),
    }


def class_scores(labels: Sequence[Any], classes: Sequence[Any], strengths: np.ndarray) -> Scores:
    """Accuracy and AUC, overall and by class, beside the accuracy of the commonest label.

    `strengths` has a column for each class, of probabilities or of decision values. A label that
    is not among the classes is listed after them, and is always predicted wrongly.
    """
    codes = {label: code for code, label in enumerate(dict.fromkeys([*classes, *labels]))}
    truth = np.array([codes[label] for label in labels])
    predicted = strengths.argmax(axis=1)

    per_class = []
    for label, code in codes.items():
        actual, called = truth == code, predicted == code
        has_auc = code < len(classes) and 0 < actual.sum() < len(truth)
        auc = _auc(actual, strengths[:, code]) if has_auc else None
        per_class.append(
            {
                "label": label,
                "rows": int(actual.sum()),
                "precision": _mean(actual[called]),
                "recall": _mean(called[actual]),
                "auc": auc,
            }
        )
    majority = max(per_class, key=lambda scores: scores["rows"])
    return {
        "task": "classify",
        "rows": len(truth),
        "accuracy": accuracy(truth, predicted),
        "balanced_accuracy": _mean([scores["recall"] for scores in per_class if scores["rows"]]),
        "auc": _mean([scores["auc"] for scores in per_class if scores["auc"] is not None]),
        "baseline_accuracy": majority["rows"] / len(truth),
        "majority_class": majority["label"],
        "classes": per_class,
    }


def column_scores(truth: np.ndarray, predicted: np.ndarray, names: Sequence[Any]) -> Scores:
    """The mean R² of several numbers, and each one's scores on the rows where it is not NaN."""
    columns = []
    for name, values, guesses in zip(names, truth.T, predicted.T, strict=True):
        if (known := ~np.isnan(values)).any():
            scores = number_scores(values[known], guesses[known])
            columns.append({"label": name} | {k: v for k, v in scores.items() if k != "task"})
    r2 = _mean([column["r2"] for column in columns if column["r2"] is not None])
    return {"task": "several-numbers", "rows": len(truth), "r2": r2, "columns": columns}


def set_scores(truth: np.ndarray, margins: np.ndarray, names: Sequence[Any]) -> Scores:
    """F1 and AUC, overall and by label, over the cells of `truth` that are not NaN.

    A label is predicted where its margin is positive. Macro-F1 is the mean over the labels that
    occur or are predicted in these rows.
    """
    known, present = ~np.isnan(truth), truth == 1
    called = (margins > 0) & known
    per_label = []
    for name, rows, actual, predicted, values in zip(
        names, known.T, present.T, called.T, margins.T, strict=True
    ):
        has_auc = 0 < actual.sum() < rows.sum() and np.isfinite(values).all()
        per_label.append(
            {
                "label": name,
                "rows": int(actual.sum()),
                "precision": _mean(actual[predicted]),
                "recall": _mean(predicted[actual]),
                "f1": _f1(actual, predicted),
                "auc": _auc(actual[rows], values[rows]) if has_auc else None,
            }
        )
    return {
        "task": "label-sets",
        "rows": len(truth),
        "micro_f1": _f1(present, called),
        "macro_f1": _mean([scores["f1"] for scores in per_label if scores["f1"] is not None]),
        "exact_match": float((present == called).all(axis=1).mean()),
        "auc": _mean([scores["auc"] for scores in per_label if scores["auc"] is not None]),
        "classes": per_label,
    }


def _f1(actual: np.ndarray, predicted: np.ndarray) -> float | None:
    total = actual.sum() + predicted.sum()
    return float(2 * (actual & predicted).sum() / total) if total else None


def _auc(actual: np.ndarray, strengths: np.ndarray) -> float:
    """From the Mann–Whitney statistic, which is quick enough for thousands of classes."""
    others, own = np.sort(strengths[~actual]), strengths[actual]
    below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
    return float(below.sum() / (2 * len(own) * len(others)))


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None
