"""Chooses the kind of Target, for some labels or for a saved model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from slda_fast._targets.base import Array, Target
from slda_fast._targets.classes import Classes
from slda_fast._targets.labels import Labels
from slda_fast._targets.quantities import Quantity

_KINDS: dict[str, type[Target]] = {Classes.kind: Classes, Quantity.kind: Quantity}


def target_kind(labels: Labels, task: str = "auto") -> type[Target]:
    """The Target for a task of "classify" or "regress".

    With "auto", floats with more than two distinct values are a quantity.
    """
    if task == "auto":
        values = np.array(labels.values[labels.known].tolist())
        is_quantity = values.dtype.kind == "f" and len(np.unique(values)) > 2
        task = "regress" if is_quantity else "classify"
    return Quantity if task == "regress" else Classes


def fit_target(
    labels: Labels, weights: Array | None = None, task: str = "auto", class_weight: Any = None
) -> Target:
    weights = np.ones(len(labels)) if weights is None else weights
    if not weights[labels.labelled].any():
        raise ValueError("y has no label: every row is missing_label or has zero weight.")
    return target_kind(labels, task).fit(labels, weights, class_weight)


def restore_target(saved: Mapping[str, Any]) -> Target:
    if saved["kind"] not in _KINDS:
        raise ValueError(f"This release has no labels of the kind {saved['kind']!r}.")
    return _KINDS[saved["kind"]].restored(saved)
