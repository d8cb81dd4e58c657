"""Tallies of the labels of a corpus that comes in parts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slda_fast._targets.base import Array
from slda_fast._targets.kinds import target_kind
from slda_fast._targets.labels import Labels, LabelTally

_MOST_NUMBERS = 1000  # of each part


def tally_labels(labels: Labels, weights: Array, task: str) -> LabelTally:
    """Each distinct label with its weight. Of many numbers it keeps the extremes and a sample."""
    import pandas as pd

    labels, weights = labels[labels.labelled], weights[labels.labelled]
    if not len(labels):
        return LabelTally(labels, weights)
    cells = pd.DataFrame(labels.values.reshape(len(labels), -1))
    groups = cells.groupby(list(cells), dropna=False, sort=False).ngroup().to_numpy()
    labels, weights = (
        labels[np.unique(groups, return_index=True)[1]],
        np.asarray(np.bincount(groups, weights), np.float64),
    )
    if np.count_nonzero(weights) <= _MOST_NUMBERS or target_kind(labels, task).is_rate:
        return LabelTally(labels, weights)

    labels, weights = labels[weights > 0], weights[weights > 0]
    # Evenly spaced points on the running sum of the weights choose the sample.
    step = weights.sum() / _MOST_NUMBERS
    shares = step * np.diff(np.round(np.append(0, weights.cumsum()) / step))
    values = np.where(labels.known, labels.values, np.nan).reshape(len(labels), -1)
    numbers = pd.DataFrame(values).apply(pd.to_numeric, errors="coerce").dropna(axis=1, how="all")
    extremes = np.concatenate([numbers.idxmin(), numbers.idxmax()]).astype(np.intp)
    shares[extremes] = np.maximum(shares, np.minimum(weights, step))[extremes]
    return LabelTally(labels[shares > 0], shares[shares > 0])


def joined_tallies(tallies: Sequence[LabelTally], total_weight: float) -> LabelTally:
    """All the parts' labels, and one missing label that has the rest of the weight."""
    filled = [tally for tally in tallies if len(tally.labels)]
    if not filled:
        return LabelTally(Labels(np.full(1, np.nan), np.zeros(1, bool)), np.array([total_weight]))
    if len({(part.is_sets, part.values.shape[1:]) for part, _ in filled}) > 1:
        raise ValueError("y has one label for each text in some partitions, and several in others.")
    first, counts = filled[0].labels, np.concatenate([tally.counts for tally in filled])
    values = np.concatenate([part.values for part, _ in filled] + [first.values[:1]])
    known = np.concatenate([part.known for part, _ in filled] + [np.zeros_like(first.known[:1])])
    n_unlabelled = max(total_weight - counts.sum(), 0)
    return LabelTally(replace(first, values=values, known=known), np.append(counts, n_unlabelled))
