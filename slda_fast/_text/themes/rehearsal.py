"""Pseudo-rehearsal: made-up texts in place of the training texts, which a model does not keep.

Trained on a new class's texts alone, a model would learn to predict that class for everything.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from slda_fast._kernels.tokenizer import Keys, Words, word_keys
from slda_fast._targets import Labels, text_labels
from slda_fast._text.themes.content_words import ContentVectorizer
from slda_fast._text.themes.decision import Decision, ThemeInference
from slda_fast._text.tokens import Tokens, split_pairs, starts_of
from slda_fast._text.wording.term import Wording

_TEXTS_PER_NEW_TEXT = 8
_LEAST_TEXTS_PER_OUTCOME = 30
_MOST_TEXTS = 30_000
_PHRASES_PER_TOKEN = 2 / 3  # since about half of them are pairs
_MOST_PHRASES_IN_A_TEXT = 100
_MOST_PHRASES = 30_000
_MOST_CELLS = 10_000_000  # of the table of phrases × outcomes


def rehearsal(
    decision: Decision, vectorizer: ContentVectorizer, batch: Tokens, seed: int
) -> tuple[list[str], Labels]:
    """Made-up texts as long as the batch's, with the labels that the model gives them.

    Each is drawn for one outcome, from the words and pairs that the wording has counted:
    p(phrase | outcome) ∝ frequency(phrase) × p(outcome | phrase).
    """

    def infer(strings: list[str]) -> ThemeInference:
        tokens = vectorizer.tokenize(strings, batch.n_jobs)
        return decision.infer(tokens, vectorizer.count_tokens(tokens))

    target, rng = decision.themes.target_, np.random.default_rng(seed)
    spellings = [*vectorizer.forms, *(vectorizer.stop_words or ()), *batch.words.tolist()]
    n_phrases = min(_MOST_PHRASES, _MOST_CELLS // target.n_outputs)
    phrases, frequencies = _commonest_phrases(decision.wording, Words(spellings), n_phrases)
    if not len(phrases):
        return [], text_labels([])
    masses = infer(phrases.tolist()).expected * frequencies[:, None] + 1e-12

    n_wanted = max(_TEXTS_PER_NEW_TEXT * len(batch), _LEAST_TEXTS_PER_OUTCOME * target.n_outputs)
    n_texts = max(1, int(min(n_wanted, decision.wording.n_texts, _MOST_TEXTS)))
    lengths = (
        (np.diff(batch.starts) * _PHRASES_PER_TOKEN).astype(int).clip(2, _MOST_PHRASES_IN_A_TEXT)
    )
    sizes, strings = rng.multinomial(n_texts, masses.sum(axis=0) / masses.sum()), []
    for size, mass in zip(sizes, masses.T, strict=True):
        starts = starts_of(rng.choice(lengths, size))
        drawn = rng.choice(phrases, starts[-1], p=mass / mass.sum()).tolist()
        # A line break keeps the phrases from forming pairs that no text had.
        strings += ["\n".join(drawn[start:stop]) for start, stop in pairwise(starts.tolist())]
    return strings, text_labels(target.as_given(infer(strings).predictions))


def _commonest_phrases(
    wording: Wording, words: Words, n_phrases: int
) -> tuple[NDArray[np.object_], NDArray[np.float32]]:
    """The wording keeps only hashes, so just these words, and their pairs, can be spelled."""
    vocabulary = wording.vocabulary
    rows = Keys(vocabulary.words).find(word_keys(words))
    spelled = np.full(len(vocabulary.words), "", object)
    spelled[rows[rows >= 0]] = words.tolist(np.flatnonzero(rows >= 0))
    firsts, seconds = (spelled[side] for side in split_pairs(vocabulary.pairs))
    pairs = np.where((firsts != "") & (seconds != ""), firsts + " " + seconds, "")
    phrases = np.concatenate([spelled, pairs])
    frequencies = wording.frequencies[: len(phrases)] * (phrases != "")
    chosen = np.argsort(-frequencies, kind="stable")[
        : min(n_phrases, np.count_nonzero(frequencies))
    ]
    return phrases[chosen], frequencies[chosen]
