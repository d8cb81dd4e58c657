"""How each kind of label is split, scored and compared. A new kind adds a class here."""

from __future__ import annotations

import warnings
from itertools import chain
from typing import Any, ClassVar, Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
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

# Past this many labelled rows the baseline would take longer than the fit. It is a model for each
# class or label, so it has fewer rows if there are over ten of those.
_MOST_BASELINE_ROWS, _MOST_BASELINE_CELLS = 50_000, 500_000


class Predicted(Protocol):
    """The part of a model's `infer` that is scored."""

    @property
    def scores(self) -> np.ndarray: ...

    @property
    def expected(self) -> np.ndarray: ...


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

    def predictions(self, inference: Predicted) -> np.ndarray:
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

    def predictions(self, inference: Predicted) -> np.ndarray:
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


def choose_holdout(
    task: Task, labels: Labels, groups: np.ndarray, share: float, seed: int
) -> np.ndarray:
    """A mask of labelled rows: about `share` of each class, in whole `groups`.

    A group holds the copies of a text, which must stay together or the score would reward memory.
    It goes by the class of one of its rows. Every class keeps a row for training.
    """
    order = np.random.default_rng(seed).permutation(np.flatnonzero(labels.labelled))
    strata, groups_in_order = task.strata(labels[order]), groups[order]
    sizes = np.bincount(groups_in_order, minlength=len(groups))
    is_candidate = np.zeros(len(order), dtype=bool)
    is_candidate[np.unique(groups_in_order, return_index=True)[1]] = True
    last_of_each = len(order) - 1 - np.unique(strata[::-1], return_index=True)[1]
    is_candidate &= ~np.isin(groups_in_order, groups_in_order[last_of_each])

    is_chosen = np.zeros(len(groups), dtype=bool)
    for stratum, n_rows in enumerate(np.bincount(strata).tolist()):
        n_wanted = round(share * n_rows)
        for group in groups_in_order[is_candidate & (strata == stratum)]:
            if n_wanted <= 0:
                break
            # A group that would overshoot by more than is still wanted is passed over.
            if sizes[group] <= 2 * n_wanted:
                is_chosen[group] = True
                n_wanted -= sizes[group]
    return is_chosen[groups] & labels.labelled


def is_baseline_quick(n_rows: int, n_outputs: int) -> bool:
    return n_rows <= _MOST_BASELINE_ROWS and n_rows * n_outputs <= _MOST_BASELINE_CELLS


def linear_baseline(
    task: Task,
    training: tuple[Any, Labels],
    held_out: tuple[Any, Labels],
    class_weight: Any = None,
) -> Scores:
    """Fit a linear SVM or ridge regression to the sublinear TF-IDF of counts, and score it."""
    (counts, labels), (new_counts, new_labels) = training, held_out
    tfidf = TfidfTransformer(sublinear_tf=True)
    features = tfidf.fit_transform(counts[labels.labelled].astype(np.float64))
    with warnings.catch_warnings():
        # Its advice is about settings that the user does not have.
        warnings.simplefilter("ignore", ConvergenceWarning)
        predictions = task.predict_linearly(
            features,
            labels[labels.labelled],
            tfidf.transform(new_counts.astype(np.float64)),
            class_weight,
        )
    scores = task.score(new_labels, *predictions)
    return {key: scores[key] for key in task.compared}
