"""From tokenised parts to the counts that a TextModel's estimator is fitted on."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from slda_fast._execution import Rows
from slda_fast._execution.corpus import LabelledCounts
from slda_fast._models.text_parts import TextPart, TextParts
from slda_fast._targets import Labels, Target
from slda_fast._text.learnable import copy_keys, later_copies, learnable
from slda_fast._text.tokens import Tokens
from slda_fast._text.vectorizer import Vectorizer
from slda_fast._text.vocabulary import Tally

# So many texts, from the heads of all the parts, show how runs of characters join into words.
_TEXTS_FOR_WHOLE_WORDS = 10_000


class _Tallied(NamedTuple):
    tally: Tally
    sample: Tokens


def count_terms(
    texts: TextParts, vectorizer: Vectorizer, estimator: Any
) -> tuple[Vectorizer, LabelledCounts]:
    """A fitted copy of the vectoriser, and its counts with the labels that the estimator reads."""
    labels, weights = texts.tally
    labels = estimator._read_labels(labels)
    target = estimator._fit_target(labels, weights)
    n_sampled = -(-_TEXTS_FOR_WHOLE_WORDS // len(texts.parts))
    tally, join = partial(_tally, vectorizer, n_sampled), partial(_joined, vectorizer)
    learn = partial(_learn, vectorizer, texts.n_texts)
    learnt = texts.parts.reduce(tally, _copies_by_part(texts), join, learn)
    vectorizer = learnt.result()
    encoding = partial(_encode, estimator, target), target, target.encode(labels, weights)
    n_words = len(vectorizer.get_feature_names_out())
    return vectorizer, texts.counts(Vectorizer.count_tokens, learnt, n_words, *encoding)


def _copies_by_part(texts: TextParts) -> list[NDArray[np.bool_]]:
    """A text's copies may lie in different parts."""
    keys = texts.parts.gather(_copy_keys)
    return np.split(later_copies(np.concatenate(keys)), np.cumsum([*map(len, keys)])[:-1])


def _copy_keys(part: TextPart) -> NDArray[np.uint64]:
    return copy_keys(part.tokens)


def _tally(
    vectorizer: Vectorizer, n_sampled: int, part: TextPart, is_copy: NDArray[np.bool_]
) -> _Tallied:
    tally = vectorizer.tally_tokens(learnable(part.tokens, is_copy))
    return _Tallied(tally, part.tokens[:n_sampled].compacted())


def _joined(vectorizer: Vectorizer, *parts: _Tallied) -> _Tallied:
    total = Tally()
    for part in parts:
        vectorizer.add_tally(total, part.tally)
    return _Tallied(total, Tokens.joined([part.sample for part in parts]))


def _learn(vectorizer: Vectorizer, n_texts: int, tallied: _Tallied) -> Vectorizer:
    vectorizer = clone(vectorizer)
    vectorizer.learn_tally(tallied.tally, n_texts, tallied.sample)
    return vectorizer


def _encode(estimator: Any, target: Target, labels: Labels, weights: NDArray[np.float64]) -> Rows:
    return target.encode(estimator._read_labels(labels), weights)
