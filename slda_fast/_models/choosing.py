"""Compare numbers of topics on held-out rows, and recommend one."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._estimators.parameters import COMMON_RULES, check_parameters
from slda_fast._evaluation.coherence import coherence, completion_perplexity
from slda_fast._execution.pairing import together
from slda_fast._interpret.diagnostics import matched_correlations, shown_columns
from slda_fast._interpret.words import word_probabilities
from slda_fast._limits import MAX_CANDIDATES, MAX_TOPICS
from slda_fast._models.theme_model import draw_seed
from slda_fast._models.trials import Trials, trials_for
from slda_fast._progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd

CANDIDATES = (5, 10, 15, 20, 30, 40, 60)
# A number loses one point for each such shortfall from the best that any number reached.
_SHORTFALLS = {"score": 0.03, "perplexity": 0.03, "coherence": 0.1, "stability": 0.05}
# The fewest topics within this many points of the best are recommended.
_TIE = 0.25


def choose_n_components(
    model: Any,
    texts: Any,
    y: Any,
    candidates: Iterable[int] = CANDIDATES,
    *,
    holdout: float = 0.2,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Compare several numbers of topics on held-out rows, and recommend one.

    The texts are tokenised once. Each number takes three fits: to the training rows, and to each
    half of them. `slda_fast.plot.n_components` draws the result.

    Parameters
    ----------
    model : ThemeModel, TextModel or estimator
        It lends its other settings, and does not change.
    texts : iterable of str, DataFrame or matrix of counts
        Whatever `model.fit` takes.
    y : array-like
        The labels, as for `model.fit`.
    candidates : list of int, default=(5, 10, 15, 20, 30, 40, 60)
        The numbers to compare.
    holdout : float, default=0.2
        The share of the labelled rows on which they are compared.
    random_state : int, RandomState or None, default=0
        Chooses those rows, and seeds the fits.

    Returns
    -------
    DataFrame
        A row for each number, in rising order.

        - `n_components`.
        - `score`: the accuracy, or R², of the topics alone.
        - `perplexity`: of half of each text's words, given the other half. Lower is better.
        - `coherence`: the topics' mean NPMI, over all the texts.
        - `stability`: the mean correlation between the matched topics of the two halves.
        - `shortfall`: how far it is from the best on those four, in points. Lower is better.
        - `recommended`: true in one row.

    Examples
    --------
    >>> from itertools import combinations
    >>> from slda_fast import ThemeModel, choose_n_components
    >>> subjects = "bag lost belt tag claim", "late delay gate hour wait", "crew kind smile hug fun"
    >>> texts = [" ".join(words) for s in subjects for words in combinations(s.split(), 2)] * 5
    >>> y = ["good" if text.split()[0] in subjects[2] else "bad" for text in texts]
    >>> table = choose_n_components(ThemeModel(), texts, y, [2, 3])
    >>> table.n_components[table.recommended].item()
    3
    """
    import pandas as pd

    texts, y = together(texts, y)
    numbers = _checked_candidates(candidates)
    if not (isinstance(holdout, float) and 0 < holdout < 1):
        raise ValueError(f"holdout must be a share between 0 and 1, not {holdout!r}.")
    check_parameters({"random_state": random_state}, COMMON_RULES)
    seed = int(random_state) if isinstance(random_state, Integral) else draw_seed(random_state)
    trials, measured = trials_for(model, texts, y, holdout, seed), []
    with progress_bar("Comparing", len(numbers), trials.verbose) as bar:
        for number in numbers:
            measured.append(_measure(trials, number))
            bar.update()
    table = pd.DataFrame(measured)
    gains = table[list(_SHORTFALLS)].assign(perplexity=-np.log(table["perplexity"]))
    shortfall = ((gains.max() - gains) / pd.Series(_SHORTFALLS)).sum(axis=1)
    chosen = (shortfall <= shortfall.min() + _TIE).idxmax()
    return table.assign(shortfall=shortfall, recommended=table.index == chosen)


def _checked_candidates(candidates: Any) -> list[int]:
    numbers = list(candidates) if isinstance(candidates, Iterable) else []
    if not (
        numbers and all(isinstance(n, Integral) and 1 <= int(n) <= MAX_TOPICS for n in numbers)
    ):
        raise ValueError(
            f"The candidates must be a list of whole numbers from 1 to {MAX_TOPICS:,}, such as "
            f"[10, 20, 40], not {candidates!r}."
        )
    if len(set(numbers)) > MAX_CANDIDATES:
        raise ValueError(
            f"{len(set(numbers)):,} candidates are past the limit of {MAX_CANDIDATES}."
        )
    return sorted(set(map(int, numbers)))


def _measure(trials: Trials, n_topics: int) -> dict[str, Any]:
    held, (topics, counts) = trials.held_out, trials.fit(n_topics, trials.training)
    model, frequencies = topics.model, counts[trials.training].getnnz(axis=0)
    scores = model.infer(counts[held]).scores
    coherences = coherence(counts, shown_columns(topics))
    halves = (trials.fit(n_topics, half) for half in trials.halves)
    first, second = (trials.strengths(half.model, seen[held]) for half, seen in halves)
    return {
        "n_components": n_topics,
        "score": model.target_.score(trials.labels[held], scores),
        "perplexity": completion_perplexity(
            counts[held], topics.proportions, word_probabilities(model.components_), frequencies
        ),
        "coherence": np.nan if np.isnan(coherences).all() else np.nanmean(coherences),
        "stability": matched_correlations(first, second).mean(),
    }
