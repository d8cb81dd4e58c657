"""One class for each document."""

import reprlib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows
from slda_fast._limits import MAX_CLASSES
from slda_fast._model_file.fields import checked_array
from slda_fast._model_file.values import encode
from slda_fast._targets.base import Array, Target
from slda_fast._targets.groups import Groups
from slda_fast._targets.labels import Labels, narrowed
from slda_fast._targets.reading import usable_weights

_ONE_CLASS = "y has only one class; a classifier needs at least two."


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """The target is the class's index. Two classes share one score, the second's log odds."""

    kind = "classes"
    task = "classify"
    is_rate = True
    form = "column"

    classes: NDArray[Any]  # sorted
    totals: Array  # each class's weight among all the documents so far
    class_weight: Any = None

    @classmethod
    def named(cls, classes: NDArray[Any]) -> "Classes":
        """These classes, before any document is seen."""
        classes = distinct_classes(classes)
        if len(classes) < 2:
            raise ValueError(_ONE_CLASS)
        if len(classes) > MAX_CLASSES:
            raise ValueError(f"y has {len(classes):,} classes, past the limit of {MAX_CLASSES:,}.")
        try:
            encode(classes, "these classes", {})
        except ValueError as error:
            warnings.warn(f"{error} To save the model, fit with y.astype(str).", stacklevel=2)
        return cls(classes, np.zeros(len(classes)))

    @classmethod
    def fit(cls, labels: Labels, weights: Array, class_weight: Any = None) -> "Classes":
        target = cls.named(labels.given()).updated(labels, weights, class_weight)
        if np.count_nonzero(target.totals) < 2:
            raise ValueError(_ONE_CLASS)
        return target

    def updated(self, labels: Labels, weights: Array, class_weight: Any = None) -> "Classes":
        labels = labels.as_column()
        more = np.bincount(self._indices(labels), weights[labels.known], len(self.classes))
        return replace(self, totals=self.totals + more, class_weight=class_weight)

    def extended(self, labels: Labels) -> "Classes":
        classes = with_new_names(self.classes, labels.as_column().given())
        totals = np.zeros(len(classes))
        totals[np.searchsorted(classes, self.classes)] = self.totals
        return replace(self.named(classes), totals=totals)

    @property
    def output_means(self) -> Array:
        return self.totals / (self.totals.sum() or 1)

    def batch_shares(self, sums: Array, sizes: Array, n_earlier: float) -> Array:
        return sums / (sums + n_earlier * self.output_means).clip(1e-30)

    def scale_moves(self, moves: NDArray[Any], pace: Array) -> NDArray[Any]:
        """Only the classes' differences count, and a batch says nothing of the difference between
        two that it lacks. So they move together, by their mean."""
        lagging = (1 - pace) * self.output_means
        together = (moves @ (lagging / (lagging.sum() or 1)).astype(moves.dtype))[..., None]
        # A class that has no document yet must stay below the others.
        pace = np.where(self.is_seen | (pace > 0), pace, 1)
        return together + super().scale_moves(moves - together, pace)

    def imitated(self, scores: Array, rng: np.random.Generator | None = None) -> Array:
        scores = scores if rng is None else scores + rng.gumbel(size=scores.shape)
        return np.where(self.is_seen, scores, -np.inf).argmax(axis=1)[:, None].astype(np.float64)

    @property
    def names(self) -> NDArray[Any]:
        return self.classes

    def encode(self, labels: Labels, weights: Array | None = None) -> Rows:
        labels, rows = labels.as_column(), Rows.unlabelled(len(labels), weights=weights)
        if labels.known.any():
            indices = self._indices(labels)
            rows.targets[labels.known, 0] = indices
            rows.label_weights[labels.known, 0] = self._class_weights()[indices]
        return rows

    def _indices(self, labels: Labels) -> NDArray[np.intp]:
        given, repeats = labels.without_repeats
        if not len(given):
            return np.empty(0, np.intp)
        distinct, places = distinct_classes(given, return_inverse=True)
        if unknown := set(distinct) - set(self.classes):
            known = reprlib.repr(self.classes.tolist())
            raise ValueError(f"y holds '{min(unknown)}', which is not among the classes, {known}.")
        return np.searchsorted(self.classes, distinct)[places][repeats]

    def _class_weights(self) -> Array:
        if self.class_weight == "balanced":
            totals, seen = self.totals, self.totals > 0
            return np.divide(totals.sum(), seen.sum() * totals, np.ones(len(totals)), where=seen)
        return named_weights(self.class_weight or {}, self.classes.tolist())

    def groups(self, rows: Rows, n_topics: int) -> Groups:
        return Groups.between(np.arange(0.5, len(self.classes) - 1), rows)

    def coefficients(
        self, coef: NDArray[Any], intercept: NDArray[Any], fit_intercept: bool = True
    ) -> tuple[Array, Array]:
        coef, intercept = coef.astype(np.float64), intercept.astype(np.float64)
        return (
            (coef[1:] - coef[:1], intercept[1:] - intercept[:1])
            if self._is_binary
            else (coef, intercept)
        )

    @property
    def score_shape(self) -> tuple[int, ...]:
        return (1 if self._is_binary else len(self.classes),)

    @property
    def _is_binary(self) -> bool:
        return len(self.classes) == 2

    def _logits(self, scores: Array) -> Array:
        if self._is_binary:
            return np.concatenate([np.zeros(scores.shape, scores.dtype), scores], axis=1)
        return scores

    def decode(self, scores: Array) -> NDArray[Any]:
        return self.classes[self._logits(scores).argmax(axis=1)]

    def expected(self, scores: Array) -> Array:
        # SciPy's softmax would take longer than the rest of a tweet's prediction.
        logits = self._logits(scores)
        odds = np.exp(logits - np.maximum.reduce(logits, axis=1, keepdims=True))
        return odds / np.add.reduce(odds, axis=1, keepdims=True)

    def decision(self, scores: Array) -> Array:
        return scores.ravel() if self._is_binary else scores

    def score(self, labels: Labels, scores: Array, weights: Array | None = None) -> float:
        """Accuracy."""
        given = labels.as_column().given()
        if isinstance(given[0], str | bytes) != isinstance(self.classes[0], str | bytes):
            raise ValueError(
                f"y holds {given.item(0)!r} and the classes hold {self.classes.item(0)!r}; "
                "only one of them is text."
            )
        return float(np.average(given == self.decode(scores), weights=weights))

    def outcomes(self, labels: Labels) -> Array:
        """A label that is none of the classes counts against every class, with a warning."""
        labels = labels.as_column()
        given = labels.values[labels.known].astype(object)
        indicators = given[:, None] == self.classes.astype(object)
        if len(unknown := given[~indicators.any(axis=1)]):
            problem = f"not among the model's classes, such as {unknown[0]!r}"
            if len(unknown) == len(given):
                raise ValueError(f"The labels are {problem}. It knows {self.classes.tolist()}.")
            warnings.warn(
                f"{len(unknown):,} labels are {problem}; they count against every class.",
                stacklevel=2,
            )
        outcomes = np.full((len(labels), len(self.classes)), np.nan)
        outcomes[labels.known] = indicators
        return outcomes

    def by_outcome(self, coef: Array, intercept: Any) -> tuple[Array, Array]:
        coef, intercept = super().by_outcome(coef, intercept)
        if self._is_binary:
            return np.concatenate([-coef, coef]), np.concatenate([-intercept, intercept])
        return coef, intercept

    def leading(self, scores: Array) -> NDArray[np.intp]:
        """The predicted class. Of two classes it is the second, as in `decision_function`."""
        return np.ones(len(scores), np.intp) if self._is_binary else scores.argmax(axis=1)

    def explained_predictions(
        self, scores: Array, positions: NDArray[np.intp]
    ) -> tuple[list[Any], list[Any]]:
        return self.decode(scores).tolist(), self.expected(scores).max(axis=1).tolist()

    def errors(self, outcomes: Array, scores: Array) -> Array:
        """The probability of the predicted class, if it is wrong."""
        is_predicted = self._logits(scores).argmax(axis=1)[:, None] == np.arange(self.n_outputs)
        return self.expected(scores) * (is_predicted & (outcomes == 0))

    def saved(self) -> dict[str, Any]:
        return {"kind": self.kind, "classes": self.classes, "totals": self.totals}

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Classes":
        classes = np.asarray(saved["classes"])
        totals = checked_array("class totals", saved["totals"], (classes.size,))
        # A label's index is found by binary search.
        is_sorted = len(totals) >= 2 and np.array_equal(distinct_classes(classes), classes)
        if not is_sorted or totals.min() < 0:
            raise ValueError("The model's classes_ are not sorted and distinct, with weights >= 0.")
        return cls(classes, totals)


def distinct_classes(labels: NDArray[Any], **options: Any) -> Any:
    """`np.unique`, for labels that can be classes."""
    if labels.dtype.kind == "f":
        if np.isinf(labels).any():
            raise ValueError("y contains infinity, which is no class.")
        if (fractions := labels[labels != np.round(labels)]).size:
            raise ValueError(
                f"Unknown label type: continuous. y holds {fractions[0]}; use a regressor, "
                "or y.astype(str) if such values are classes."
            )
    try:
        return np.unique(labels, **options)
    except TypeError as error:
        raise ValueError(f"The labels in y cannot be sorted into classes: {error}") from None


def with_new_names(names: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """Their sorted union. Text and numbers may not mix, or "1" would be a new class beside 1."""
    if not (new := set(more.tolist()) - set(names.tolist())):
        return names
    if len(names) and isinstance(first := next(iter(new)), str) != isinstance(names[0], str):
        raise ValueError(
            f"y holds {first!r} and the model knows {names.item(0)!r}; only one of them is text."
        )
    return distinct_classes(narrowed(np.fromiter([*names.tolist(), *new], object)))


def named_weights(class_weight: Mapping[Any, float], classes: list[Any]) -> Array:
    """The weight of each class, which is 1 for those that `class_weight` does not name."""
    # A fold may lack a class, so a spare key is a mistake only beside a class with none.
    if (spare := set(class_weight) - set(classes)) and set(classes) - set(class_weight):
        raise ValueError(f"class_weight names {spare}, but the classes are {classes}.")
    weights = np.array([class_weight.get(label, 1) for label in classes], dtype=np.float64)
    return usable_weights(weights, "class_weight")
