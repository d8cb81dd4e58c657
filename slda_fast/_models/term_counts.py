"""From tokenised texts to the counts that a TextModel's estimator is fitted on."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from slda_fast._estimators.base import TopicModel, read_labels, target_for
from slda_fast._execution import Rows
from slda_fast._execution.corpus import LabelledCounts
from slda_fast._execution.parts import Pending
from slda_fast._models.texts import TextPart, TextParts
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


def learn_vocabulary(texts: TextParts, vectorizer: Vectorizer) -> Pending[Vectorizer]:
    """A fitted copy of the vectoriser."""
    if texts.whole is not None:  # which can pass over rare phrases without a tally of them
        return texts.parts.reduce(_learn_at_once, [vectorizer], _joined, lambda learnt: learnt)
    n_sampled = -(-_TEXTS_FOR_WHOLE_WORDS // len(texts.parts))
    tally, join = partial(_tally, vectorizer, n_sampled), partial(_joined, vectorizer)
    learn = partial(_learn, vectorizer, texts.n_texts)
    return texts.parts.reduce(tally, _copies_by_part(texts), join, learn)


def count_terms(
    texts: TextParts, vectorizer: Pending[Vectorizer], estimator: TopicModel
) -> LabelledCounts:
    """The texts' counts, with the labels that the estimator reads."""
    labels, weights = texts.tally
    target = target_for(estimator, read_labels(estimator, labels), weights)
    n_words = len(vectorizer.result().get_feature_names_out())
    encode = partial(_encode, estimator, target)
    return texts.counts(Vectorizer.count_tokens, vectorizer, n_words, target, encode)


def _learn_at_once(part: TextPart, vectorizer: Vectorizer) -> Vectorizer:
    vectorizer = clone(vectorizer)
    vectorizer.learn_tokens(part.tokens, later_copies(_copy_keys(part)))
    return vectorizer


def _copies_by_part(texts: TextParts) -> list[NDArray[np.bool_]]:
    """A text's copies may lie in different parts."""
    keys = texts.parts.gather(_copy_keys)
    return np.split(later_copies(np.concatenate(keys)), np.cumsum([*map(len, keys)])[:-1])


def _copy_keys(part: TextPart) -> NDArray[np.uint64]:
    return copy_keys(part.tokens, part.copies.keys)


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


def _encode(
    estimator: TopicModel, target: Target, labels: Labels, weights: NDArray[np.float64]
) -> Rows:
    return target.encode(read_labels(estimator, labels), weights)
