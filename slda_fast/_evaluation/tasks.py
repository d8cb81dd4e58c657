"""How each kind of label is split, scored and compared. A new kind adds a class here."""

from __future__ import annotations

import warnings
from typing import Any, ClassVar

import numpy as np
from sklearn.base import is_regressor
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from slda_fast._evaluation.metrics import Scores, class_scores, number_scores

_UNSEEN_SHOWN = 5


class Task:
    """Its methods take the labels of labelled rows only."""

    name: ClassVar[str]
    headline: ClassVar[str]  # the key of the score that sums up the others

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """Number from 0 the groups of rows that a split must divide in proportion."""
        raise NotImplementedError

    def score(self, model: Any, X: Any, labels: np.ndarray, rows: np.ndarray) -> Scores:
        """Score a fitted model on the `rows` of X that have these labels."""
        raise NotImplementedError

    def linear_model(self) -> Any:
        """The unfitted baseline for TF-IDF features."""
        raise NotImplementedError


class Classification(Task):
    name, headline = "classify", "accuracy"

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return np.unique(labels.tolist(), return_inverse=True)[1]

    def score(self, model: Any, X: Any, labels: np.ndarray, rows: np.ndarray) -> Scores:
        classes = model.classes_.tolist()
        # A model fitted from a file has the class "1" where a DataFrame has the number 1.
        known = {str(label): label for label in classes}
        truth = [known.get(str(label), label) for label in labels.tolist()]
        scores = class_scores(truth, classes, self._strengths(model, X)[rows])
        if unseen := [repr(row["label"]) for row in scores["classes"][len(classes) :]]:
            names = ", ".join(unseen[:_UNSEEN_SHOWN] + ["…"] * (len(unseen) > _UNSEEN_SHOWN))
            warnings.warn(
                f"The model never saw the labels {names}, so their rows count as errors.",
                stacklevel=3,
            )
        return scores

    def linear_model(self) -> Any:
        return LinearSVC(C=0.5, random_state=0)

    @staticmethod
    def _strengths(model: Any, X: Any) -> np.ndarray:
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(X))
        values = model.decision_function(X)
        return np.column_stack([-values, values]) if values.ndim == 1 else values


class Regression(Task):
    name, headline = "regress", "r2"

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return np.zeros(len(labels), dtype=np.intp)

    def score(self, model: Any, X: Any, labels: np.ndarray, rows: np.ndarray) -> Scores:
        return number_scores(labels.astype(np.float64), np.asarray(model.predict(X))[rows])

    def linear_model(self) -> Any:
        return Ridge()


TASKS = {task.name: task for task in (Classification(), Regression())}


def task_of(model: Any) -> Task:
    return TASKS["regress" if is_regressor(model) else "classify"]
