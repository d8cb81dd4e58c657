"""Teach a fitted ThemeModel later texts. docs/themes.md says what stays and what changes.

`partial_fit` is `continued`. `update` first makes room for new words, subjects and classes.
"""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from slda_fast._execution import Rows, open_corpus
from slda_fast._execution.threads import serial_blas
from slda_fast._kernels.tokenizer import Keys, Words, word_keys
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.prepared import STANCE_SAMPLE, START_SAMPLE
from slda_fast._models.texts import TextPart, sampled_places
from slda_fast._targets import Target
from slda_fast._targets.coding import check_coding, check_range, judged_rows
from slda_fast._text.detection import find_languages
from slda_fast._text.languages import function_words
from slda_fast._themes.changes import with_new_words_and_subjects, word_rates
from slda_fast._themes.listed import with_new_forms
from slda_fast._themes.mentions import Floats
from slda_fast._themes.network import continue_network
from slda_fast._themes.passages import Passages
from slda_fast._themes.stances import TEXTS_FOR_A_SCALE, StanceScale
from slda_fast._themes.themes import Themes
from slda_fast._themes.vocabulary import ContentVectorizer, NoContentWordsError
from slda_fast._unfolded.losses import loss_for
from slda_fast._unfolded.network import with_outputs
from slda_fast._unfolded.rehearsal import Rehearsal
from slda_fast._wording.term import in_half_precision
from slda_fast._wording.updates import continue_wording
from slda_fast._wording.vocabulary import most_features

_MOST_NEW_WORDS_SHARE = 0.2  # of max_features
# The earlier fit passed a word over for a reason, unless it is now this many times as common.
_LEAST_RISE = 2
_RARE_TERM_QUANTILE = 0.05
_MOST_ROWS_JUDGED = 1000  # of a batch, for the coding of its labels
_LEAST_ROWS_FOR_A_RANGE = 50  # fewer may not have reached the ends of their scale


def check_labels(model: ThemePredictor, batch: TextPart, may_be_sorted: bool) -> None:
    """Refuse labels that are coded otherwise than the earlier ones."""
    labels = batch.labels, batch.weights
    if model.wording.n_texts >= _LEAST_ROWS_FOR_A_RANGE:
        check_range(model.target, *labels, model.score_range, may_be_sorted)
    if len(rows := judged_rows(*labels, _MOST_ROWS_JUDGED)):
        check_coding(model.target, *labels, rows, model.infer(batch.tokens[rows]).expected)


def continued(model: ThemePredictor, batch: TextPart, target: Target, seed: int) -> ThemePredictor:
    """A copy whose themes and wording have learnt from the batch.

    `target` has counted the batch's labels, and has the outputs of the model's own.
    """
    original = model
    earlier, n_earlier, is_used = model.target, model.wording.n_texts, batch.is_labelled
    rows, (low, high) = target.encode(batch.labels, batch.weights), model.score_range
    if (rows.weights @ rows.label_weights).all():
        batch_low, batch_high = target.score_range(rows)
        low, high = np.fmin(low, batch_low), np.fmax(high, batch_high)
    if not target.is_rate:
        model, target, rows = _restandardised(model, rows)
    elif (is_first := target.is_seen & ~earlier.is_seen).any():
        model = _with_first_rows(model, is_first)
    rehearsal = Rehearsal.plan(earlier, rows[is_used], n_earlier)

    counts, wording = model.vectorizer.count_tokens(batch.tokens), model.wording
    training = counts, rows, target, seed, rehearsal, batch.tokens.n_jobs
    themes = _continued_themes(model.themes, *training)
    if is_used.any():
        labelled = batch.tokens[is_used], rows[is_used]
        wording = continue_wording(wording, *labelled, loss_for(target), seed, rehearsal)
    # The blend's scale was calibrated on rows unlike these, so it fades by their share.
    total = model.network_weight + wording.scale
    fading = total**-rehearsal.batch_share if rehearsal.rehearsed and not target.is_rate else 1
    model = replace(
        model,
        themes=themes,
        wording=replace(wording, scale=fading * wording.scale),
        network_weight=fading * model.network_weight,
        score_range=(low, high),
    )
    used = np.flatnonzero(is_used)
    if len(used) < (TEXTS_FOR_A_SCALE if original.stance_scale is None else 1):
        return model
    sample = batch.tokens[used[sampled_places(batch.size(used), STANCE_SAMPLE)]]
    scale = model.scale_of_stances(sample)
    if original.stance_scale is not None:
        before = original.scale_of_stances(sample)
        scale = original.stance_scale.moved(before, scale, len(used), n_earlier)
    return replace(model, stance_scale=scale)


def _continued_themes(
    themes: Themes,
    counts: sparse.csr_matrix,
    rows: Rows,
    target: Target,
    seed: int,
    rehearsal: Rehearsal,
    n_jobs: int | None,
) -> Themes:
    before, mixed = themes.network, (counts, rows)
    if rehearsal.n_texts:
        made_up, labels = rehearsal.texts_of_topics(before, np.random.default_rng(seed), n_jobs)
        labels = replace(labels, weights=labels.weights * before.statistics.mean_weight)
        mixed = sparse.vstack([counts, made_up], format="csr"), Rows.joined([rows, labels])
    with open_corpus(counts, rows, n_jobs) as batch, open_corpus(*mixed, n_jobs) as corpus:
        rehearsed = rehearsal.rehearsed if rehearsal.n_texts else 0
        network, share = continue_network(
            before, themes.anchors, batch, corpus, rehearsed, target, seed
        )
    if not rehearsal.is_fair:
        # Its rate had the root of the step, and this is the other root.
        network = network.drawn_back(before, float(rehearsal.step(share)) ** 0.5)
    return replace(themes, network=network)


def _with_first_rows(model: ThemePredictor, is_first: NDArray[np.bool_]) -> ThemePredictor:
    """An output that gets its first rows starts from the mean of those that have had some.

    Training has pushed it far down until now.
    """
    network, wording, is_seen = model.themes.network, model.wording, model.target.is_seen

    def restarted(values: NDArray[Any], axis: int = 1) -> NDArray[Any]:
        values = values.copy()
        by_output = np.moveaxis(values, axis, 0)
        total = by_output[is_seen].sum(axis=0, dtype=np.float32)
        by_output[is_first] = total / max(is_seen.sum(), 1)
        return values

    network = replace(
        network,
        coef_and_moments=restarted(network.coef_and_moments),
        intercept_and_moments=restarted(network.intercept_and_moments),
    )
    weights, intercept = restarted(wording.weights), restarted(wording.trained_intercept, 0)
    wording = replace(wording, weights=weights, trained_intercept=intercept)
    return replace(model, themes=replace(model.themes, network=network), wording=wording)


def _restandardised(model: ThemePredictor, rows: Rows) -> tuple[ThemePredictor, Target, Rows]:
    """Numbers are standardised by all the rows so far. No prediction changes."""
    network, wording = model.themes.network, model.wording
    varies = np.atleast_1d(np.less(*model.score_range))  # the earlier labels were not all the same
    weights = rows.weights[:, None] * rows.label_weights
    sizes = np.count_nonzero(weights, axis=0)
    weights *= sizes / (sizes + wording.n_texts).clip(1) / weights.sum(axis=0).clip(1e-300)
    earlier_share = 1 - weights.sum(axis=0)
    means = (weights * rows.targets).sum(axis=0)
    squares = (weights * (rows.targets - means) ** 2).sum(axis=0)
    scales = np.sqrt(squares + earlier_share * (varies + means**2))
    scales[scales == 0] = 1
    target = model.target.restandardised(means, scales)
    rows = replace(rows, targets=(rows.targets - means) / scales * (rows.label_weights > 0))

    factors, shifts = varies / scales, -means / scales
    of_network = shifts / network.score_scale
    of_wording = (shifts - model.network_weight * of_network) / wording.scale
    network = network.with_coefficients(
        network.coef * factors[:, None], network.intercept * factors + of_network
    )
    wording = replace(
        wording,
        weights=in_half_precision(wording.weights * factors.astype(np.float32)),
        trained_intercept=(wording.trained_intercept * factors + of_wording).astype(np.float32),
    )
    model = replace(model, themes=replace(model.themes, network=network), wording=wording)
    return model, target, rows


# Making room, for `update`.


def widened(model: ThemePredictor, batch: TextPart) -> ThemePredictor:
    """A copy with the batch's new words, subjects and classes, which it has yet to train on."""
    used = np.flatnonzero(batch.is_used)
    sample = batch[used[sampled_places(batch.size(used), START_SAMPLE)]]
    vectorizer, n_old_words = _with_new_words(model, sample), len(model.vectorizer.vocabulary)
    listed = with_new_forms(model.themes.listed, model.vectorizer, vectorizer, sample.tokens)
    model = replace(model, themes=replace(model.themes, listed=listed))
    target = model.target.extended(batch.labels)
    sources = earlier_positions(model.target, target)
    clauses, counts = (
        vectorizer.count_clauses(sample.tokens)[1],
        vectorizer.count_tokens(sample.tokens),
    )
    rates = _earlier_rates(model, vectorizer)[n_old_words:]
    with serial_blas():
        themes = with_new_words_and_subjects(
            model.themes, clauses, counts, rates, target, sources, sample.tokens.n_jobs
        )
    phrases = [phrase for phrase in vectorizer.phrases(sample.tokens) if phrase[0] >= n_old_words]
    model = replace(model, vectorizer=vectorizer, phrases=model.phrases + phrases, themes=themes)
    if (sources >= 0).all():
        return model
    wording = replace(
        model.wording,
        weights=with_outputs(model.wording.weights, sources, axis=1),
        trained_intercept=with_outputs(model.wording.trained_intercept, sources, axis=0),
    )
    if (scale := model.stance_scale) is not None:
        model = replace(model, stance_scale=StanceScale(*with_outputs(np.array(scale), sources, 1)))
    # Only numbers have bounds, and they never gain an outcome.
    return replace(model, wording=wording, score_range=target.score_range(Rows.unlabelled(0)))


def earlier_positions(old: Target, new: Target) -> NDArray[np.intp]:
    """Each outcome's position among the old ones, or -1."""
    old_names, names = (t.names_at(np.arange(t.n_outputs)).tolist() for t in (old, new))
    positions = {name: position for position, name in enumerate(old_names)}
    return np.array([positions.get(name, -1) for name in names])


def _with_new_words(model: ThemePredictor, sample: TextPart) -> ContentVectorizer:
    """A vectoriser that also counts new forms of the old words, and the commonest new words."""
    old, tokens = model.vectorizer, sample.tokens
    vectorizer, own = copy.copy(old), clone(old).set_params(max_features=None)
    # The function words of a language that the model lacks would be its commonest new words.
    unknown = find_languages(sample.texts).keys() - old.language_shares.keys()
    own.stop_words = sorted(set(old.stop_words or ()).union(*map(function_words, unknown))) or None
    try:
        own.learn_terms(tokens, sample.texts)
    except NoContentWordsError:
        return vectorizer
    counts = own.count_tokens(tokens)
    spellings = own.forms_of_columns()
    passages = Passages.without_copies(own.count_clauses(tokens)[1])
    sizes = counts.getnnz(axis=0) * ~passages.template_words(counts)
    has_risen = sizes > _LEAST_RISE * len(tokens) * _earlier_rates(model, own)

    stems = old.stems([*own.vocabulary, *own.forms, *old.forms])
    of_old_forms = zip(stems[-len(old.forms) :], old.forms.values(), strict=True)
    term_of_stem = {stem: old.vocabulary[column] for stem, column in of_old_forms}
    vectorizer.add_terms(
        (term_of_stem.get(stems[k], own.vocabulary[k]), spellings[k])
        for k in np.argsort(-sizes, kind="stable")
        if has_risen[k] or stems[k] in term_of_stem
    )
    if old.max_features is not None:
        n_words = len(old.vocabulary) + round(_MOST_NEW_WORDS_SHARE * old.max_features)
        vectorizer.drop_terms(np.arange(len(vectorizer.vocabulary)) >= n_words)
    return vectorizer


def _earlier_rates(model: ThemePredictor, vectorizer: ContentVectorizer) -> Floats:
    """The share of the earlier texts that had each term, by the wording's counts of every word.

    A word that it lacks counts as in one text or, if it ran short of room, as its rarest word.
    A phrase counts as one of the themes' rarer terms.
    """
    wording, forms = model.wording, vectorizer.forms
    n_texts = wording.frequencies[: len(wording.vocabulary.words)]
    words = Words()
    places = words.add(vectorizer.shown(forms))
    rows = Keys(wording.vocabulary.words).find(word_keys(words))[places]
    sums = np.bincount([*forms.values()], np.append(n_texts, 0)[rows], len(vectorizer.vocabulary))
    of_phrase = np.quantile(word_rates(model.themes.network), _RARE_TERM_QUANTILE)
    rarest = 1 / max(wording.n_texts, 1)
    if 2 * len(wording.vocabulary) > most_features(model.target.n_outputs):
        rarest *= n_texts[n_texts > 0].min(initial=wording.n_texts)
    is_phrase = [" " in term for term in vectorizer.vocabulary]
    unseen = np.where(is_phrase, of_phrase, min(rarest, of_phrase))
    return np.where(sums > 0, sums / max(wording.n_texts, 1), unseen).astype(np.float32)
