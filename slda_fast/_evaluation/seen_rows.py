"""Recognising the rows whose labels a model has learnt from, which no effect or score may use."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Shard, Statistics, Team

Mask = NDArray[np.bool_]

NO_KEYS = np.zeros(0, np.uint64)
_LEAST_ROWS = 20
# A new table has up to this share of its long texts in common with an old one, such as spam.
_SHARE_BY_CHANCE = 0.02
_SKETCH_SIZE = 256
_REMEDY = (
    "Use rows that it has not seen, such as those of `fit --save-holdout`. Or call `analyze` with "
    "no fitted model, which can use every row."
)


def with_keys(known: NDArray[np.uint64], more: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The sorted keys of a model's training documents, after it has learnt from more.

    A key that is known already is not added again, or each epoch of `partial_fit` would add it.
    """
    more = np.sort(more[~_among(known, more) & (more != 0)])
    return np.insert(known, np.searchsorted(known, more), more)


def labelled_keys(shard: Shard, _team: Team, _state: None) -> Statistics:
    """A list, so that the sum over the shards has all their keys."""
    return {"keys": [shard.row_keys()[shard.labelled & (shard.weights > 0)]]}


def checked_keys(state: Mapping[str, Any]) -> NDArray[np.uint64]:
    """The keys in a saved model's state. Formats 1 and 2 have none."""
    keys = state.get("training_keys", NO_KEYS)
    if getattr(keys, "dtype", None) != np.uint64 or keys.ndim != 1:
        raise ValueError("The model's training_keys are not a list of hashes.")
    return keys


def seen_rows(known: NDArray[np.uint64], keys: NDArray[np.uint64], is_long: Mask) -> Mask:
    """Which documents a model with the `known` keys was trained on.

    New rows repeat stock phrases such as "Great app". So short documents count as new where the
    long ones show that the table is. A table with few long ones is new if it has about as many
    unknown documents as new rows would: by Good and Turing, the share that occurred once.
    """
    is_known = _among(known, keys)
    if is_long.sum() >= _LEAST_ROWS:
        is_new_table = is_known[is_long].mean() <= _SHARE_BY_CHANCE
    else:
        n_single = np.count_nonzero(np.unique(known, return_counts=True)[1] == 1)
        n_rows, n_known = np.count_nonzero(keys), max(len(known), 1)
        expected = n_rows * n_single / n_known
        deviation = np.sqrt(expected * (1 - n_single / n_known) * (1 + n_rows / n_known))
        is_new_table = np.count_nonzero(keys[~is_known]) >= expected - 2 * deviation
    return is_known & is_long if is_new_table else is_known


def _among(known: NDArray[np.uint64], keys: NDArray[np.uint64]) -> Mask:
    return np.searchsorted(known, keys, "right") > np.searchsorted(known, keys)


def check_against_sketch(sketch: NDArray[np.int64], keys: NDArray[np.int64]) -> None:
    """Refuse long texts that a model of format 1 or 2 was trained on.

    Its file has only the smallest of their keys: a random sample, which cannot tell every row.
    """
    keys = np.unique(keys)
    if len(sketch) == _SKETCH_SIZE:
        keys = keys[keys <= sketch[-1]]
    if np.isin(keys, sketch).sum() > max(1, _SHARE_BY_CHANCE * len(keys)):
        raise ValueError(
            "The model was trained on some of these rows, and a model from before slda-fast 0.3 "
            f"cannot tell which. {_REMEDY}"
        )


def describe_seen(is_seen: Mask, is_usable: Mask) -> str | None:
    """Say how many of the usable rows are left out. Raise ValueError if too few remain."""
    n_rows, n_seen = int(is_usable.sum()), int((is_usable & is_seen).sum())
    if not n_seen:
        return None
    trained = f"The model was trained on {n_seen:,} of these {n_rows:,} rows (or on their copies)"
    if n_rows - n_seen < min(_LEAST_ROWS, n_seen):
        raise ValueError(f"{trained}, which leaves too few to measure it on. {_REMEDY}")
    return f"{trained}, so effects, tests and scores rest on the other {n_rows - n_seen:,}."


def unseen(is_seen: Mask, is_usable: Mask) -> Mask:
    """The usable rows that the model has not seen, with a warning that counts the others."""
    if remark := describe_seen(is_seen, is_usable):
        warnings.warn(remark, stacklevel=4)
    return is_usable & ~is_seen
