"""Teach a fitted wording one more batch of texts, with their new words."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows, open_corpus
from slda_fast._kernels.tokenizer import Keys
from slda_fast._text.tokens import Tokens, join_pairs, split_pairs
from slda_fast._text.wording.term import Wording, in_half_precision
from slda_fast._text.wording.vocabulary import WordingVocabulary, most_features
from slda_fast._unfolded.losses import Loss
from slda_fast._wording.continuing import continue_training
from slda_fast._wording.model import padded_table


def continue_wording(
    wording: Wording, tokens: Tokens, rows: Rows, loss: Loss, seed: int, n_epochs: int, rate: float
) -> Wording:
    """The wording after some epochs on a batch. `rate` multiplies the rates of a whole fit."""
    is_used = rows.labelled & (rows.weights > 0)
    if not is_used.any():
        return wording
    tokens, rows = tokens[is_used], rows[is_used]
    if len(wording.vocabulary) < most_features(loss.n_outputs):
        wording = _with_features(wording, WordingVocabulary.learn(tokens, loss.n_outputs))
    vocabulary, table = wording.vocabulary, padded_table(wording.weights)
    features = vocabulary.features(tokens.words)

    # A word's row includes its pieces'. Only the batch's words can be spelled, so only they are
    # unfolded and folded again. A new word has a row of zeros, which includes nothing.
    known = np.flatnonzero(features.own_rows >= 0)
    folded = known[wording.word_norms[features.own_rows[known]] > 0]
    own_rows = features.own_rows[folded]
    table[own_rows] = 2 * table[own_rows] - features.of_words()[folded] @ table[: len(vocabulary)]

    intercept = padded_table(wording.trained_intercept)
    before = table, intercept, wording.frequencies, wording.n_texts
    with open_corpus(vocabulary.count(tokens, features), rows, tokens.n_jobs) as corpus:
        model, frequencies, n_texts = continue_training(
            *before, corpus, features, loss, seed, n_epochs, rate
        )
    norms = model.fold(features)
    return replace(
        wording,
        weights=in_half_precision(table[:, : loss.n_outputs]),
        word_norms=np.where(norms > 0, norms, wording.word_norms),
        trained_intercept=intercept[: loss.n_outputs].copy(),
        frequencies=frequencies,
        n_texts=n_texts,
    )


def _with_features(wording: Wording, more: WordingVocabulary) -> Wording:
    """The same wording, with a row of zeros for each of these features that it lacks."""
    old = wording.vocabulary
    words, pairs, pieces = Keys(old.words), Keys(old.pairs), Keys(old.pieces)
    rows = words.add(more.words)
    firsts, seconds = split_pairs(more.pairs)
    pairs.add(join_pairs(rows[firsts], rows[seconds]))
    pieces.add(more.pieces)
    vocabulary = WordingVocabulary(words.toarray(), pairs.toarray(), pieces.toarray(), old.vectors)
    old_sizes = np.array([len(old.words), len(old.pairs), len(old.pieces)])
    n_new = np.array([len(words), len(pairs), len(pieces)]) - old_sizes

    def widened(by_feature: NDArray[Any]) -> NDArray[Any]:
        return np.insert(by_feature, np.repeat(old_sizes.cumsum(), n_new), 0, axis=0)

    return replace(
        wording,
        vocabulary=vocabulary,
        weights=widened(wording.weights),
        word_norms=np.pad(wording.word_norms, (0, n_new[0])),
        frequencies=widened(wording.frequencies),
    )
