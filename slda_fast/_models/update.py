"""Bring a ThemeModel's parts up to date with later texts. docs/steering.md has the method."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from slda_fast._execution import Rows
from slda_fast._execution.threads import serial_blas
from slda_fast._kernels.tokenizer import Keys, Words, word_keys
from slda_fast._limits import check_model_size
from slda_fast._models.batches import continue_decision
from slda_fast._models.decision import Decision
from slda_fast._models.tuner import passages_of, sampled_rows
from slda_fast._targets import Labels, Target
from slda_fast._text.tokens import Tokens
from slda_fast._themes import Mentions, Themes
from slda_fast._themes.mentions import Floats
from slda_fast._themes.new_subjects import new_subjects
from slda_fast._themes.seeded import SeededThemes
from slda_fast._themes.vocabulary import ContentVectorizer, NoContentWordsError, stems_of
from slda_fast._themes.widening import widened, with_outputs
from slda_fast._wording.vocabulary import most_features

_MOST_NEW_WORDS_SHARE = 0.2  # of max_features
# The earlier fit passed a word over for a reason, unless it is now this many times as common.
_LEAST_RISE = 2
_RARE_TERM_QUANTILE = 0.05


class Update(NamedTuple):
    decision: Decision
    vectorizer: ContentVectorizer
    phrases: list[tuple[int, int, str]]  # of the new texts
    new_outcomes: list[object]


def updated(
    decision: Decision,
    old_vectorizer: ContentVectorizer,
    target: Target,
    strings: list[str],
    tokens: Tokens,
    labels: Labels,
    weights: NDArray[np.float64],
    seed: int,
) -> Update:
    """Updates copies of the parts. `target` has the old outcomes and the labels' new ones."""
    old, rows = decision.themes, target.encode(labels, weights)
    sample = sampled_rows(tokens, weights > 0)
    sampled = tokens[sample]
    vectorizer = _with_new_words(
        decision, old_vectorizer, [strings[row] for row in sample], sampled
    )
    counts = vectorizer.count_tokens(sampled)
    rates = _earlier_rates(decision, vectorizer)[old.n_features_in_ :]
    with serial_blas():
        subjects = new_subjects(old, passages_of(vectorizer, sampled), counts, rates)
    new_topics = subjects.topics if subjects else np.zeros((0, counts.shape[1]), np.float32)
    check_model_size(old.network_.n_components_ + len(new_topics), counts.shape[1])

    sources = _earlier_positions(old.target_, target)
    network = widened(old.network_, counts, new_topics, old.target_.extended(labels), sources)
    with serial_blas():
        mentions = _extended(old, network.components_, subjects, counts)
    numbers = np.append(old.theme_of_topic_, old.n_components_ + np.arange(len(new_topics)))
    wider = _with_outcomes(
        decision, Themes(old.n_jobs).assemble(network, mentions, numbers), sources
    )

    trained = continue_decision(wider, tokens, vectorizer.count_tokens(tokens), target, rows, seed)
    trained.themes.mentions_ = mentions
    new_outcomes = target.names_at(np.flatnonzero(sources < 0)).tolist()
    return Update(trained, vectorizer, vectorizer.phrases(sampled), new_outcomes)


def _with_new_words(
    decision: Decision, old: ContentVectorizer, strings: list[str], tokens: Tokens
) -> ContentVectorizer:
    """A copy that also counts new forms of its words, and the commonest new words."""
    vectorizer, own = copy.copy(old), clone(old).set_params(max_features=None)
    try:
        own.learn_terms(tokens, strings)
    except NoContentWordsError:
        return vectorizer
    counts = own.count_tokens(tokens)
    spellings: list[list[str]] = [[] for _ in own.vocabulary]
    for form, column in own.forms.items():
        spellings[column].append(form)
    sizes = counts.getnnz(axis=0) * ~passages_of(own, tokens).template_words(counts)
    has_risen = sizes > _LEAST_RISE * len(tokens) * _earlier_rates(decision, own)

    term_of_stem = dict(zip(stems_of([*old.vocabulary], old.language), old.vocabulary, strict=True))
    stems = stems_of([*own.vocabulary], old.language)
    vectorizer.add_terms(
        (term_of_stem.get(stems[k], own.vocabulary[k]), spellings[k])
        for k in np.argsort(-sizes, kind="stable")
        if has_risen[k] or stems[k] in term_of_stem
    )
    if old.max_features is not None:
        n_words = len(old.vocabulary) + round(_MOST_NEW_WORDS_SHARE * old.max_features)
        vectorizer.drop_terms(np.arange(len(vectorizer.vocabulary)) >= n_words)
    return vectorizer


def _earlier_rates(decision: Decision, vectorizer: ContentVectorizer) -> Floats:
    """The share of the earlier texts that had each term, by the wording's counts of every word.

    A word that it lacks counts as in one text or, if it ran short of room, as its rarest word.
    A phrase counts as one of the themes' rarer terms.
    """
    wording, forms = decision.wording, vectorizer.forms
    n_texts = wording.frequencies[: len(wording.vocabulary.words)]
    rows = Keys(wording.vocabulary.words).find(word_keys(Words(forms)))
    sums = np.bincount([*forms.values()], np.append(n_texts, 0)[rows], len(vectorizer.vocabulary))
    of_phrase = np.quantile(decision.themes.network_.word_rates(), _RARE_TERM_QUANTILE)
    rarest = 1 / max(wording.n_texts, 1)
    if 2 * len(wording.vocabulary) > most_features(decision.themes.target_.n_outputs):
        rarest *= n_texts[n_texts > 0].min(initial=wording.n_texts)
    is_phrase = [" " in term for term in vectorizer.vocabulary]
    unseen = np.where(is_phrase, of_phrase, min(rarest, of_phrase))
    return np.where(sums > 0, sums / max(wording.n_texts, 1), unseen).astype(np.float32)


def _earlier_positions(old: Target, new: Target) -> NDArray[np.intp]:
    """Each outcome's position among the old ones, or -1."""
    old_names, names = (t.names_at(np.arange(t.n_outputs)).tolist() for t in (old, new))
    positions = {name: position for position, name in enumerate(old_names)}
    return np.array([positions.get(name, -1) for name in names])


def _extended(
    old: Themes, topics: NDArray[np.floating], new: SeededThemes | None, counts: sparse.csr_matrix
) -> Mentions:
    """Old words keep their loadings, and old themes their scale, so that months can be compared."""
    kept = old.mentions_
    n_words, n_topics = kept.loadings.shape
    of_new_words = Mentions.fit(topics, counts).loadings[n_words:, :n_topics]
    kept = replace(kept, loadings=np.vstack([kept.loadings, of_new_words]))
    return kept.followed_by(new.mentions) if new else kept


def _with_outcomes(decision: Decision, themes: Themes, sources: NDArray[np.intp]) -> Decision:
    if (sources >= 0).all():
        return replace(decision, themes=themes)
    wording = replace(
        decision.wording,
        weights=with_outputs(decision.wording.weights, sources, axis=1),
        trained_intercept=with_outputs(decision.wording.trained_intercept, sources, axis=0),
    )
    # Only numbers have bounds, and they never gain an outcome.
    no_bounds = themes.target_.score_range(Rows.unlabelled(0))
    return replace(decision, themes=themes, wording=wording, score_range=no_bounds)
