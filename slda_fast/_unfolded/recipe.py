"""A fit's settings, and what "auto" means for each. docs/unfolding.md gives the reasons."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._limits import MAX_PRIOR, MAX_TOPICS, MIN_PRIOR
from slda_fast._unfolded.survey import Survey

PARTIAL_FIT_BATCH_SIZE = 64

_CLASS_RATE, _TARGET_RATE, _PAPERS_RATE = 0.04, 0.03, 1.0
_CLASS_PRIOR, _TARGET_PRIOR, _PAPERS_PRIOR = 0.7, 3.0, 0.1
# The first η's size, and η's rate as a multiple of the topics'.
_CLASS_COEFFICIENTS, _TARGET_COEFFICIENTS = (6.0, 0.28), (1.7, 2.5)
_MANY_CLASSES = 20
_INTERCEPT_RATE, _PRIOR_RATE = 0.3, 0.5
_GENERATIVE_WEIGHT_OF_A_DOCUMENT, _FOR_A_TARGET = 1.4, 0.4
_BATCHES_IN_AN_EPOCH, _BATCH_SIZES = 32, (16, 512)
_STEPS, _DOCUMENT_VISITS, _EPOCHS = 320, 40_000, (10, 50)
_LARGE_COUNT = 5
_DROPOUT, _DROPOUT_OF_LARGE_COUNTS = 0.4, 0.1


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a fit, but the data and the seed."""

    n_outputs: int  # the classes, or 1 for a real target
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

    @property
    def coefficient_size_and_rate(self) -> tuple[float, float]:
        """The paper starts η's blocks at 1, and has one rate for everything."""
        if not self.adam:
            return 1, 1
        if self.n_outputs == 1:
            return _TARGET_COEFFICIENTS
        size, rate = _CLASS_COEFFICIENTS
        # Between a few classes, a fast η lets every theme fill with words that restate the label.
        return size, rate * math.log2(min(self.n_outputs, _MANY_CLASSES)) ** 2

    def kernel_settings(self, survey: Survey) -> dict[str, Any]:
        intercept_rate, prior_rate = (_INTERCEPT_RATE, _PRIOR_RATE) if self.adam else (1, 1)
        return {
            "adam": self.adam,
            "dropout": self.dropout,
            "generative_weight": self.generative_weight,
            "l2_penalty": min(self.l2_penalty / survey.weight, 1e20),
            "coef_rate": self.coefficient_size_and_rate[1],
            "intercept_rate": intercept_rate * self.fit_intercept,
            "prior_rate": prior_rate * self.learn_prior,
            "least_prior": MIN_PRIOR,
            "most_prior": MAX_PRIOR,
        }


def automatic_prior(adam: bool, n_outputs: int) -> float:
    if not adam:
        return _PAPERS_PRIOR
    return _TARGET_PRIOR if n_outputs == 1 else _CLASS_PRIOR


def automatic_rate(adam: bool, n_outputs: int) -> float:
    if not adam:
        return _PAPERS_RATE
    return _TARGET_RATE if n_outputs == 1 else _CLASS_RATE


def automatic_log_counts(survey: Survey) -> bool:
    """The logarithm tames a word that one text repeats. Where most counts are large, as of image
    codewords, they are the signal."""
    return bool(survey.tokens <= _LARGE_COUNT * survey.frequencies.sum())


def automatic_dropout(survey: Survey) -> float:
    """To lose a large count is to lose much of a document."""
    return _DROPOUT if automatic_log_counts(survey) else _DROPOUT_OF_LARGE_COUNTS


def automatic_generative_weight(survey: Survey, log_counts: bool, n_outputs: int) -> float:
    """The same pull against one label, however long the documents are. The fewer the classes,
    the less their labels do to keep topics apart, and the more the words must."""
    share = _FOR_A_TARGET if n_outputs == 1 else 1 / math.log2(n_outputs)
    return _GENERATIVE_WEIGHT_OF_A_DOCUMENT * share / max(survey.mean_length(log_counts), 1e-6)


def automatic_batch_size(survey: Survey) -> int:
    return int(np.clip(math.ceil(survey.documents / _BATCHES_IN_AN_EPOCH), *_BATCH_SIZES))


def automatic_epochs(survey: Survey, batch_size: int) -> int:
    """Enough steps for a large batch, and enough practice for a small corpus."""
    for_steps = _STEPS / math.ceil(survey.documents / batch_size)
    return int(np.clip(math.ceil(max(for_steps, _DOCUMENT_VISITS / survey.documents)), *_EPOCHS))


def automatic_n_topics(n_outputs: int, n_words: int) -> int:
    """Three for each class, and enough to part a few classes into themes; but topics that share
    too few words would repeat each other."""
    affordable = max(n_words // 8, 2 * n_outputs, 20)
    return min(max(3 * n_outputs, 32), affordable, MAX_TOPICS)
