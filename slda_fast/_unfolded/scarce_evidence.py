"""A classifier's defaults where rare words hold little evidence, and training would memorise them.

That is so when nearly every document is in one class, and when a few keywords decide the label.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from slda_fast._execution import Corpus, Rows, Shard, Statistics, Team
from slda_fast._unfolded.recipe import Recipe

# The labels' entropies, in nats, at which the changes begin (91:9) and are whole (99:1).
_SKEWED_ENTROPIES = (0.3, 0.056)
# The labels' loss is smaller by about this much, so the words' must be too.
_SKEWED_GENERATIVE_SHARE = 0.1
_SKEWED_MORE_DROPOUT = 0.2
_SKEWED_SHIFT = 0.33

_KEYWORDS = 5
_MOST_CLASSES_FOR_KEYWORDS = 4
# Keywords decide the label if their χ² is at least this share of the labels' number, and this share
# of what all the words have beyond chance.
_KEYWORDS_SHARE_OF_LABELS = 0.2
_KEYWORDS_SHARE_OF_EVIDENCE = 0.75
_KEYWORD_SHIFT = 0.7


def adapted(recipe: Recipe, corpus: Corpus, rows: Rows, automatic: Collection[str]) -> Recipe:
    """Changes only what follows from the parameters that `automatic` names."""
    n_classes, totals = recipe.loss.n_outputs, recipe.loss.class_totals(rows)
    if not recipe.adam or totals is None or not totals.all():
        return recipe
    rates = totals / totals.sum()
    log_entropy = np.log(max(entr(rates).sum(), _SKEWED_ENTROPIES[1]))
    skew = float(np.interp(-log_entropy, -np.log(_SKEWED_ENTROPIES), [0, 1]))
    if skew:
        # From 0, the intercepts would take the whole fit to arrive, while the topics stood in.
        recipe = replace(recipe, first_intercepts=skew * (np.log(rates) - np.log(rates).mean()))
    if "generative_weight" in automatic:
        weight = recipe.generative_weight * _SKEWED_GENERATIVE_SHARE**skew
        recipe = replace(recipe, generative_weight=weight)
    if "word_dropout" in automatic:
        recipe = replace(recipe, dropout=recipe.dropout + _SKEWED_MORE_DROPOUT * skew)
    if "count_scaling" in automatic:
        by_keywords = n_classes <= _MOST_CLASSES_FOR_KEYWORDS and _keywords_decide(
            corpus, n_classes
        )
        recipe = replace(
            recipe, first_shift=_KEYWORD_SHIFT if by_keywords else _SKEWED_SHIFT * skew
        )
    return recipe


def _keywords_decide(corpus: Corpus, n_classes: int) -> bool:
    """Judges by Pearson's χ² of each word's presence against the class."""
    sums = corpus.total(_count_presence, n_classes)
    n_labels, present = sums["classes"].sum(), sums["present"]
    frequencies = present.sum(axis=1, keepdims=True)
    expected = frequencies * sums["classes"] / n_labels
    variances = expected * (1 - frequencies / n_labels)
    usable = (variances > 0).all(axis=1)
    chi_squares = ((present - expected)[usable] ** 2 / variances[usable]).sum(axis=1)
    # The weights need not count documents, so their mean is the unit.
    excess = np.sort(chi_squares * sums["labelled"] / n_labels) - (n_classes - 1)
    least = max(
        _KEYWORDS_SHARE_OF_LABELS * sums["labelled"], _KEYWORDS_SHARE_OF_EVIDENCE * excess.sum()
    )
    return bool(excess[-_KEYWORDS:].sum() > least)


def _count_presence(shard: Shard, _team: Team, _state: None, n_classes: int) -> Statistics:
    weights = shard.weights * shard.labelled
    members: NDArray[np.float64] = (shard.targets == np.arange(n_classes)) * weights[:, None]
    return {
        "present": shard.matrix().sign().T @ members,
        "classes": members.sum(axis=0),
        "labelled": np.count_nonzero(weights),
    }
