"""Fit a TextModel in two passes over texts that are never in memory together.

Unlike `term_parts`, it keeps no tokens, so it also serves the first rules for words, by which a
checkpoint of version 1 must resume.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from slda_fast._files import StrPath
from slda_fast._interpret import sketch_keys
from slda_fast._targets import Labels, LabelTally, text_labels
from slda_fast._text.model import TextModel
from slda_fast._text.text_parts import count_wordless


def learn_vocabulary(
    model: TextModel, batches: Iterable[list[str]], n_texts: int, checkpoint: StrPath | None = None
) -> None:
    """The first pass. The first batch tells the language."""
    rest = iter(batches)
    first = next(filter(None, rest), [])
    vectorizer = model._vectorizer_for(checkpoint, first, n_texts)
    vectorizer.learn_stream(chain([first], rest), getattr(model.estimator, "n_jobs", -1))
    model._set_vectorizer(vectorizer)


def fit_stream(
    model: TextModel,
    batches: Iterable[tuple[list[str], Any]],
    tally: LabelTally,
    checkpoint: StrPath | None,
) -> None:
    """The second pass, over texts and their labels, and the fit from disk."""
    estimator = model._new_estimator(tally.labels)
    sketch, n_wordless, n_texts = np.zeros(0, np.int64), 0, 0

    def counted() -> Iterator[tuple[Any, Labels]]:
        nonlocal sketch, n_wordless, n_texts
        for texts, y in batches:
            reading = model.vectorizer_.read(texts, estimator.n_jobs)
            sketch = sketch_keys(reading.keys, earlier=sketch)
            n_wordless += count_wordless(reading.counts)
            n_texts += len(texts)
            yield reading.counts, text_labels(y)

    spool = estimator._spool(counted(), len(model.vocabulary_), tally, checkpoint)
    model.estimator_ = estimator.fit(spool, None, checkpoint=checkpoint)
    model.training_sketch_ = sketch
    model._note_wordless(n_wordless, n_texts)
