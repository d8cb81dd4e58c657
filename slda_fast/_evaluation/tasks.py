"""How each kind of label is split, scored and compared. A new kind adds a class here."""

from __future__ import annotations

from itertools import chain
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from slda_fast._evaluation.metrics import (
    Scores,
    class_scores,
    column_scores,
    number_scores,
    set_scores,
)
from slda_fast._targets import Labels, LabelSets, Quantities, fit_target


class Task:
    """Its methods take the labels of labelled rows only."""

    name: ClassVar[str]  # as `Target.task` has it
    # The keys of the scores on which models are compared. The first sums up the others.
    compared: ClassVar[tuple[str, ...]]
    linear_model: ClassVar[str] = "a linear SVM"  # the baseline, in words

    def strata(self, labels: Labels) -> np.ndarray:
        """Number from 0 the groups of rows that a split must divide in proportion."""
        raise NotImplementedError

    def score(self, labels: Labels, names: np.ndarray | None, expected: np.ndarray) -> Scores:
        """Score predictions in the form of `predictions`, whose columns have these names."""
        raise NotImplementedError

    def predictions(self, inference: Any) -> np.ndarray:
        """What `score` takes of a model's `infer`."""
        return inference.expected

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
    linear_model = "ridge regression"
    compared: ClassVar[tuple[str, ...]] = ("r2", "mae", "rmse")

    def strata(self, labels: Labels) -> np.ndarray:
        return np.zeros(len(labels), dtype=np.intp)

    def score(self, labels: Labels, names: np.ndarray | None, expected: np.ndarray) -> Scores:
        return number_scores(labels.values.astype(np.float64), expected[:, 0])

    def predict_linearly(
        self, X: Any, labels: Labels, new_X: Any, class_weight: Any
    ) -> tuple[np.ndarray | None, np.ndarray]:
        return None, Ridge().fit(X, labels.given()).predict(new_X)[:, None]


class SetPrediction(Task):
    name = "label-sets"
    compared = ("micro_f1", "macro_f1", "auc")

    def strata(self, labels: Labels) -> np.ndarray:
        """By each row's rarest label."""
        target = fit_target(labels, task="classify")
        rows = target.encode(labels)
        return target.groups(rows, 1).of(rows.targets, rows.label_weights > 0)

    def predictions(self, inference: Any) -> np.ndarray:
        return inference.scores

    def score(self, labels: Labels, names: np.ndarray | None, expected: np.ndarray) -> Scores:
        """A label that the model never saw is listed last, and is always missed."""
        assert names is not None
        if not labels.is_table:
            given = chain.from_iterable(labels.values) if labels.is_sets else labels.values
            every_name = list(dict.fromkeys(chain(names.tolist(), given)))
            names = np.fromiter(every_name, object, len(every_name))
        margins = np.full((len(labels), len(names)), -np.inf)
        margins[:, : expected.shape[1]] = expected
        truth = LabelSets.named(names, labels.form).outcomes(labels)
        return set_scores(truth, margins, names.tolist())

    def predict_linearly(
        self, X: Any, labels: Labels, new_X: Any, class_weight: Any
    ) -> tuple[np.ndarray | None, np.ndarray]:
        """Each label against the rest. Without balanced weights, rare labels are never found."""
        target, margins = fit_target(labels, task="classify"), []
        for column in target.outcomes(labels).T:
            rows = ~np.isnan(column)
            if 0 < column[rows].sum() < rows.sum():
                svm = LinearSVC(C=0.5, class_weight="balanced", random_state=0)
                margins.append(svm.fit(X[rows], column[rows]).decision_function(new_X))
            else:
                margins.append(np.full(new_X.shape[0], 1 if column[rows].any() else -1))
        return target.names, np.column_stack(margins)


class SeveralRegressions(Regression):
    name = "several-numbers"
    compared: ClassVar[tuple[str, ...]] = ("r2",)

    def score(self, labels: Labels, names: np.ndarray | None, expected: np.ndarray) -> Scores:
        assert names is not None
        return column_scores(Quantities.values_of(labels, names), expected, names.tolist())

    def predict_linearly(
        self, X: Any, labels: Labels, new_X: Any, class_weight: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        names = labels.column_names()
        predictions = [
            Ridge().fit(X[rows], column[rows]).predict(new_X)
            for column, rows in zip(
                Quantities.values_of(labels, names).T, labels.known.T, strict=True
            )
        ]
        return names, np.column_stack(predictions)


TASKS = {
    task.name: task
    for task in (Classification(), Regression(), SetPrediction(), SeveralRegressions())
}
