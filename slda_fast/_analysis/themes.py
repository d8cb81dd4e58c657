"""Each row's mentions, from a model that is fitted here or from one that was fitted before."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from slda_fast._analysis.folds import cross_fit
from slda_fast._analysis.result import Quality
from slda_fast._models.theme_model import ThemeModel
from slda_fast._targets import Labels


class Mentioned(NamedTuple):
    model: ThemeModel
    mentions: np.ndarray
    quality: Quality | None


def cross_fitted(
    model: ThemeModel, texts: list[str], labels: Labels, folds: np.ndarray
) -> Mentioned:
    """Fit the model to all the rows, and read each row with themes that never saw its label.

    The vocabulary and the start use no labels, so all the fits share them and their themes'
    numbers. `model.random_state` must be an integer.
    """
    target, rows = model._encode(labels)
    tuner = model._tuner(texts)
    model._fit_tuned(tuner, target, rows)

    # The score needs a whole model that has not seen the last fold, which also reads that fold.
    is_last, scored, quality = folds == folds.max(), None, None
    if _vary(target.outcomes(labels)[~is_last]):
        with warnings.catch_warnings():
            # The fit to all the rows has given the same warnings.
            warnings.simplefilter("ignore", UserWarning)
            scored = clone(model)._fit_tuned(tuner, target, target.encode(labels, 1.0 * ~is_last))
        quality = Quality.of(scored, texts, labels, is_last)

    def strengths(seen: np.ndarray, asked: np.ndarray) -> np.ndarray:
        if scored is not None and is_last[asked[0]]:
            return scored.estimator_.mentions_.strengths(tuner.counts[asked])
        return tuner.held_out_mentions(target, rows, seen, asked, model.random_state)

    return Mentioned(model, model.estimator_.by_theme(cross_fit(strengths, folds)), quality)


def _vary(outcomes: np.ndarray) -> bool:
    return any(len(np.unique(column[~np.isnan(column)])) > 1 for column in outcomes.T)


def as_fitted(
    model: ThemeModel, texts: list[str], labels: Labels, is_seen: np.ndarray
) -> Mentioned:
    return Mentioned(model, model.mentions(texts), Quality.of(model, texts, labels, ~is_seen))
