"""A fit's settings, and what "auto" means for each. docs/unfolding.md gives the reasons."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._limits import MAX_PRIOR, MIN_PRIOR
from slda_fast._unfolded.survey import Survey

T = dict(
    alpha=1.0,
    lr=0.07,
    gen=0.65,
    cr=2.5,
    ir=0.2,
    pr=0.25,
    eta0=5.0,
    reta0=1.67,
    rcr=1.0,
    rgen=0.65,
    nb=32,
    steps=320,
    epochs=10,
    hold=0.1,
    frac=0.7,
    tilts=(-0.1, 0, 0.1, 0.2),
    pw=1.0,
    pb=64,
    pt=50,
    plr=1,
    leasthold=500,
    rlr=0.07,
    ralpha=1.0,
    every=False,
)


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
    pseudo_labels: bool
    verbose: int

    @property
    def coefficient_scale(self) -> float:
        """Of the first η. The paper's blocks are ones."""
        return (T["eta0"] if self.n_outputs > 1 else T["reta0"]) if self.adam else 1

    def kernel_settings(self, survey: Survey) -> dict[str, Any]:
        coef_rate, intercept_rate, prior_rate = (
            (T["cr"] if self.n_outputs > 1 else T["rcr"], T["ir"], T["pr"])
            if self.adam
            else (1, 1, 1)
        )
        return {
            "adam": self.adam,
            "dropout": self.dropout,
            "generative_weight": self.generative_weight,
            "l2_penalty": min(self.l2_penalty / survey.weight, 1e20),
            "coef_rate": coef_rate,
            "intercept_rate": intercept_rate * self.fit_intercept,
            "prior_rate": prior_rate * self.learn_prior,
            "least_prior": MIN_PRIOR,
            "most_prior": MAX_PRIOR,
        }


def automatic_prior(adam: bool, n_outputs: int) -> float:
    return (T["alpha"] if n_outputs > 1 else T["ralpha"]) if adam else 0.1


def automatic_rate(adam: bool, n_outputs: int) -> float:
    return (T["lr"] if n_outputs > 1 else T["rlr"]) if adam else 1.0


def automatic_log_counts(survey: Survey) -> bool:
    """The logarithm tames a word that one text repeats. Where most counts are large, as of image
    codewords, they are the signal."""
    return bool(survey.tokens < 5 * survey.frequencies.sum())


def automatic_generative_weight(survey: Survey, log_counts: bool, n_outputs: int) -> float:
    return (T["gen"] if n_outputs > 1 else T["rgen"]) / max(survey.mean_length(log_counts), 1e-6)


def automatic_batch_size(survey: Survey) -> int:
    return int(np.clip(math.ceil(survey.documents / T["nb"]), 16, 512))


def automatic_epochs(survey: Survey, batch_size: int) -> int:
    """Enough steps for a small corpus."""
    return int(
        np.clip(math.ceil(T["steps"] / math.ceil(survey.documents / batch_size)), T["epochs"], 50)
    )
