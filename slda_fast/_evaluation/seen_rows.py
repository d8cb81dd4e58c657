"""Recognising the rows whose labels a model has learnt from, which no effect or score may use."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Shard, Statistics, Team

Mask = NDArray[np.bool_]

NO_KEYS = np.zeros(0, np.uint64)
_LEAST_ROWS = 20
# A new table has up to this share of its long texts in common with an old one, such as spam.
_SHARE_BY_CHANCE = 0.02
# More copies of a text than this are many people's words, and so is an end that more texts have.
_MOST_COPIES, _MOST_WITH_AN_END = 20, 3
_SKETCH_SIZE = 256
_REMEDY = (
    "Use rows that it has not seen, such as those of `fit --save-holdout`. Or call `analyze` with "
    "no fitted model, which can use every row."
)


@dataclass(frozen=True)
class SeenTexts:
    """What a model of raw text keeps of its labelled texts. Both arrays are sorted."""

    keys: NDArray[np.uint64] = field(default_factory=NO_KEYS.copy)
    ends: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> SeenTexts:
        ends = checked_keys(state, "training_ends", np.uint32)
        return cls(checked_keys(state), ends)

    def saved(self) -> dict[str, Any]:
        return {"training_keys": self.keys, "training_ends": self.ends}

    def with_more(self, keys: NDArray[np.uint64], ends: NDArray[np.uint32]) -> SeenTexts:
        """Only a text's first copy adds its ends, so they count different texts."""
        distinct, firsts = np.unique(keys, return_index=True)
        more = ends[firsts[_times(self.keys, distinct) == 0]]
        return SeenTexts(with_keys(self.keys, keys), _inserted(self.ends, more[more != 0]))

    def among(self, keys: NDArray[np.uint64], ends: NDArray[np.uint32], is_long: Mask) -> Mask:
        """Which of a table's texts these are, as they were or after an edit."""
        n_copies, n_with_end = _times(self.keys, keys), _times(self.ends, ends)
        # Answers that are picked from a list, or put together from one, recur as short texts do.
        is_canned = (n_copies > _MOST_COPIES) | (n_with_end > 1).all(axis=1)
        is_known = is_long & (n_copies > 0)
        if np.count_nonzero(is_canned & is_known) > np.count_nonzero(is_known) / 4:
            is_long = np.zeros_like(is_long)
        is_seen = seen_rows(self.keys, keys, is_long)

        could_tell = ends.any(axis=1) & (n_copies == 0)
        is_edited = ((n_with_end > 0) & (n_with_end <= _MOST_WITH_AN_END)).any(axis=1) & could_tell
        n_edited, n_rows = np.count_nonzero(is_edited), np.count_nonzero(could_tell)
        if n_edited <= self._most_by_chance(int(n_rows)):
            return is_seen
        # A short text that was edited cannot be told, nor can the few that changed at both ends.
        return is_seen | is_edited | ~could_tell | (n_edited > 0.9 * n_rows)

    def _most_by_chance(self, n_rows: int) -> float:
        """New texts share a rare end with these about as often as these do with one another."""
        sizes = np.unique(self.ends, return_counts=True)[1]
        share = sizes[(sizes > 1) & (sizes <= _MOST_WITH_AN_END + 1)].sum() / max(sizes.sum(), 1)
        expected = n_rows * (1 - (1 - share) ** 2 + _SHARE_BY_CHANCE)
        return float(expected + 4 * np.sqrt(expected) + 1)


def with_keys(known: NDArray[np.uint64], more: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The sorted keys of a model's training documents, after it has learnt from more.

    A key that is known already is not added again, or each epoch of `partial_fit` would add it.
    """
    return _inserted(known, more[(_times(known, more) == 0) & (more != 0)])


def _inserted(known: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    more = np.sort(more)
    return np.insert(known, np.searchsorted(known, more), more)


def labelled_keys(shard: Shard, _team: Team, _state: None) -> Statistics:
    """A list, so that the sum over the shards has all their keys."""
    return {"keys": [shard.row_keys()[shard.labelled & (shard.weights > 0)]]}


def checked_keys(
    state: Mapping[str, Any], name: str = "training_keys", dtype: type = np.uint64
) -> NDArray[Any]:
    """The keys in a saved model's state. Formats 1 and 2 have none."""
    keys = state.get(name, np.zeros(0, dtype))
    if getattr(keys, "dtype", None) != dtype or keys.ndim != 1:
        raise ValueError(f"The model's {name} are not a list of hashes.")
    return keys


def seen_rows(known: NDArray[np.uint64], keys: NDArray[np.uint64], is_long: Mask) -> Mask:
    """Which documents a model with the `known` keys was trained on.

    New rows repeat stock phrases such as "Great app". So short documents count as new where the
    long ones show that the table is. A table with few long ones is new if it has about as many
    unknown documents as new rows would: by Good and Turing, the share that occurred once.
    """
    is_known = _times(known, keys) > 0
    if is_long.sum() >= _LEAST_ROWS:
        is_new_table = is_known[is_long].mean() <= _SHARE_BY_CHANCE
    else:
        n_single = np.count_nonzero(np.unique(known, return_counts=True)[1] == 1)
        n_rows, n_known = np.count_nonzero(keys), max(len(known), 1)
        expected = n_rows * n_single / n_known
        deviation = np.sqrt(expected * (1 - n_single / n_known) * (1 + n_rows / n_known))
        is_new_table = np.count_nonzero(keys[~is_known]) >= expected - 2 * deviation
    return is_known & is_long if is_new_table else is_known


def _times(known: NDArray[Any], keys: NDArray[Any]) -> NDArray[np.intp]:
    return np.searchsorted(known, keys, "right") - np.searchsorted(known, keys)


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
