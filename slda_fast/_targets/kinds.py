"""Chooses the kind of Target, for some labels or for a saved model."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from slda_fast._targets.base import Array, Target
from slda_fast._targets.classes import Classes, distinct_classes
from slda_fast._targets.label_sets import LabelSets, is_indicators
from slda_fast._targets.labels import Labels
from slda_fast._targets.no_label import NoLabel
from slda_fast._targets.quantities import Quantities, Quantity

_KINDS: dict[str, type[Target]] = {
    kind.kind: kind for kind in (Classes, Quantity, LabelSets, Quantities, NoLabel)
}


def target_kind(labels: Labels, task: str = "auto") -> type[Target]:
    """The Target for labels of this form, and a task of "classify", "regress" or "auto"."""
    is_numbers = _look_like_numbers(labels) if task == "auto" else task == "regress"
    if labels.form == "column":
        return Quantity if is_numbers else Classes
    return Quantities if is_numbers else LabelSets


def _look_like_numbers(labels: Labels) -> bool:
    """True of a table with more than 0 and 1, and of floats with a fraction or over two values."""
    if labels.is_sets:
        return False
    values = labels.values[labels.known]
    if values.dtype == object:
        values = np.array([float(v) if isinstance(v, Decimal) else v for v in values.tolist()])
    if labels.is_table:
        return not is_indicators(values)
    if values.dtype.kind != "f":
        return False
    return len(np.unique(values)) > 2 or not np.array_equal(values, np.round(values))


def fit_target(
    labels: Labels, weights: Array | None = None, task: str = "auto", class_weight: Any = None
) -> Target:
    weights = np.ones(len(labels)) if weights is None else weights
    if not weights[labels.labelled].any():
        raise ValueError("y has no label: every row is missing_label or has zero weight.")
    return target_kind(labels, task).fit(labels, weights, class_weight)


def named_target(labels: Labels, classes: Labels | None) -> Target:
    """A classifier's Target before any document is seen, for labels of this form."""
    if labels.is_table:
        return LabelSets.named(labels.column_names(), labels.form)
    if classes is None:
        raise ValueError("classes must be passed on the first call to partial_fit.")
    if labels.is_sets:
        return LabelSets.named(distinct_classes(classes.given()), labels.form)
    return Classes.named(classes.given())


def restore_target(saved: Mapping[str, Any]) -> Target:
    if saved["kind"] not in _KINDS:
        raise ValueError(f"This release has no labels of the kind {saved['kind']!r}.")
    return _KINDS[saved["kind"]].restored(saved)
