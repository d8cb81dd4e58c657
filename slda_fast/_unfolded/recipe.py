"""A fit's settings, and what "auto" means for each."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from slda_fast._execution import Corpus, Rows, Shard, Statistics, Team
from slda_fast._limits import MAX_PRIOR, MIN_PRIOR
from slda_fast._unfolded.corpus_statistics import CorpusStatistics
from slda_fast._unfolded.held_back import LEAST_LABELS_TO_HOLD_BACK
from slda_fast._unfolded.losses import Loss

PARTIAL_FIT_BATCH_SIZE = 64

# The paper's settings, for its exponentiated gradient. Those for Adam depend on the Loss.
PAPERS_RATE = 1.0
PAPERS_PRIOR = 0.1
# Under Adam, as multiples of the topics' learning rate.
_INTERCEPT_RATE = 0.3
_PRIOR_RATE = 0.5
# The weight of all the words of an average document, against its label.
_GENERATIVE_WEIGHT_OF_A_DOCUMENT = 1.4
_BATCHES_IN_AN_EPOCH = 32
_BATCH_SIZE_RANGE = (16, 512)
# Under Adam, `scale_schedule` takes the Loss's in its place.
_LEAST_EPOCHS = 10
# A small corpus gets more epochs, until it has had this many visits to documents.
_LEAST_DOCUMENT_VISITS = 40_000
_MOST_EPOCHS = 50
# Between these numbers of classes, the visits and η's rate grow with them.
_MANY_CLASSES = (20, 100)
# A corpus whose mean count is above this is not text.
_LARGE_COUNT = 5
_DROPOUT = 0.4
_DROPOUT_OF_LARGE_COUNTS = 0.1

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


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a fit, but the data and the seed."""

    loss: Loss
    n_layers: int
    tied: bool
    prior: NDArray[np.float64]
    learn_prior: bool
    log_counts: bool
    weighs_words: bool
    block_start: bool
    adam: bool
    learning_rate: float
    batch_size: int
    n_epochs: int
    tol: float
    dropout: float
    generative_weight: float
    l2_penalty: float
    fit_intercept: bool
    calibrate: bool
    verbose: int
    predicts_dropped: bool = False  # the generative term is of the dropped words, not the kept
    first_shift: float = 0  # of the word weights, toward common words
    first_intercepts: NDArray[np.float64] | None = None  # None leaves them to the loss
    coefficient_boost: float = 1  # multiplies the loss's rate for η

    @property
    def coefficient_size_and_rate(self) -> tuple[float, float]:
        """The paper starts η's blocks at 1, and has one rate for everything."""
        return (self.loss.coefficient_size, self.loss.coefficient_rate) if self.adam else (1, 1)

    @property
    def schedule(self) -> tuple[float, ...]:
        """What the corpus can change in the epochs after the start."""
        rates = self.learning_rate, self.coefficient_boost
        return self.n_epochs, *rates, self.dropout, self.generative_weight

    def kernel_settings(self, statistics: CorpusStatistics) -> dict[str, Any]:
        intercept_rate, prior_rate = (_INTERCEPT_RATE, _PRIOR_RATE) if self.adam else (1, 1)
        return {
            "loss": self.loss.kernel_number,
            "adam": self.adam,
            "predicts_dropped": self.predicts_dropped,
            "dropout": self.dropout,
            "generative_weight": self.generative_weight,
            "l2_penalty": min(self.l2_penalty / statistics.weight, 1e20),
            "coef_rate": self.coefficient_size_and_rate[1] * self.coefficient_boost,
            "intercept_rate": intercept_rate * self.fit_intercept,
            "prior_rate": prior_rate * self.learn_prior,
            "least_prior": MIN_PRIOR,
            "most_prior": MAX_PRIOR,
        }


def automatic_log_counts(statistics: CorpusStatistics) -> bool:
    """The logarithm keeps a word that one text repeats from dominating it. Where most counts are
    large, as those of image codewords are, their sizes carry the signal."""
    return bool(statistics.tokens <= _LARGE_COUNT * statistics.frequencies.sum())


def automatic_dropout(statistics: CorpusStatistics) -> float:
    """Dropout removes whole entries, and a large count is much of its document."""
    return _DROPOUT if automatic_log_counts(statistics) else _DROPOUT_OF_LARGE_COUNTS


def automatic_generative_weight(
    statistics: CorpusStatistics, log_counts: bool, loss: Loss
) -> float:
    """Gives a document's words the same weight against its label, however long documents are."""
    length = max(statistics.mean_length(log_counts), 1e-6)
    return _GENERATIVE_WEIGHT_OF_A_DOCUMENT * loss.generative_share / length


def automatic_batch_size(statistics: CorpusStatistics) -> int:
    return int(np.clip(math.ceil(statistics.documents / _BATCHES_IN_AN_EPOCH), *_BATCH_SIZE_RANGE))


def automatic_epochs(
    statistics: CorpusStatistics,
    batch_size: int,
    least: int = _LEAST_EPOCHS,
    visits: float = _LEAST_DOCUMENT_VISITS,
) -> int:
    """Enough steps for a large batch, and enough visits to documents for a small corpus."""
    for_steps = least * _BATCHES_IN_AN_EPOCH / math.ceil(statistics.documents / batch_size)
    for_visits = visits / statistics.documents
    return int(np.clip(math.ceil(max(for_steps, for_visits)), least, _MOST_EPOCHS))


def scale_schedule(
    recipe: Recipe, statistics: CorpusStatistics, rows: Rows, automatic: Collection[str]
) -> Recipe:
    """Suits Adam's epochs and rates to the corpus, where `automatic` names their parameters.

    In the extra epochs of a small corpus the topics would memorise it, so they take smaller steps
    while η keeps its own. Many classes take longer to tell apart, so they get more epochs and a
    faster η.
    """
    if not recipe.adam or "max_iter" not in automatic:
        return recipe
    loss, few = recipe.loss, _MANY_CLASSES[0]
    n_classes = few if loss.class_totals(rows) is None else np.clip(loss.n_outputs, *_MANY_CLASSES)
    epochs = partial(automatic_epochs, statistics, recipe.batch_size, loss.least_epochs)
    recipe = replace(recipe, n_epochs=epochs(_LEAST_DOCUMENT_VISITS * n_classes / few))
    # Smaller steps lose accuracy on long texts unless validation chooses the word weights.
    n_labels = round(rows.weights[rows.labelled].sum() / statistics.mean_weight)
    if "learning_rate" not in automatic or n_labels < LEAST_LABELS_TO_HOLD_BACK:
        return recipe
    slowdown = math.sqrt(epochs(_LEAST_DOCUMENT_VISITS) / epochs(0))
    return replace(
        recipe,
        learning_rate=recipe.learning_rate / slowdown,
        coefficient_boost=slowdown * math.log(n_classes, few) ** 2,
    )


def adjust_for_scarce_evidence(
    recipe: Recipe, corpus: Corpus, rows: Rows, automatic: Collection[str]
) -> Recipe:
    """A classifier's defaults where rare words hold little evidence, and would be memorised.

    That is so when nearly every document is in one class, and when a few keywords decide the label.
    It changes only what follows from the parameters that `automatic` names.
    """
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
