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
        auc = float(metrics.roc_auc_score(actual, strengths[:, code])) if has_auc else None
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


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None
