"""From tokenised parts to all that a ThemeModel is trained on.

The start and the wording's vocabulary each come from a bounded sample of the tokens, drawn from
the whole corpus. On a cluster the two are learnt side by side, on the workers.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution import Rows
from slda_fast._execution.parts import PartSize
from slda_fast._kernels.tokenizer import Words
from slda_fast._models.text_parts import TextPart, TextParts, by_part
from slda_fast._models.training import Counted
from slda_fast._models.tuner import StartSettings, ThemeStart, sampled_places
from slda_fast._targets import Target
from slda_fast._text.tokens import Tokens
from slda_fast._themes.seeds import SeedWarning
from slda_fast._wording import Features
from slda_fast._wording.vocabulary import WordingVocabulary
from slda_fast._wording.word_vectors import VectorSource

# A sample of this size has about as many pairs in two texts or more as the wording has room for.
_MOST_TOKENS_FOR_WORDING = 6_000_000
_ANY_OTHER_WORD = " "  # it has no features


class _Sample(NamedTuple):
    tokens: Tokens
    rows: Rows
    handles: list[str]


class _WordingColumns(NamedTuple):
    """The words that the sample lacks share the last of `words`."""

    vocabulary: WordingVocabulary
    words: Words
    features: Features


def count_parts(
    texts: TextParts, settings: StartSettings, target: Target, vectors: VectorSource
) -> Counted:
    tally = target.encode(*texts.tally)
    take = partial(_take, target, tally.targets.shape[1])
    used, labelled = zip(*((s.used, s.labelled) for s in texts.summaries), strict=True)
    learn_start = partial(_learn_start, settings, texts.n_used)
    started = texts.parts.reduce(partial(take, False), _drawn(used), _joined, learn_start)
    places = _drawn(labelled, _MOST_TOKENS_FOR_WORDING, _MOST_TOKENS_FOR_WORDING)
    learn_columns = partial(
        _learn_columns, target.n_outputs, settings.vectorizer.least_sharing, vectors
    )
    columns = texts.parts.reduce(partial(take, True), places, _joined, learn_columns)

    labels = target.encode, target, tally
    vocabulary, _, features = columns.result()
    of_wording = texts.counts(_count_wording, columns, features.n_words + features.n_pairs, *labels)
    start, sample_rows, warned = started.result()
    for warning in warned:
        warnings.warn(warning, stacklevel=5)
    of_themes = texts.counts(_count_themes, started, start.counts.shape[1], *labels)
    return Counted(start, sample_rows, target, tally, of_themes, vocabulary, features, of_wording)


def _drawn(sizes: Sequence[PartSize], *limits: int) -> list[NDArray[np.intp]]:
    n_texts, n_tokens = np.sum(sizes, axis=0).tolist()
    return by_part(sampled_places(n_texts, n_tokens, *limits), sizes)


def _take(
    target: Target, n_targets: int, needs_label: bool, part: TextPart, places: NDArray[np.intp]
) -> _Sample:
    chosen = np.flatnonzero(part.is_labelled if needs_label else part.is_used)[places]
    handles = [part.handles[row] for row in chosen.tolist() if row in part.handles]
    rows = part.rows(target.encode, n_targets, chosen)
    return _Sample(part.tokens[chosen].compacted(), rows, handles)


def _joined(*samples: _Sample) -> _Sample:
    tokens, rows, handles = zip(*samples, strict=True)
    return _Sample(Tokens.joined(tokens), Rows.joined(rows), list(chain.from_iterable(handles)))


def _learn_start(
    settings: StartSettings, n_texts: int, sample: _Sample
) -> tuple[ThemeStart, Rows, list[Any]]:
    """Its warnings are returned, since a user does not see a worker's."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SeedWarning)
        start = ThemeStart.learn(settings, sample.handles, sample.tokens, n_texts)
    return start, sample.rows, [warning.message for warning in caught]


def _learn_columns(
    n_outputs: int, least_texts: int, vectors: VectorSource, sample: _Sample
) -> _WordingColumns:
    vocabulary, words = WordingVocabulary.learn(sample.tokens, n_outputs, least_texts), Words()
    vocabulary = replace(vocabulary, vectors=vectors.learn(sample.tokens, least_texts))
    words.absorb(sample.tokens.words)
    words.add([_ANY_OTHER_WORD])
    return _WordingColumns(vocabulary, words, vocabulary.features(words))


def _count_themes(started: tuple[ThemeStart, Rows, Any], tokens: Tokens) -> sparse.csr_matrix:
    return started[0].vectorizer.count_tokens(tokens)


def _count_wording(columns: _WordingColumns, tokens: Tokens) -> sparse.csr_matrix:
    vocabulary, words, features = columns
    found = words.find(tokens.words)
    terms = tokens.renumbered(np.where(found < 0, len(words) - 1, found), len(words))
    return vocabulary.count(terms, features)
