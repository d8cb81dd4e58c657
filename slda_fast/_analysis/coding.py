"""From a frame's texts and labels to a model, its codes, and the rows that can be tested."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from slda_fast._analysis import themes
from slda_fast._analysis.checking import describe_words, read_coded
from slda_fast._analysis.folds import independent_units
from slda_fast._analysis.inputs import (
    Covariates,
    Question,
    read_outcome,
)
from slda_fast._analysis.languages import allow_for_languages
from slda_fast._analysis.places import Places
from slda_fast._analysis.texts import RowTexts
from slda_fast._analysis.themes import Mentioned
from slda_fast._evaluation.seen_rows import describe_seen
from slda_fast._models.theme_model import ThemeModel
from slda_fast._statistics.outcomes import Responses, net_promoter_points
from slda_fast._tables.coded import Coded
from slda_fast._tables.columns import as_cells, infer_task, read_numbers
from slda_fast._targets import NoLabel, fit_target, text_labels
from slda_fast._targets.goodness import goodness
from slda_fast._themes.codes import STANCES


@dataclass(frozen=True)
class CodedFrame:
    """`found` and `places` are of all the frame's rows, and `outcomes` of the counted ones.

    The rest are of the used rows, of which those whose texts are in memory are `held`.
    """

    model: ThemeModel
    was_fitted: bool
    found: Mentioned
    places: Places
    held: Any
    held_texts: list[str]
    coded: Coded | None
    outcomes: Responses
    goodness: np.ndarray | None  # of each outcome
    units: np.ndarray  # the clusters of rows that are not independent
    is_seen: np.ndarray  # the rows that count in no test


def code_frame(
    frame: pd.DataFrame,
    texts: RowTexts,
    question: Question,
    columns: Covariates,
    model: ThemeModel,
    random_state: int | np.random.RandomState | None,
    remarks: list[str],
) -> CodedFrame:
    """Fit the model, unless it is fitted, and code every row."""
    rng, is_fitted = check_random_state(random_state), hasattr(model, "vectorizer_")
    # A model that was fitted with no label leaves the reading of one to its settings.
    knows_label = is_fitted and not isinstance(model.target_, NoLabel)
    settings = model if knows_label else clone(model)
    if question.metric == "nps" and not knows_label:
        settings.set_params(task="regress")
    used, has_text = columns.used, columns.has_text
    clusters = None if columns.clusters is None else columns.clusters[has_text]
    held: Any = np.isin(used, list(texts.held)) if texts.is_streamed else slice(None)
    held_texts = [texts.held[row] for row in used[held]]
    y = _read_label(frame, question, columns, settings, not texts.is_streamed, remarks)
    labels = None if y is None else text_labels(y)
    points = _points(y) if question.metric == "nps" else None
    held_labels = None if labels is None else labels[has_text][held]
    coded = read_coded(frame, question.coded, model, used[held], held_texts)

    if is_fitted:
        found = themes.as_fitted(model, held_texts, held_labels if knows_label else None, coded)
    else:
        # The model takes an integer as it is, so that it finds the themes that `--seed` finds.
        seed = random_state if isinstance(random_state, Integral) else rng.randint(2**31 - 1)
        model, given = _settings(settings, y, seed), None if clusters is None else clusters[held]
        with themes.seeded_with_arrivals(model, held_texts, *columns.moments(held)):
            found = themes.cross_fitted(model, held_texts, held_labels, given, rng, coded)
        _remember_columns(model, question.text, y)
        remarks += describe_words(model)
    is_held = np.isin(np.arange(len(frame)), used[held])
    found, places = themes.of_every_row(model, texts, found, is_held)
    remarks += allow_for_languages(model, found, columns, is_fitted)
    stances = np.array([STANCES.get(question.stance_of.get(name, ""), 0) for name in question.text])
    known = stances.astype(np.int8)[places.column[found.codes.clauses]]
    codes = replace(found.codes, stances=np.where(known, known, found.codes.stances))

    target = model.target_
    if labels is not None and isinstance(target, NoLabel):
        target = fit_target(labels, np.ones(len(labels)), _settings(settings, y, 0).task)
    if labels is None or points is not None:
        values = np.full((len(has_text), 1), np.nan) if points is None else points
        outcomes = Responses(values, [None], False, has_text, columns.counted_rows())
    else:
        names = [None] if target.names is None else target.names.tolist()
        values = target.outcomes(labels)
        outcomes = Responses(values, names, target.is_rate, has_text, columns.counted_rows())

    copies, is_seen = found.copies, found.is_seen & (labels is not None and knows_label)
    if texts.is_streamed:
        copies, is_seen = copies[used], copies.with_copies(is_seen & is_fitted)[used]
        if (n_held := len(held_texts)) < len(used):
            remarks.append(f"The model and the quotes come from a sample of {n_held:,} rows.")
    repeats = copies.clusters(values[has_text, : 0 if labels is None else None])
    if labels is not None:
        remarks += filter(None, [describe_seen(is_seen, labels.labelled[has_text])])
        if texts.is_streamed and not is_fitted:  # the sample's wording has seen its rows' copies
            is_seen = ~held & np.isin(repeats, repeats[held])
    units = independent_units(repeats, copies.is_long, clusters)
    found = found._replace(codes=codes)
    sides = None if labels is None else goodness(target, model.good)
    if sides is not None and points is not None:  # a fitted model may have a class for each score
        sides = np.sign(sides[-1:] - sides[0] * target.is_rate)
    return CodedFrame(
        model, is_fitted, found, places, held, held_texts, coded, outcomes, sides, units, is_seen
    )


def _read_label(
    frame: pd.DataFrame,
    question: Question,
    columns: Covariates,
    model: ThemeModel,
    has_cells: bool,
    remarks: list[str],
) -> Any:
    """Return the counted rows' column or columns of labels, or None."""
    if not question.label:
        return None
    label = question.label if question.label[1:] else question.label[0]
    cells = frame[question.text].iloc[columns.counted] if has_cells else None
    y = read_outcome(frame[label].iloc[columns.counted], cells, model, remarks)
    if not (is_used := text_labels(y).labelled & columns.has_text).any():
        raise ValueError(f"No row with text has a label in {label!r}.")
    if len(y[is_used].astype(str).drop_duplicates()) == 1:
        raise ValueError(f"Every label in {label!r} is the same: there is nothing to explain.")
    return y


def _points(y: pd.Series) -> np.ndarray:
    return net_promoter_points(read_numbers(as_cells(y)), str(y.name))[:, None]


def _settings(model: ThemeModel, y: Any, seed: int) -> ThemeModel:
    model = clone(model)
    if not isinstance(model.random_state, Integral):
        own = model.random_state
        model.set_params(random_state=seed if own is None else own.randint(2**31 - 1))
    if y is None:
        return model
    if model.good == "auto" and y.attrs.get("is_reversed"):
        model.set_params(good="low")
    # Whole numbers are a quantity where the command line would take them for one: 1 to 5 "stars".
    if model.task == "auto" and y.ndim == 1 and y.dtype.kind in "iu":
        model.set_params(task=infer_task(as_cells(y), str(y.name)))
    return model


def _remember_columns(model: ThemeModel, text: list[Any], y: Any) -> None:
    """With these, the other commands need no --text or --label."""
    if all(isinstance(name, str) for name in text):
        model.text_columns_ = text
    if isinstance(getattr(y, "name", None), str):
        model.label_column_ = y.name
    if answers := y is not None and y.attrs.get("answers"):
        model.label_scale_ = answers
    if separator := y is not None and y.attrs.get("separator"):
        model.label_separator_ = separator
