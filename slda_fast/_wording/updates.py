"""Teach a fitted wording one more batch of texts, with their new words."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution import Corpus, Rows, Shard, open_corpus
from slda_fast._kernels import aligned_copy
from slda_fast._kernels.tokenizer import Keys
from slda_fast._text.tokens import Tokens, join_pairs, split_pairs
from slda_fast._unfolded.epochs import Epochs
from slda_fast._unfolded.held_back import NOTHING_HELD_BACK, SeedUse
from slda_fast._unfolded.losses import Loss
from slda_fast._unfolded.rehearsal import Rehearsal
from slda_fast._wording.feature_rates import FeatureSums, LabelMeans, sum_features
from slda_fast._wording.model import Features, Floats, LinearModel, padded_table, squared_idf
from slda_fast._wording.term import Wording, in_half_precision
from slda_fast._wording.training import DescentEpoch, DescentTotals, Learner, visit
from slda_fast._wording.vocabulary import WordingVocabulary, most_features

# A feature that the wording lacks may have been in one text of each earlier batch, up to so many.
_MOST_UNCOUNTED = 8
_N_EPOCHS = 2


def continue_wording(
    wording: Wording, tokens: Tokens, rows: Rows, loss: Loss, seed: int, rehearsal: Rehearsal
) -> Wording:
    """The wording after a batch, all of whose texts have a label and some weight."""
    n_outputs = loss.n_outputs
    if len(wording.vocabulary) < most_features(n_outputs):
        wording = _with_features(wording, WordingVocabulary.learn(tokens, n_outputs))
    vocabulary, table = wording.vocabulary, padded_table(wording.weights)
    features = vocabulary.features(tokens.words)
    counts = vocabulary.count(tokens, features)
    with open_corpus(counts, rows, tokens.n_jobs) as corpus:
        sums = sum_batch(corpus, features, loss, seed)
    frequencies, n_texts = wording.frequencies + sums.frequencies, wording.n_texts + len(tokens)
    idf_squares = squared_idf(frequencies, n_texts)
    # Word vectors are in every text, as the intercept is.
    shares = np.full(len(table), rehearsal.batch_share)
    shares[: len(vocabulary)] = sums.frequencies / frequencies.clip(1e-30)

    # A word's row includes its pieces'. Only the batch's words can be spelled, so only they are
    # unfolded and folded again. A new word has a row of zeros, which includes nothing.
    known = np.flatnonzero(features.own_rows >= 0)
    folded = known[wording.word_norms[features.own_rows[known]] > 0]
    own_rows = features.own_rows[folded]
    table[own_rows] = 2 * table[own_rows] - features.of_words()[folded] @ table[: len(vocabulary)]

    intercept, columns, row_norms = padded_table(wording.trained_intercept), features, None
    if rehearsal.n_texts:
        others = np.setdiff1d(np.arange(len(vocabulary.words), dtype=np.int32), features.own_rows)
        columns, counts = _with_folded_words(vocabulary, features, counts, others)
        row_norms = idf_squares.copy()
        row_norms[others] = wording.word_norms[others]
    trained = padded_table(table[:, :n_outputs]), intercept.copy()
    model = LinearModel.over(columns, *trained, idf_squares, row_norms)
    if rehearsal.n_texts:
        made_up = _made_up_texts(wording, model, columns, counts, rehearsal, seed)
        scores = model.scores(Shard.from_matrix(made_up), columns)[:, :n_outputs]
        counts = sparse.vstack([counts, made_up], format="csr")
        rows = replace(rows, weights=rows.weights / rows.weights.mean())
        rows = Rows.joined([rows, rehearsal.labels(scores.astype(np.float64))])
    with open_corpus(counts, rows, tokens.n_jobs) as corpus:
        sums = sum_batch(corpus, columns, loss, seed) if rehearsal.n_texts else sums
        continue_training(model, idf_squares, corpus, sums, columns, loss, seed)

    for old, new, steps in (
        (table, model.table, rehearsal.step(shares)[:, None]),
        (intercept, model.intercept, rehearsal.step(rehearsal.batch_share)),
    ):
        moves = (new - old)[..., :n_outputs]
        if rehearsal.rehearsed:
            moves = rehearsal.earlier.scale_moves(moves, rehearsal.pace)
        old[..., :n_outputs] += steps.astype(np.float32) * moves
    norms = LinearModel.over(features, table, intercept, idf_squares).fold(features)
    return replace(
        wording,
        weights=in_half_precision(table[:, :n_outputs]),
        word_norms=np.where(norms > 0, norms, wording.word_norms),
        trained_intercept=intercept[:n_outputs].copy(),
        frequencies=frequencies,
        n_texts=n_texts,
    )


def _with_folded_words(
    vocabulary: WordingVocabulary,
    features: Features,
    counts: sparse.csr_matrix,
    rows: NDArray[np.int32],
) -> tuple[Features, sparse.csr_matrix]:
    """With an empty column for the word of each of these rows, after the batch's own words."""
    end, vectors = features.starts[-1], vocabulary.vectors
    found = Keys(vectors.keys).find(vocabulary.words[rows])
    more_vectors = np.pad(vectors.values, [(0, 1), (0, 0)])[found]
    wider = features._replace(
        own_rows=np.append(features.own_rows, rows),
        starts=np.append(features.starts, end + 1 + np.arange(len(rows))),
        rows=np.insert(features.rows, end, rows),
        vectors=aligned_copy(np.vstack([features.vectors, more_vectors])),
    )
    columns = np.where(counts.indices < features.n_words, 0, len(rows)) + counts.indices
    shape = counts.shape[0], counts.shape[1] + len(rows)
    return wider, sparse.csr_matrix((counts.data, columns.astype(np.int32), counts.indptr), shape)


def _made_up_texts(
    wording: Wording,
    model: LinearModel,
    features: Features,
    batch: sparse.csr_matrix,
    rehearsal: Rehearsal,
    seed: int,
) -> sparse.csr_matrix:
    """Counts like those of the earlier texts, in the batch's columns."""
    pairs = np.arange(features.pairs.start, features.pairs.stop, dtype=np.int32)
    rows: NDArray[np.int32] = np.concatenate([features.own_rows, pairs])
    uncounted = min(wording.n_texts / batch.shape[0], _MOST_UNCOUNTED)
    frequencies = np.where(wording.frequencies > 0, wording.frequencies, uncounted)
    rates = np.append(frequencies, 0)[rows] / wording.n_texts
    usual_norm = np.sqrt(rates @ model.squared_norms) or 1
    effects = np.pad(wording.weights, [(0, 1), (0, 0)])[rows].astype(np.float32)
    effects /= usual_norm
    texts = rehearsal.texts_of_features(rates, effects, np.random.default_rng(seed))
    # Real texts repeat their common words. If made-up ones did not, training would learn that.
    totals = np.bincount(batch.indices, batch.data, len(rows))
    texts.data = ((totals + 1) / (batch.getnnz(axis=0) + 1)).astype(np.float32)[texts.indices]
    return texts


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


def sum_batch(corpus: Corpus, features: Features, loss: Loss, seed: int) -> FeatureSums:
    rng, means = np.random.default_rng([seed, SeedUse.WORDING]), LabelMeans.of(corpus, loss)
    return sum_features(corpus, features, loss, means, NOTHING_HELD_BACK, rng)[0]


def continue_training(
    model: LinearModel,
    idf_squares: Floats,
    corpus: Corpus,
    sums: FeatureSums,
    features: Features,
    loss: Loss,
    seed: int,
) -> None:
    """Descends at a whole fit's rates, and changes the model in place.

    `sums` are the corpus's, and `idf_squares` are of all the documents so far.
    """
    epochs, means = Epochs(corpus, loss, seed, least_turn=1), LabelMeans.of(corpus, loss)
    # Only the batch can say how a feature follows the label, but every batch says how rare it is.
    rates = sums.rates() * idf_squares / squared_idf(sums.frequencies, sums.n_documents).clip(1)
    learners = [Learner(*model, sums.with_vector_rates(rates, features), NOTHING_HELD_BACK)]
    descent, n_labelled = loss.descent(means.weighted_targets), epochs.labels["labelled"]
    for number in range(_N_EPOCHS):
        epoch = DescentEpoch(
            seed, number, _N_EPOCHS, n_labelled, features, loss, descent, means.loss_weight
        )
        epochs.relay(visit, DescentTotals(learners, 0, 0), number, epoch)
