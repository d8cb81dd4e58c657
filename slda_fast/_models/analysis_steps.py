"""What `analyze` asks of a ThemeModel beyond its public methods."""

from __future__ import annotations

from typing import Any

import numpy as np

from slda_fast._estimators.parameters import resolve
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.prepared import START_SAMPLE, PreparedCorpus
from slda_fast._models.texts import TextParts
from slda_fast._models.theme_model import ThemeModel
from slda_fast._tables.codebook import read_codebook
from slda_fast._tables.coded import Coded
from slda_fast._targets import NoLabel
from slda_fast._themes.arrivals import late_subjects
from slda_fast._themes.codebook import Codebook, is_complete
from slda_fast._themes.vocabulary import NoContentWordsError


def fit_and_keep_corpus(
    model: ThemeModel, texts: list[str], y: Any, coded: Coded | None = None
) -> tuple[ThemePredictor, PreparedCorpus]:
    """`fit`, for a caller that goes on to tune the same start on some of the rows."""
    book = Codebook.of(read_codebook(model.codebook, model.seed_words), coded, texts)
    parts = TextParts.in_memory(model._read(texts, y))
    corpus = model._prepare(parts, NoLabel() if y is None else model._new_target(parts), book)
    model._remember(parts, *model._train(corpus))
    return model._predictor, corpus


def arriving_subjects(
    model: ThemeModel, texts: list[str], moments: np.ndarray, cuts: list[int]
) -> list[list[str]]:
    """The words of each subject that arrives late, less any that the user has seeded.

    `moments` and `cuts` are as for `late_subjects`, with -1 for a text that has no time.
    """
    model._check_parameters()
    listed, n_themes = (
        read_codebook(model.codebook, model.seed_words),
        resolve(model.n_components, None),
    )
    if is_complete(listed, n_themes):
        return []
    rows = np.flatnonzero(moments >= 0)
    rows = rows[:: len(rows) // START_SAMPLE.n_documents + 1]
    part = model._read([texts[row] for row in rows], None)
    parts = TextParts.in_memory(part)
    vectorizer = model._new_vectorizer(parts.languages, len(part))
    try:
        vectorizer.learn_terms(part.tokens, part.texts)
    except NoContentWordsError:
        return []
    is_first = part.copies.groups == np.arange(len(part))
    counts = vectorizer.count_tokens(part.tokens)[is_first]
    found = late_subjects(counts, moments[rows][is_first], cuts)
    taken = {entry.text.casefold() for row in listed for entry in row.words}
    subjects = [list(vectorizer.shown(vectorizer.vocabulary[columns])) for columns in found]
    room = None if n_themes is None else max(n_themes - len(listed), 0) // 3
    return [words for words in subjects if taken.isdisjoint(words)][:room]


def predictor_of(model: ThemeModel) -> ThemePredictor:
    """The fitted object that reads texts, with the model's present `good`."""
    return model._current_predictor()
