"""Refuses a later batch whose labels are coded otherwise than the model's, or come sorted.

A batch may be lopsided, and may bring new classes. So the tests ask how the predictions follow the
labels, which does not depend on how common each label is.
"""

import re
import unicodedata
from difflib import SequenceMatcher
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from slda_fast._limits import check_label_cells
from slda_fast._targets.base import Array, Target
from slda_fast._targets.classes import Classes
from slda_fast._targets.label_sets import LabelSets
from slda_fast._targets.labels import Labels
from slda_fast._targets.quantities import Quantities, Quantity

_SIGNIFICANT = 3.5  # standard errors
_CLEAR_CORRELATION = 0.3
_LEAST_SHARE_KNOWN = 1e-3  # of the earlier rows, for the model's view of a class to count
_TRUTHS = dict.fromkeys(("yes", "y", "true", "t", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0"), False
)
_RATING_SCALES = {(0, 5), (1, 5), (1, 7), (0, 10), (1, 10), (0, 100), (1, 100)}
_SORTED_DISTANCE = 0.7  # in total variation, between the classes' shares
_LEAST_OF_A_CLASS = 5  # rows, since a few may just be mislabelled
_LEAST_NUMBERS = 10  # fewer say too little of their own spread
_MOST_POINTS = 11  # of a rating scale
_REMEDY = "Code them as the model's are, or fit a new model. The model is unchanged."


def judged_rows(labels: Labels, weights: Array, most: int) -> NDArray[np.intp]:
    """A sample of the labelled rows, for the model to predict."""
    rows = np.flatnonzero(labels.labelled & (weights > 0))
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def check_coding(
    target: Target, labels: Labels, weights: Array, rows: NDArray[np.intp], predicted: Array
) -> None:
    """`predicted` is what the model expects of the `judged_rows`."""
    if not target.is_rate or labels.is_table:
        outcomes = target.outcomes(labels[rows])
    else:
        labels = labels if isinstance(target, LabelSets) else labels.as_column()
        sets = labels.values if labels.is_sets else [(one,) for one in labels.values.tolist()]
        used = np.flatnonzero(labels.known & (weights > 0))
        given = dict.fromkeys(chain.from_iterable(sets[row] for row in used))
        names = np.asarray(target.names).tolist()
        known = set(names)
        _check_spellings(names, new := [name for name in given if name not in known])
        check_label_cells(len(rows), len(names) + len(new))
        places = {name: place for place, name in enumerate(names + new)}
        outcomes = np.zeros((len(rows), len(places)))
        for place, row in enumerate(rows):
            outcomes[place, [places[name] for name in sets[row]]] = 1
        outcomes, of_new = np.hsplit(outcomes, [len(names)])
        if new:
            is_absent = np.array([name not in given for name in names]) & target.is_seen
            _check_numbered_classes(names, new, outcomes, of_new, predicted)
            _check_renamed(target, new, is_absent, outcomes, of_new, predicted)
    if target.is_rate:
        _check_swapped(target, outcomes, predicted)
    for place, (number, subject) in enumerate(_numbers(target)):
        is_known = ~np.isnan(outcomes[:, place])
        _check_scale(number, subject, outcomes[is_known, place], predicted[is_known, place])


def check_range(
    target: Target, labels: Labels, weights: Array, bounds: Any, may_be_sorted: bool
) -> None:
    """Refuses numbers outside the training labels' `bounds`, which takes only a few rows to see.

    On a usual rating scale one is enough. Sorted rows, though, step past the bounds as they go.
    """
    for place, (_, subject) in enumerate(_numbers(target)):
        low, high = (float(np.ravel(bound)[place]) for bound in bounds)
        values = target.outcomes(labels[weights > 0])[:, place]
        values = values[~np.isnan(values)]
        excess = np.maximum(low - values, values - high)
        n_outside, n_far = (excess > 0).sum(), (excess > high - low).sum()
        if (low, high) not in _RATING_SCALES:
            is_off = not may_be_sorted and low < high and n_far > max(2, len(values) / 2)
        elif may_be_sorted:
            is_off = n_far or (n_outside > len(values) / 5 and (excess < 0).any())
        else:
            is_off = n_outside
        if is_off:
            raise ValueError(
                f"{subject} seem to be on another scale: they hold {values[excess.argmax()]:g}, "
                f"and the model's run from {low:g} to {high:g}. {_REMEDY}"
            )


def check_shuffled(target: Target, outcomes: Array, predicted: Array, weights: Array) -> None:
    """For a model that forgets what a batch lacks."""
    is_known = ~np.isnan(outcomes)
    sizes, outcomes = is_known.sum(axis=0).clip(1), np.nan_to_num(outcomes)
    parts = weights[:, None] * is_known
    parts /= parts.sum(axis=0).clip(1e-300)
    centres = (parts * outcomes).sum(axis=0)
    if isinstance(target, Classes | LabelSets):
        if not centres.any() or not target.output_means.any():
            return
        n_rows = min(sizes.max(), target.totals.sum() * len(centres) / target.totals.size)
        shares, means = (one / one.sum() for one in (centres, target.output_means))
        # A fair sample's distance is usually the first term, and seldom more by the second.
        chance = np.sqrt(means * (1 - means) / n_rows).sum() / 2 + np.sqrt(2 / n_rows)
        is_far = np.abs(shares - means).sum() / 2 > max(_SORTED_DISTANCE, 0.4 + chance)
        # With weights, the earlier shares do not say how many rows to expect.
        n_expected = n_rows * target.output_means[centres == 0].sum() * (weights == 1).all()
        is_sorted = is_far or (shares.max() == 1 and n_expected > _SIGNIFICANT**2)
    else:
        means, scales = np.array([(one.mean, one.scale) for one, _ in _numbers(target)]).T
        spreads = np.sqrt((parts * ((outcomes - centres) / scales) ** 2).sum(axis=0))
        errors = np.abs((parts * (outcomes - predicted)).sum(axis=0)) / scales
        # Drift moves the predictions too, and leaves the labels their spread.
        shifts = np.abs(centres - means) / scales * (spreads < 0.5) * is_known.any(axis=0)
        least = np.maximum(2 * spreads, (5 / np.sqrt(sizes)).clip(0.5))
        is_sorted = (np.maximum(errors, shifts) > least).any() and sizes.max() >= _LEAST_NUMBERS
    if is_sorted:
        raise ValueError(
            "This batch's labels are unlike those before it, as if the rows were sorted by label, "
            "and partial_fit would forget the earlier ones. Shuffle the rows, or use fit, or "
            "ThemeModel, which takes them in any order. The model is unchanged."
        )


def _numbers(target: Target) -> list[tuple[Quantity, str]]:
    """Each number that the target predicts, with the words for its labels in a message."""
    if isinstance(target, Quantities):
        subjects = (f"The labels in the column {name!r}" for name in target.columns.tolist())
        return list(zip(target.parts, subjects, strict=True))
    return [(target, "The labels")] if isinstance(target, Quantity) else []


def _spelling(label: Any) -> str:
    text = unicodedata.normalize("NFKC", str(label)).casefold().strip()
    return re.sub(r"\b[\s-]+\b", " ", re.sub(r"(?<=\d)\.0+$", "", text).replace("_", " "))


def _check_spellings(names: list[Any], new: list[Any]) -> None:
    spelled = {_spelling(name): name for name in names}
    if len(names) == 2 and set(spelled) <= set(_TRUTHS):
        meanings = {_TRUTHS[word]: name for word, name in spelled.items()}
        spelled |= {word: meanings[truth] for word, truth in _TRUTHS.items() if truth in meanings}
    for name in new:
        if _spelling(name) in spelled:
            raise ValueError(
                f"The labels hold {name!r}, which is another spelling of the model's class "
                f"{spelled[_spelling(name)]!r}. {_REMEDY}"
            )


def _check_renamed(
    target: Target,
    new: list[Any],
    is_absent: NDArray[np.bool_],
    of_old: Array,
    of_new: Array,
    predicted: Array,
) -> None:
    """A new class is an old one renamed if it has the texts of a class that is oddly absent."""
    names, rates, sizes = np.asarray(target.names).tolist(), target.output_means, of_new.sum(axis=0)
    means = of_new.T @ predicted / sizes.clip(1)[:, None]
    lifts = (means - rates) / (1 - rates).clip(1e-9)
    twins = {k: c for k, c in enumerate(lifts.argmax(axis=1)) if is_absent[c] and lifts[k, c] > 0.1}
    taken, n_old = list(set(twins.values())), of_old.any(axis=1).sum()
    is_whole = not n_old and len(taken) > 1 and rates[taken].sum() > 0.6 * rates.sum()
    for k, c in sorted(twins.items(), key=lambda twin: -lifts[twin]):
        is_missed = (
            means[k, c] > 0.5 and sizes[k] >= _LEAST_OF_A_CLASS and (1 - rates[c]) ** n_old < 1e-3
        )
        if is_whole or is_missed or _are_alike(_spelling(new[k]), _spelling(names[c])):
            raise ValueError(
                f"The new class {new[k]!r} seems to be {names[c]!r} under another name: it has "
                f"that class's texts, and no row has that class. {_REMEDY} If the class is really "
                f"new, add some rows of {names[c]!r}."
            )


def _are_alike(first: str, second: str) -> bool:
    """An abbreviation or a slip. Names that differ in a number are meant to differ."""
    if re.search(r"\d", first + second):
        return False
    return second.startswith(first) or SequenceMatcher(None, first, second).ratio() > 0.87


def _check_numbered_classes(
    names: list[Any], new: list[Any], of_old: Array, of_new: Array, predicted: Array
) -> None:
    """On another scale the numbers still rise with the predictions, but the old ones are wrong."""
    try:
        values = np.array(names + new, dtype=np.float64)
    except (TypeError, ValueError):
        return
    old, more = np.split(values, [len(names)])
    is_old = of_old.any(axis=1)
    is_right = of_old[is_old, predicted[is_old].argmax(axis=1)]
    if ((more >= old.min()) & (more <= old.max())).all() or (
        is_right.mean() >= 0.5 if is_old.any() else len(new) < 3
    ):
        return
    if _is_clear(abs(_correlation(of_old @ old + of_new @ more, predicted @ old)), len(of_old)):
        raise ValueError(
            f"The labels seem to be on another scale: they reach from {more.min():g} to "
            f"{more.max():g} beside the model's classes, which run from {old.min():g} to "
            f"{old.max():g}. {_REMEDY}"
        )


def _check_swapped(target: Target, outcomes: Array, predicted: Array) -> None:
    names = np.asarray(target.names).tolist()
    is_known = np.minimum(target.output_means, 1 - target.output_means) > _LEAST_SHARE_KNOWN
    # Among the rows of two classes a and b, this correlates being a with p(a) - p(b).
    alone = np.nan_to_num(outcomes) * (np.nansum(outcomes, axis=1, keepdims=True) == 1) * is_known
    columns = np.flatnonzero(alone.sum(axis=0) >= _LEAST_OF_A_CLASS)
    alone, chances = alone[:, columns], predicted[:, columns]
    leads = (alone * chances).sum(axis=1, keepdims=True) - chances
    sums, squares, sizes = alone.T @ leads, alone.T @ leads**2, alone.sum(axis=0)[:, None]
    both = sizes + sizes.T
    variances = (squares + squares.T) / both - ((sums - sums.T) / both) ** 2
    gaps = sums / sizes + sums.T / sizes.T
    correlations = gaps * np.sqrt(sizes * sizes.T / variances.clip(1e-12)) / both
    for a, b in np.argwhere(_is_clear(-correlations, both)):
        first, second = names[columns[a]], names[columns[b]]
        raise ValueError(
            f"The classes seem to be swapped or reversed: the rows labelled {first!r} look more "
            f"like the model's {second!r} than do those labelled {second!r}. {_REMEDY}"
        )
    for place in np.flatnonzero(is_known) if isinstance(target, LabelSets) else ():
        rows = ~np.isnan(outcomes[:, place])
        if _is_clear(-_correlation(outcomes[rows, place], predicted[rows, place]), rows.sum()):
            raise ValueError(
                f"The label {names[place]!r} seems to be reversed: the rows that have it look "
                f"like the model's rows without it. {_REMEDY}"
            )


def _check_scale(number: Quantity, subject: str, values: Array, predicted: Array) -> None:
    """However the rows were chosen by label, the line of the predictions on the labels is the
    same. It passes through the earlier mean, and its slope is R², from 0 to 1."""
    if not len(values) or np.count_nonzero(values != np.median(values)) < _LEAST_OF_A_CLASS:
        return
    n_rows, correlation = len(values), _correlation(values, predicted)
    if _is_clear(-correlation, n_rows):
        raise ValueError(
            f"{subject} seem to be reversed: they fall where the model's predictions rise "
            f"(a correlation of {correlation:.2f}). {_REMEDY}"
        )
    if not _is_clear(correlation, n_rows):
        return
    correlation = _correlation(values, predicted, by_rank=False)
    slope = correlation * predicted.std() / values.std()
    shift, followed = values.mean() - number.mean, predicted.mean() - number.mean
    error = predicted.std() * np.sqrt((1 - correlation**2) * (1 + shift**2 / values.var()) / n_rows)
    # The level of a measurement may drift while its texts stay the same. A rating's does not.
    is_rating = len(np.unique(values)) <= _MOST_POINTS and not (values % 1).any()
    has_moved = (
        abs(shift) > (0.5 if is_rating else 1.25) * number.scale
        and followed / shift < slope / 3
        and abs(slope * shift - followed) > _SIGNIFICANT * error
    )
    if has_moved or slope > 2 or (values.std() > 4 * number.scale and slope < 0.25):
        raise ValueError(
            f"{subject} seem to be on another scale: they run from {values.min():g} to "
            f"{values.max():g}, where the model predicts {predicted.min():.3g} to "
            f"{predicted.max():.3g} for the same rows. {_REMEDY}"
        )


def _correlation(first: Array, second: Array, by_rank: bool = True) -> float:
    """With the ranks of `second`, so that one odd row cannot make it large."""
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return 0
    second = rankdata(second) if by_rank else second
    first, second = ((one - one.mean()) / np.ptp(one) for one in (first, second))
    return float(np.clip((first * second).mean() / (first.std() * second.std()), -1, 1))


def _is_clear(correlation: Any, n_rows: Any) -> Any:
    """By chance, a correlation has a variance of 1 / (n - 1), whatever the distributions."""
    by_chance = _SIGNIFICANT / np.sqrt(np.maximum(n_rows - 1, 1))
    return correlation > np.maximum(_CLEAR_CORRELATION, by_chance)
