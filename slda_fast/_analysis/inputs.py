"""A frame's columns, checked and read before any slow work."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from slda_fast._execution.blockwise import computed
from slda_fast._limits import MAX_OTHER_LEVELS
from slda_fast._models.labels import refuse_label_in_texts
from slda_fast._models.theme_model import ThemeModel
from slda_fast._report.formats import joined
from slda_fast._statistics.rows import StudyRows, indicators
from slda_fast._tables.cells import likely_separator, split_labels
from slda_fast._tables.columns import (
    are_numbers,
    as_cells,
    as_indicator,
    class_names,
    infer_task,
    names_classes,
    read_categories,
    read_clusters,
    read_groups,
    read_numbers,
    read_quantity,
    read_weights,
)
from slda_fast._tables.label_columns import separator_advice
from slda_fast._tables.remarks import counted
from slda_fast._tables.scales import Scale
from slda_fast._tables.timeline import Timeline
from slda_fast._targets import text_labels
from slda_fast._targets.missing import check_answers, refuse_codes, without_missing
from slda_fast._themes.codes import STANCES

LANGUAGE = "the texts' language"  # the name of that control


def as_frame(frame: Any) -> pd.DataFrame:
    """Take a pandas DataFrame, a dict of columns, or a table of Dask, Polars or Arrow."""
    if isinstance(frame := computed(frame), pd.DataFrame | dict):
        return pd.DataFrame(frame)
    if hasattr(frame, "to_pandas"):
        return frame.to_pandas()
    raise ValueError(
        f"frame must be a DataFrame of pandas, Dask or Polars, not a {type(frame).__name__} of "
        f"{type(frame).__module__}. Collect a lazy table first. read_table reads a file."
    )


def as_names(names: Any) -> list[Hashable]:
    if names is None:
        return []
    return list(dict.fromkeys(names)) if pd.api.types.is_list_like(names) else [names]


@dataclass(frozen=True)
class Question:
    """What `analyze` is asked: the part that each column plays, and how to read it."""

    text: list[Any]
    label: list[Any]
    controls: list[Any]
    by: list[Any]
    time: Any
    cluster: Any
    weights: Any
    metric: str
    stance_of: Mapping[Any, str]
    change_at: Any
    period: str
    day_first: bool | None
    date_format: str | None
    unmasked: bool
    coded: Any = None

    def __post_init__(self) -> None:
        if not self.text:
            raise ValueError("text must name a column.")
        if self.metric not in ("mean", "nps"):
            raise ValueError(f"metric must be 'mean' or 'nps', not {self.metric!r}.")
        if self.metric == "nps" and len(self.label) != 1:
            raise ValueError("An NPS needs one label: the column of scores from 0 to 10.")
        if self.change_at is not None and self.time is None:
            raise ValueError("change_at needs time, the column of dates or versions.")
        if not isinstance(self.stance_of, Mapping):
            raise ValueError('stance_of must be a dict, such as {"cons": "complaint"}.')
        for name, stance in self.stance_of.items():
            if name not in self.text:
                raise ValueError(f"stance_of names {name!r}, and the texts are in {self.text}.")
            if stance not in STANCES:
                raise ValueError(f"A column's stance is 'praise' or 'complaint', not {stance!r}.")
        for role in "text", "controls":
            if both := set(getattr(self, role)) & set(self.label):
                raise ValueError(
                    f"The column {both.pop()!r} cannot be both the label and in {role}."
                )

    @property
    def label_name(self) -> str | None:
        return ", ".join(map(str, self.label)) if self.label else None


def check_columns(frame: pd.DataFrame, **roles: Any) -> None:
    """Each keyword is an argument of `analyze`, with the name or names that it gave."""
    for role, names in roles.items():
        if role in ("time", "cluster", "weights") and pd.api.types.is_list_like(names):
            raise ValueError(f"{role} must be the name of one column.")
        if isinstance(names, pd.Series) and names.name in frame.columns:
            raise ValueError(f"{role} takes a column's name, as in {role}={names.name!r}.")
        for name in as_names(names):
            if (n_found := list(frame.columns).count(name)) != 1:
                problem = "several columns" if n_found else "no column"
                raise ValueError(
                    f"The frame has {problem} called {name!r}, which was given as {role}. "
                    f"Its columns are {list(frame.columns)}."
                )


def read_outcome(y: Any, texts: pd.DataFrame | None, model: ThemeModel, remarks: list[str]) -> Any:
    """The column or columns of labels, less the model's `missing`, and checked as a file's are."""
    task = model.target_.task if hasattr(model, "estimator_") else model.task
    if y.ndim == 1 and task in ("auto", "label-sets") and infer_dtype(y) == "string":
        y = _choices(y, getattr(model, "label_separator_", None), remarks)
    if y.ndim == 2:
        y = pd.concat([_answers(y[name], model, "regress", remarks) for name in y], axis=1)
    elif task in ("classify", "label-sets") or text_labels(y).is_sets:
        y = without_missing(y, model.missing)
    else:
        y = _answers(y, model, task, remarks)
    labels = text_labels(y)
    check_answers(labels, model.missing, False, getattr(y, "name", None), y.index)
    refuse_label_in_texts(texts, labels)
    return y


def _choices(y: pd.Series, separator: str | None, remarks: list[str]) -> pd.Series:
    """Cells such as "Price;Speed;" as sets, with the separator in `attrs`. Others stay."""
    cells = as_cells(y)
    mark = separator or likely_separator(cells.unique())
    if mark is None or (mark != ";" and not separator):
        remarks += [separator_advice(str(y.name), mark)] if mark else []
        return y
    parts = {cell: split_labels(cell, mark) for cell in cells.unique() if cell}
    names = class_names(part for spelled in parts.values() for part in spelled)
    sets = {c: tuple(dict.fromkeys(filter(None, map(names.get, p)))) for c, p in parts.items()}
    y = pd.Series(list(map(sets.get, cells)), y.index, object, y.name)
    y.attrs["separator"] = mark
    return y


def _answers(given: pd.Series, model: ThemeModel, task: str, remarks: list[str]) -> pd.Series:
    """One column of labels that may be numbers, in which a word or a code is then refused.

    The answers of a scale in words are left in its `attrs`.
    """
    y, name = without_missing(given, model.missing), str(given.name)
    if y.dtype.kind not in "iufOU":
        return y
    is_text = y.dtype.kind in "OU"
    cells = as_cells(y)
    if y.dtype == "category" and task == "auto" and are_numbers(cells.unique()):
        return y
    if is_text and y.count() < given.count():
        y = y.convert_dtypes()  # only its words for no answer may have kept it from being numbers
    if task == "auto" and y.dtype.kind != "f" and infer_task(cells, name) != "regress":
        # Whole numbers may be a scale all the same.
        if names_classes(name) or not are_numbers(cells.unique()):
            return y
    elif is_text and None not in map(as_indicator, cells.unique()):
        return y
    elif is_text:
        scale = Scale(cells.unique(), getattr(model, "label_scale_", ()))
        y = pd.Series(read_numbers(scale.as_digits(cells)), y.index, name=y.name)
        y.attrs.update(answers=scale.answers, is_reversed=scale.is_reversed)
        remarks += scale.describe(name)
    values = (
        y.to_numpy(np.float64, na_value=np.nan) if y.dtype.kind in "iuf" else read_numbers(cells)
    )
    refuse_codes(*np.unique(values[~np.isnan(values)], return_counts=True), name, model.missing)
    return y


class Covariates:
    """The columns beside the text and the label.

    The rows that have a weight are `counted`, and those of them that have a text are `used`. The
    weights, clusters, groups and timeline are those of the first, and the controls of the second.
    """

    def __init__(
        self, frame: pd.DataFrame, question: Question, has_text: np.ndarray, remarks: list[str]
    ) -> None:
        self.counted, self.weights = np.arange(len(frame)), np.ones(len(frame))
        if question.weights is not None:
            weights = read_weights(frame[question.weights])
            self.counted = np.flatnonzero(weights)
            if n_left := len(frame) - len(self.counted):
                remarks.append(
                    f"Left out {counted(n_left, 'row')} whose {question.weights!r} is 0 or blank."
                )
            frame, self.weights = frame.iloc[self.counted], weights[self.counted]
        self.has_text = has_text[self.counted]
        self.used = self.counted[self.has_text]
        if not len(self.used):
            raise ValueError(f"No row has any text in {question.text}.")
        self.clusters = None if question.cluster is None else read_clusters(frame[question.cluster])
        self.groups = {name: read_groups(frame[name]) for name in question.by}
        self.timeline = self.sides = None
        self.is_in_one = np.zeros(1, bool)
        if question.time is not None:
            layout = question.period, question.day_first, question.date_format
            self.timeline = Timeline.read(frame[question.time], *layout)
            remarks += self.timeline.remarks
            if (self.timeline.periods.codes[self.has_text] < 0).all():
                raise ValueError(f"No row with text has a date in {question.time!r}.")
            if question.change_at is not None:
                self.sides = self.timeline.split(question.change_at)
        self.controls = frame[question.controls][self.has_text]
        *self._encoded, kinds = encode_controls(self._columns(), len(self.used))
        if kinds:
            remarks.append(f"Controls: {joined(kinds)}.")

    def add_languages(self, languages: np.ndarray, is_in_one: np.ndarray) -> None:
        """Control for the used rows' languages. `is_in_one` marks the themes that have only one."""
        self.controls, self.is_in_one = self.controls.assign(**{LANGUAGE: languages}), is_in_one
        *self._encoded, _ = encode_controls(self._columns(), len(self.used))

    def rows(self, clusters: np.ndarray, without: Sequence[Hashable] = ()) -> StudyRows:
        """Return the used rows. `without` are controls that would hide the pattern looked for."""
        levels, controls = self._encoded
        if self.controls.columns.isin(without).any():
            levels, controls, _ = encode_controls(self._columns(without), len(clusters))
        return StudyRows.of(len(clusters), levels, controls, self.weights[self.has_text], clusters)

    def counted_rows(self, units: np.ndarray | None = None) -> StudyRows:
        """Return the counted rows, in the user's clusters or else in the used rows' `units`."""
        n_rows = len(self.counted)
        clusters = np.arange(n_rows) if self.clusters is None else self.clusters
        if units is not None:
            unit_of_cluster = n_rows + np.arange(clusters.max() + 1)
            unit_of_cluster[clusters[self.has_text]] = units
            clusters = unit_of_cluster[clusters]
        return StudyRows.of(n_rows, weights=self.weights, clusters=clusters)

    def moments(self, among: Any) -> tuple[np.ndarray | None, list[int]]:
        """Return some used rows' places in time, and that of `change_at` if there is one."""
        if self.timeline is None:
            return None, []
        moments = self.timeline.moments.codes
        cuts = [] if self.sides is None else [int(moments[self.sides[0] == 1].min())]
        return moments[self.has_text][among], cuts

    def _columns(self, without: Sequence[Hashable] = ()) -> list[pd.Series]:
        return [column for name, column in self.controls.items() if name not in without]


def encode_controls(
    columns: Sequence[pd.Series], n_rows: int
) -> tuple[np.ndarray, sparse.csr_matrix, list[str]]:
    """Return the `levels` and `controls` of `StudyRows`, and how each column was read.

    A missing category is a level of its own. A missing number is the mean, with an indicator.
    """
    factors, blocks, described = [], [sparse.csr_matrix((n_rows, 0))], []
    for column in columns:
        values = read_quantity(column)
        if values is None:
            codes = pd.factorize(read_categories(column), use_na_sentinel=False)[0]
            n_levels = codes.max() + 1
            if n_levels > 0.9 * n_rows:
                raise ValueError(
                    f"The control {column.name!r} has {n_levels:,} different values in {n_rows:,} "
                    "rows, which leaves no rows to compare. Use a coarser column."
                )
            factors.append(codes)
            described.append(
                f"{column.name} ({n_levels:,} categor{'ies' if n_levels > 1 else 'y'})"
            )
            continue
        missing = np.isnan(values)
        values = values / (np.nanmax(np.abs(values)) or 1)  # so that no square overflows
        centred = np.where(missing, 0, values - np.nanmean(values))
        blocks.append(sparse.csr_matrix(np.c_[centred / (centred.std() or 1), missing]))
        gaps = f", with {missing.sum():,} blank or not a number" if missing.any() else ""
        described.append(f"{column.name} (a number{gaps})")

    factors.sort(key=np.max)
    levels = factors.pop() if factors else np.zeros(n_rows, dtype=np.intp)
    n_others = sum(codes.max() + 1 for codes in factors)
    if n_others > MAX_OTHER_LEVELS:
        raise ValueError(
            f"Besides the one with the most, the controls have {n_others:,} categories, and the "
            f"limit is {MAX_OTHER_LEVELS:,}. Leave one out, or make it coarser."
        )
    for codes in factors:
        # The commonest level is the reference.
        others = np.arange(codes.max() + 1) != np.bincount(codes).argmax()
        blocks.append(indicators(codes)[:, others])
    return levels, sparse.hstack(blocks, "csr"), described
