"""Fit a TextModel on texts that are never in memory together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from slda_fast._files import StrPath
from slda_fast._interpret import sketch_texts
from slda_fast._targets import Labels, LabelTally, text_labels
from slda_fast._text.model import TextModel
from slda_fast._text.vocabulary import WordTally
from slda_fast._text.words import readable


def learn_vocabulary(model: TextModel, batches: Iterable[list[str]], n_texts: int) -> None:
    """The first pass. `model` must have a `max_features`, and a `min_df` that is no share."""
    assert model.max_features is not None
    vectorizer = model._new_vectorizer(n_texts)
    tally = WordTally(vectorizer.build_analyzer(), model.max_features)
    for texts in batches:
        tally.add(texts)
    if not (words := tally.commonest(vectorizer.min_df)):
        raise ValueError(
            "The texts have no words to learn from: only stop words, single letters, "
            "and words that no two texts share."
        )
    model._set_vocabulary(words, vectorizer.stop_words, vectorizer.ngram_range)


def fit_stream(
    model: TextModel,
    batches: Iterable[tuple[list[str], Any]],
    tally: LabelTally,
    checkpoint: StrPath | None,
) -> None:
    """The second pass, over texts and their labels, and the fit from disk."""
    sketch = sketch_texts([])

    def counted() -> Iterator[tuple[Any, Labels]]:
        nonlocal sketch
        for texts, y in batches:
            sketch = sketch_texts(map(readable, texts), earlier=sketch)
            yield model.vectorizer_.transform(texts), text_labels(y)

    estimator = model._new_estimator(tally.labels)
    spool = estimator._spool(counted(), len(model.vocabulary_), tally, checkpoint)
    model.estimator_ = estimator.fit(spool, None, checkpoint=checkpoint)
    model.training_sketch_ = sketch
