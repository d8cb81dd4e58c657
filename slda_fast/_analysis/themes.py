"""Each row's mentions, from a model that is fitted here or from one that was fitted before."""

from typing import NamedTuple

import numpy as np

from slda_fast._analysis.folds import assign_folds, cross_fit
from slda_fast._analysis.result import Quality
from slda_fast._evaluation.copies import Copies
from slda_fast._execution import Checkpoint
from slda_fast._interpret.sample import sample_of
from slda_fast._models.theme_model import ThemeModel, fit_and_keep_corpus
from slda_fast._models.theme_sample import ThemeSample
from slda_fast._models.training import held_out_strengths, train_predictor
from slda_fast._targets import Labels


class Mentioned(NamedTuple):
    mentions: np.ndarray
    copies: Copies
    is_seen: np.ndarray  # whether the themes that read each row had seen its label
    quality: Quality | None = None


def cross_fitted(
    model: ThemeModel,
    texts: list[str],
    labels: Labels,
    clusters: np.ndarray | None,
    rng: np.random.RandomState,
) -> Mentioned:
    """Fit the model to all the rows, and read each row with themes that never saw its label.

    The vocabulary and the start use no labels, so all the fits share them and their themes'
    numbers. `model.random_state` must be an integer.
    """
    whole, corpus = fit_and_keep_corpus(model, texts, labels)
    part, seed, n_jobs = corpus.part, model.random_state, model.n_jobs
    folds = assign_folds(part.copies.groups, clusters, rng)

    # The score needs a whole model that has not seen the last fold, which also reads that fold.
    is_last, scored, quality = folds == folds.max(), None, None
    if _vary(corpus.target.outcomes(labels)[~is_last]):
        scored = train_predictor(corpus.among(~is_last), Checkpoint(seed), n_jobs)
        quality = Quality.of(scored, part.tokens, labels, is_last)

    def strengths(seen: np.ndarray, asked: np.ndarray) -> np.ndarray:
        if scored is not None and is_last[asked[0]]:
            return scored.themes.mentions.strengths(corpus.theme_matrix[asked])
        is_seen = np.isin(np.arange(len(part)), seen)
        return held_out_strengths(corpus, is_seen, asked, seed, n_jobs)

    mentions = whole.themes.by_theme(cross_fit(strengths, folds))
    return Mentioned(mentions, part.copies, np.zeros(len(part), bool), quality)


def _vary(outcomes: np.ndarray) -> bool:
    return any(len(np.unique(column[~np.isnan(column)])) > 1 for column in outcomes.T)


def as_fitted(model: ThemeModel, texts: list[str], labels: Labels | None = None) -> Mentioned:
    """With `labels`, the model is also scored."""
    sample = sample_of(model, texts)
    assert isinstance(sample, ThemeSample)
    found = Mentioned(sample.mentions, sample.copies, sample.is_seen)
    if labels is None:
        return found
    return found._replace(
        quality=Quality.of(sample.predictor, sample.tokens, labels, ~found.is_seen)
    )
