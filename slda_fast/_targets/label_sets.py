"""Any number of labels for each document, and the threshold at which each is predicted."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._execution import Rows
from slda_fast._limits import MAX_CLASSES, check_label_cells
from slda_fast._model_file.fields import checked_array
from slda_fast._targets.base import Array, Target
from slda_fast._targets.classes import distinct_classes, named_weights, with_new_names
from slda_fast._targets.groups import Groups
from slda_fast._targets.labels import Form, Labels, as_frame, narrowed, restored_columns

# The lines among which `best_cuts` chooses the thresholds.
_LEVELS = np.linspace(-3, 1.5, 19)
_SLOPES = np.linspace(0, 0.8, 9)
# Each label's F1 is worked out at these cuts, and is interpolated between them.
_CUTS = np.linspace(-10, 6, 65)
# A document counts as partly predicted within about this distance of the cut, so that one
# document near it does not decide the choice.
_SOFTNESS = 0.3
# Below this score a label is never predicted, which spares most of the work.
_LEAST_SCORE = _CUTS[0] - 2
# Among choices of about the same F1, this prefers the one nearest a probability of a half.
_PULL_TO_A_HALF = 2e-3


@dataclass(frozen=True, eq=False)
class LabelSets(Target):
    """The targets are a 0 or a 1 for each label.

    A label is predicted where its score is positive. The score is the label's log odds less its
    cut, which is the log odds of its threshold.
    """

    kind = "label-sets"
    task = "label-sets"
    is_rate = True

    labels: NDArray[Any]
    form: Form  # of the training labels, and so of the predictions
    totals: Array  # 2 × labels: the weight so far of the documents without each, and with it
    cuts: Array
    class_weight: Any = None

    @classmethod
    def fit(cls, labels: Labels, weights: Array, class_weight: Any = None) -> "LabelSets":
        names = labels.column_names() if labels.is_table else _distinct_labels(labels)
        target = cls.named(names, labels.form).updated(labels, weights, class_weight)
        if not target.totals[1].any():
            raise ValueError("No document has any of the labels, so there is nothing to learn.")
        return target

    @classmethod
    def named(cls, names: NDArray[Any], form: Form) -> "LabelSets":
        """These labels, before any document is seen."""
        if len(names) > MAX_CLASSES:
            raise ValueError(f"y has {len(names):,} labels, past the limit of {MAX_CLASSES:,}.")
        return cls(names, form, np.zeros((2, len(names))), np.zeros(len(names)))

    def updated(self, labels: Labels, weights: Array, class_weight: Any = None) -> "LabelSets":
        present, known = self._indicators(labels)
        more = np.array([weights @ (known & ~present), weights @ present])
        # A threshold that was chosen while a label had no document says nothing of it.
        cuts = np.where(self.is_seen | (more[1] == 0), self.cuts, 0)
        return replace(self, totals=self.totals + more, cuts=cuts, class_weight=class_weight)

    def extended(self, labels: Labels) -> "LabelSets":
        """A table's columns are fixed. A new label was absent from every document so far."""
        if not labels.is_sets or self.form in ("array", "frame"):
            return self
        names = with_new_names(self.labels, _distinct_labels(labels))
        target = self.named(names, self.form)
        places = [target.position(name) for name in self.labels.tolist()]
        target.totals[0] = self.totals.sum(axis=0).max()
        target.totals[:, places], target.cuts[places] = self.totals, self.cuts
        return target

    @property
    def output_means(self) -> Array:
        return self.totals[1] / self.totals.sum(axis=0).clip(1e-300)

    def batch_shares(self, sums: Array, sizes: Array, n_earlier: float) -> Array:
        batch, means = np.array([sizes - sums, sums]), self.output_means
        return (batch / (batch + n_earlier * np.array([1 - means, means])).clip(1e-9)).max(axis=0)

    def imitated(self, scores: Array, rng: np.random.Generator | None = None) -> Array:
        return scipy.special.expit(scores) * self.is_seen

    @property
    def names(self) -> NDArray[Any]:
        return self.labels

    @property
    def thresholds(self) -> Array:
        """The probability above which each label is predicted."""
        return scipy.special.expit(self.cuts)

    @property
    def rates(self) -> Array:
        """Each label's share of the documents so far, kept off 0 and 1."""
        totals = self.totals + 0.5 * self.totals[self.totals > 0].min(initial=1)
        return totals[1] / totals.sum(axis=0)

    def _indicators(
        self, labels: Labels, allows_unseen: bool = False
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Documents × labels: whether each is present, and whether that is known."""
        check_label_cells(len(labels), len(self.labels))
        present = np.zeros((len(labels), len(self.labels)), bool)
        if labels.is_table:
            labels = labels.in_order_of(self.labels)
            given = labels.given()
            if not is_indicators(given):
                odd = next(value for value in given.tolist() if value not in (0, 1))
                raise ValueError(
                    f"A table of labels may hold only 0 and 1, but y holds {odd!r}. For several "
                    "numbers use a regressor, and for named labels give each document a set."
                )
            present[labels.known] = given == 1
            return present, labels.known

        rows = np.flatnonzero(labels.known)
        sets = labels.values[rows] if labels.is_sets else [(one,) for one in labels.values[rows]]
        places = {name: place for place, name in enumerate(self.labels.tolist())}
        named = list(chain.from_iterable(sets))
        columns = np.array([places.get(name, -1) for name in named], np.intp)
        if (columns < 0).any():
            problem = f"y holds {named[columns.argmin()]!r}, which is not among the model's labels"
            if not allows_unseen or (columns < 0).all():
                raise ValueError(f"{problem}.")
            warnings.warn(f"{problem}. Such labels are left out.", stacklevel=3)
        rows = np.repeat(rows, np.array([len(one) for one in sets], np.intp))
        present[rows[columns >= 0], columns[columns >= 0]] = True
        return present, np.broadcast_to(labels.known[:, None], present.shape)

    def encode(self, labels: Labels, weights: Array | None = None) -> Rows:
        present, known = self._indicators(labels)
        without, with_label = self._cell_weights()
        label_weights = np.ascontiguousarray(np.where(present, with_label, without) * known)
        weights = np.ones(len(labels)) if weights is None else weights
        return Rows(present.astype(np.float64), label_weights, weights)

    def _cell_weights(self) -> Array:
        """2 × labels: the weight of a document without each label, and of one with it."""
        if self.class_weight == "balanced":
            halves, seen = self.totals.sum(axis=0) / 2, self.totals > 0
            return np.divide(halves, self.totals, np.ones(seen.shape), where=seen)
        with_label = named_weights(self.class_weight or {}, self.labels.tolist())
        return np.array([np.ones(len(with_label)), with_label])

    def groups(self, rows: Rows, n_topics: int) -> Groups:
        """A document is in the group of its rarest label, which says most about it."""
        ranks = np.argsort(np.argsort(-self.totals[1], kind="stable")) + 1
        key = partial(_rarest_label, ranks.astype(np.int32))
        keys = key(rows.targets, rows.label_weights > 0)[rows.labelled & (rows.weights > 0)]
        return Groups.between(np.unique(keys).astype(np.float64)[:-1] + 0.5, rows, key)

    def with_thresholds(self, scores: Array, targets: Array, weights: Array) -> "LabelSets":
        if self.class_weight:  # the user has already chosen between misses and false alarms
            return self
        return replace(self, cuts=best_cuts(scores, targets > 0, weights, self.rates))

    def coefficients(
        self, coef: NDArray[Any], intercept: NDArray[Any], fit_intercept: bool = True
    ) -> tuple[Array, Array]:
        coef, intercept = coef.astype(np.float64), intercept.astype(np.float64)
        if fit_intercept:
            return coef, intercept - self.cuts
        return coef - self.cuts[:, None], intercept  # z̄ sums to 1

    @property
    def score_shape(self) -> tuple[int, ...]:
        return (len(self.labels),)

    def decode(self, scores: Array) -> NDArray[Any]:
        if self.form in ("array", "frame"):
            return (scores > 0).astype(np.int64)
        container = set if self.form == "sets" else list
        chosen = (container(self.labels[row > 0].tolist()) for row in scores)
        return np.fromiter(chosen, object, len(scores))

    def as_given(self, predictions: NDArray[Any], index: Any = None) -> Any:
        if self.form == "frame":
            return as_frame(predictions, self.labels, index)
        return predictions if self.form == "array" else predictions.tolist()

    def expected(self, scores: Array) -> Array:
        return scipy.special.expit(scores + self.cuts)

    def score(self, labels: Labels, scores: Array, weights: Array | None = None) -> float:
        """The share of the documents whose known labels are all predicted rightly."""
        present, known = self._indicators(labels, allows_unseen=True)
        is_right = ((present == (scores > 0)) | ~known).all(axis=1)
        return float(np.average(is_right, weights=weights))

    def outcomes(self, labels: Labels) -> Array:
        present, known = self._indicators(labels, allows_unseen=True)
        return np.where(known, present, np.nan)

    def leading(self, scores: Array) -> NDArray[np.intp]:
        """The label that is farthest above its threshold, or nearest to it."""
        return scores.argmax(axis=1)

    def explained_predictions(
        self, scores: Array, positions: NDArray[np.intp]
    ) -> tuple[list[Any], list[Any]]:
        """All the predicted labels, and the probability of the one that is explained."""
        chosen = [self.labels[row > 0].tolist() for row in scores]
        return chosen, self.expected(scores)[np.arange(len(scores)), positions].tolist()

    def errors(self, outcomes: Array, scores: Array) -> Array:
        return np.nan_to_num(np.maximum(scores * (1 - 2 * outcomes), 0))

    def saved(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "names": self.labels,
            "form": self.form,
            "totals": self.totals,
            "cuts": self.cuts,
        }

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "LabelSets":
        names, form = restored_columns(saved, ("array", "frame", "lists", "sets"))
        totals = checked_array("label totals", saved["totals"], (2, len(names)))
        if totals.min() < 0:
            raise ValueError("The model's label totals are negative.")
        return cls(names, form, totals, checked_array("cuts", saved["cuts"], (len(names),)))


def is_indicators(values: NDArray[Any]) -> bool:
    return values.size == 0 or (
        values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())
    )


def _distinct_labels(labels: Labels) -> NDArray[Any]:
    distinct = set(chain.from_iterable(labels.values[labels.known]))
    return distinct_classes(narrowed(np.fromiter(distinct, object, len(distinct))))


def _rarest_label(
    ranks: NDArray[np.int32], targets: Array, known: NDArray[np.bool_]
) -> NDArray[np.int32]:
    """The rank of each document's rarest label, from 1 for the commonest, or 0 if it has none."""
    return (((targets > 0.5) & known) * ranks).max(axis=1)


def best_cuts(scores: Array, present: NDArray[np.bool_], weights: Array, rates: Array) -> Array:
    """The cuts, in log odds, with the best sum of micro-F1 and macro-F1.

    Most labels have only a few held-back documents, too few for a threshold of their own. So the
    cuts lie on one line in the labels' log odds, cut = level + slope × (log odds − that of a
    typical label), and only the level and the slope are chosen.

    The first three are documents × labels, and a weight of 0 marks a missing cell. `rates` are
    the labels' shares of the training documents.
    """
    positives = (weights * present).sum(axis=0)
    if not positives.any():
        return np.zeros(len(rates))
    hits = _weight_above_cuts(scores, weights * present)
    predicted = _weight_above_cuts(scores, weights)
    log_odds = scipy.special.logit(rates)
    spread = log_odds - np.average(log_odds, weights=rates)

    def merit(cuts: Array) -> float:
        right, total = 2 * _at(hits, cuts), _at(predicted, cuts) + positives
        seen = positives > 0
        f1 = right.sum() / total.sum() + np.mean(right[seen] / total[seen])
        return f1 - _PULL_TO_A_HALF * np.mean(cuts**2)

    lines = (level + slope * spread for level in _LEVELS for slope in _SLOPES)
    return max((cuts.clip(_CUTS[0], _CUTS[-1]) for cuts in lines), key=merit)


def _weight_above_cuts(scores: Array, weights: Array) -> Array:
    """Labels × cuts, from a histogram of each label's scores."""
    step = _SOFTNESS / 3
    centres = np.arange(_LEAST_SCORE, _CUTS[-1] + 2, step)
    bins = np.rint((scores - _LEAST_SCORE) / step).clip(0, len(centres) - 1).astype(np.intp)
    bins += np.arange(scores.shape[1]) * len(centres)
    histogram = np.bincount(bins.ravel(), weights.ravel(), scores.shape[1] * len(centres))
    return histogram.reshape(-1, len(centres)) @ scipy.special.expit(
        (centres[:, None] - _CUTS) / _SOFTNESS
    )


def _at(by_cut: Array, cuts: Array) -> Array:
    place = (cuts - _CUTS[0]) / (_CUTS[1] - _CUTS[0])
    below, labels = place.astype(np.intp).clip(max=len(_CUTS) - 2), np.arange(len(cuts))
    lower, upper = by_cut[labels, below], by_cut[labels, below + 1]
    return lower + (place - below) * (upper - lower)
