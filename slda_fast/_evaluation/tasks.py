"""How each kind of label is split, scored and compared. A new kind adds a class here."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from slda_fast._evaluation.metrics import Scores, class_scores, number_scores
from slda_fast._targets import Labels


class Task:
    """Its methods take the labels of labelled rows only."""

    name: ClassVar[str]  # as `Target.task` has it
    # The keys of the scores on which models are compared. The first sums up the others.
    compared: ClassVar[tuple[str, ...]]

    def strata(self, labels: Labels) -> np.ndarray:
        """Number from 0 the groups of rows that a split must divide in proportion."""
        raise NotImplementedError

    def score(self, labels: Labels, names: np.ndarray | None, expected: np.ndarray) -> Scores:
        """Score predictions in the form of `Target.expected`, whose columns have these names."""
        raise NotImplementedError

    def predict_linearly(
        self, X: Any, labels: Labels, new_X: Any, class_weight: Any
    ) -> tuple[np.ndarray | None, np.ndarray]:
        """Fit the linear baseline, and return `score`'s names and predictions for new rows."""
        raise NotImplementedError


class Classification(Task):
    name = "classify"
    compared = ("accuracy", "balanced_accuracy", "auc")

    def strata(self, labels: Labels) -> np.ndarray:
        return np.unique(labels.given(), return_inverse=True)[1]

    def score(self, labels: Labels, names: np.ndarray | None, expected: np.ndarray) -> Scores:
        assert names is not None
        # A model fitted from a file has the class "1" where a DataFrame has the number 1.
        known = {str(name): name for name in names.tolist()}
        truth = [known.get(_spelling(label), label) for label in labels.values.tolist()]
        return class_scores(truth, names.tolist(), expected)

    def predict_linearly(
        self, X: Any, labels: Labels, new_X: Any, class_weight: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        svm = LinearSVC(C=0.5, class_weight=class_weight, random_state=0).fit(X, labels.given())
        values = svm.decision_function(new_X)
        return svm.classes_, np.column_stack([-values, values]) if values.ndim == 1 else values


def _spelling(label: Any) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


class Regression(Task):
    name = "regress"
    compared = ("r2", "mae", "rmse")

    def strata(self, labels: Labels) -> np.ndarray:
        return np.zeros(len(labels), dtype=np.intp)

    def score(self, labels: Labels, names: np.ndarray | None, expected: np.ndarray) -> Scores:
        return number_scores(labels.values.astype(np.float64), expected[:, 0])

    def predict_linearly(
        self, X: Any, labels: Labels, new_X: Any, class_weight: Any
    ) -> tuple[None, np.ndarray]:
        return None, Ridge().fit(X, labels.given()).predict(new_X)[:, None]


TASKS = {task.name: task for task in (Classification(), Regression())}
