"""Each row's mentions, from a model that is fitted here or from one that was fitted before."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from slda_fast._analysis.checking import read_with_codes
from slda_fast._analysis.folds import assign_folds
from slda_fast._analysis.outputs import Quality
from slda_fast._analysis.places import Places
from slda_fast._analysis.texts import RowTexts, joined
from slda_fast._evaluation.copies import Copies
from slda_fast._execution import Checkpoint
from slda_fast._interpret.sample import sample_of
from slda_fast._models.analysis_steps import arriving_subjects, fit_and_keep_corpus, predictor_of
from slda_fast._models.theme_model import ThemeModel
from slda_fast._models.theme_sample import ThemeSample
from slda_fast._models.training import train_predictor, train_wording
from slda_fast._tables.coded import Coded
from slda_fast._targets import Labels
from slda_fast._themes.codebook import ListedThemes
from slda_fast._themes.codes import Codes
from slda_fast._themes.stances import StanceScale
from slda_fast._unfolded.held_back import NOTHING_HELD_BACK

# The wording gives stances only if it predicts other folds' labels by this many standard errors.
_LEAST_EVIDENCE = 3


class Mentioned(NamedTuple):
    mentions: np.ndarray  # texts × themes: the strengths
    codes: Codes
    copies: Copies
    is_seen: np.ndarray  # whether the model that read each row had seen its label
    languages: np.ndarray  # each text's, by its place in the model's `languages_`
    quality: Quality | None = None
    taught: ListedThemes | None = None  # the codebook's themes, if they were fitted here


@contextmanager
def seeded_with_arrivals(
    model: ThemeModel, texts: list[str], moments: np.ndarray | None, cuts: list[int]
) -> Iterator[None]:
    """Give a fit, beside any seeds of the user's, those of the subjects that arrive late."""
    given = model.seed_words
    subjects = [] if moments is None else arriving_subjects(model, texts, moments, cuts)
    seeds = {f"arrival {words}": words for words in subjects}
    if seeds:
        model.set_params(seed_words={**(given or {}), **seeds})
    yield
    if seeds:
        names = enumerate(model.set_params(seed_words=given).topic_names())
        model.rename_topics({topic: "" for topic, name in names if name in seeds})


def cross_fitted(
    model: ThemeModel,
    texts: list[str],
    labels: Labels | None,
    clusters: np.ndarray | None,
    rng: np.random.RandomState,
    coded: Coded | None = None,
) -> Mentioned:
    """Fit the model to all the rows. Its mentions use no label, so they stand as they are, and
    each row's stances come from a wording that never saw its label.

    `model.random_state` must be an integer.
    """
    whole, corpus = fit_and_keep_corpus(model, texts, labels, coded)
    if labels is None:
        return as_fitted(model, texts, None, coded)._replace(taught=corpus.start.listed)
    part, checkpoint, n_jobs = corpus.part, Checkpoint(model.random_state), model.n_jobs
    folds, outcomes = (
        assign_folds(part.copies.groups, clusters, rng),
        corpus.target.outcomes(labels),
    )
    clauses, (strengths, codes) = read_with_codes(whole, part.tokens, coded, model.topic_names())
    goodness, quality = whole.goodness, None
    stances, predicted = np.zeros(len(clauses.tokens), np.int8), np.zeros(len(part))
    fold_of_clause = np.repeat(folds, codes.n_clauses)
    has_mention = np.bincount(codes.clauses, minlength=len(stances)) > 0

    for fold in range(0 if goodness is not None else folds.max(), folds.max() + 1):
        if not _vary(outcomes[others := folds != fold]):
            continue
        if fold == folds.max():  # the score needs a whole model
            scored = train_predictor(corpus.among(others), checkpoint, n_jobs)
            wording, quality = scored.wording, Quality.of(scored, part.tokens, labels, ~others)
        else:
            trained = train_wording(corpus.among(others), NOTHING_HELD_BACK, checkpoint, n_jobs)
            wording = trained.blend()[0]
        if goodness is not None and (own := fold_of_clause == fold).any():
            scores = wording.clause_scores(whole.vectorizer.clauses(part.tokens[~others]))
            stances[own] = StanceScale.fit(scores[has_mention[own]]).stances(scores, goodness)
            of_texts = wording.unscaled_scores(part.tokens[~others]) @ goodness
            predicted[~others] = of_texts - of_texts.mean()

    if goodness is not None and _predicts(predicted, outcomes @ goodness, part.copies.groups):
        codes = replace(codes, stances=stances[codes.clauses])
    languages = whole.vectorizer.languages_of(part.tokens)
    is_seen = np.zeros(len(part), bool)
    return Mentioned(
        strengths, codes, part.copies, is_seen, languages, quality, corpus.start.listed
    )


def _vary(outcomes: np.ndarray) -> bool:
    return any(len(np.unique(column[~np.isnan(column)])) > 1 for column in outcomes.T)


def _predicts(predicted: np.ndarray, outcome: np.ndarray, copies: np.ndarray) -> bool:
    """Whether the two go together beyond chance. Otherwise the stances would be noise."""
    products = np.bincount(copies, predicted * np.ma.masked_invalid(outcome).anom().filled(0))
    return bool(products.sum() > _LEAST_EVIDENCE * np.linalg.norm(products))


def as_fitted(
    model: ThemeModel, texts: list[str], labels: Labels | None = None, coded: Coded | None = None
) -> Mentioned:
    """With `labels`, the model is also scored."""
    sample = sample_of(model, texts)
    assert isinstance(sample, ThemeSample)
    clauses, (strengths, codes) = read_with_codes(
        sample.predictor, sample.tokens, coded, sample.topics.names
    )
    codes = sample.predictor.with_stances(clauses, codes)
    languages = sample.predictor.vectorizer.languages_of(sample.tokens)
    found = Mentioned(strengths, codes, sample.copies, sample.is_seen, languages)
    if labels is None:
        return found
    return found._replace(
        quality=Quality.of(sample.predictor, sample.tokens, labels, ~found.is_seen)
    )


def of_every_row(
    model: ThemeModel, texts: RowTexts, held: Mentioned, is_held: np.ndarray
) -> tuple[Mentioned, Places]:
    """Add to the rows that were `held` those that the fitted model has yet to read.

    The copies and `is_seen` are those of all the rows if streamed, and otherwise of the held ones.
    """
    mentions = np.zeros((len(is_held), model.n_components_), np.float32)
    languages = np.zeros(len(is_held), np.intp)
    codes, places, copies, is_seen, start = [], [], [], [], 0
    for columns in texts.chunks():
        chunk = joined(columns) if texts.is_streamed else texts.held
        rows, start = np.arange(start, start + len(chunk)), start + len(chunk)
        is_read = ~is_held[rows] | texts.is_streamed
        n_clauses = np.zeros(len(rows), np.int64)
        if not texts.is_streamed:
            n_clauses[is_held] = held.codes.n_clauses
        if is_read.any():
            found = as_fitted(model, list(compress(chunk, is_read)))
            mentions[rows[is_read]], n_clauses[is_read] = found.mentions, found.codes.n_clauses
            codes.append(found.codes[~is_held[rows[is_read]]])
            copies.append(found.copies)
            languages[rows[is_read]] = found.languages
            is_seen.append(found.is_seen)
        places.append(Places.of(predictor_of(model).clause_spans(chunk), n_clauses, chunk, columns))
    mentions[is_held], languages[is_held] = held.mentions, held.languages
    # If the held rows got no stances, neither do the others.
    codes = [replace(part, stances=part.stances * held.codes.stances.any()) for part in codes]
    order = np.argsort(np.argsort(~is_held, kind="stable"))
    all_codes = Codes.joined([held.codes, *codes])[order]
    found = held._replace(mentions=mentions, codes=all_codes, languages=languages)
    if texts.is_streamed:
        found = found._replace(copies=Copies.joined(copies), is_seen=np.concatenate(is_seen))
    return found, Places.joined(places)
