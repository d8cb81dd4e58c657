"""`analyze`: the steps from a frame to an `Analysis`."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from slda_fast._analysis import themes
from slda_fast._analysis.folds import independent_units
from slda_fast._analysis.inputs import Covariates, as_frame, as_names, check_columns, read_outcome
from slda_fast._analysis.result import Analysis
from slda_fast._analysis.stream import TextStream
from slda_fast._evaluation.seen_rows import describe_seen
from slda_fast._execution.threads import serial_blas
from slda_fast._interpret.passages import Quoter
from slda_fast._interpret.sample import topics_of
from slda_fast._models.theme_model import ThemeModel
from slda_fast._report.description import Description, Outcome
from slda_fast._report.formats import joined
from slda_fast._statistics.differences import Study, are_two_classes, inseparable_topics
from slda_fast._statistics.tables import (
    drivers_table,
    groups_table,
    trends_table,
)
from slda_fast._tables.columns import as_cells, infer_task
from slda_fast._tables.remarks import counted
from slda_fast._targets import text_labels
from slda_fast._text.inputs import as_strings
from slda_fast._themes.mentions import MENTION

# With fewer clusters than this, their own spread is too uncertain to find much.
FEW_CLUSTERS = 20

N_WORDS = 10
N_QUOTES = 3
# With more than a few labels, only the leading drivers get quotes other than their theme's.
FEW_LABELS = 8
LEADING_DRIVERS = 32


def analyze(
    frame: Any,
    text: Hashable | Sequence[Hashable],
    label: Hashable | Sequence[Hashable],
    *,
    missing: Any = None,
    controls: Hashable | Sequence[Hashable] | None = None,
    by: Hashable | None = None,
    time: Hashable | None = None,
    cluster: Hashable | None = None,
    weights: Hashable | None = None,
    model: ThemeModel | None = None,
    period: str = "auto",
    day_first: bool | None = None,
    date_format: str | None = None,
    random_state: int | np.random.RandomState | None = 0,
    unmasked: bool = False,
) -> Analysis:
    """Find the themes that drive a label, after controls, by group and over time.

    Every row counts: its mentions come from themes that were tuned without its label.

    Parameters
    ----------
    frame : DataFrame
        A row for each text.
    text : column or list of columns
        The text. Several columns are joined.
    label : column or list of columns
        The outcome: classes, numbers or lists of labels, or several columns of numbers. Rows
        with no label count toward mentions only.
    missing : number, str or list of them, optional
        Labels that mean no answer, such as 99 or "Don't know". By default a number that looks like
        such a code is an error; `[]` says that every value is real. It replaces the model's.
    controls : list of columns, optional
        Numbers or categories to hold fixed. They may have missing values.
    by : column, optional
        The groups to compare, such as regions or an experiment's arms.
    time : column, optional
        Dates, for trends.
    cluster : column, optional
        Rows that share a value, such as one customer's, are not taken to be independent.
    weights : column, optional
        Survey weights.
    model : ThemeModel, optional
        An unfitted one supplies the settings, and is not changed. A fitted one is used as it is,
        and the rows that it was trained on count toward mentions only.
    period : {"auto", "hour", "day", "week", "month", "quarter", "year"}, default="auto"
        The trends' period.
    day_first : bool, optional
        Whether 03/04/2024 is in April. By default the other dates must show it.
    date_format : str, optional
        The dates' layout in the codes of `strptime`, such as "%d.%m.%y", where they do not show it.
    random_state : int, RandomState or None, default=0
        Seeds the folds, and the model unless it has a seed of its own.
    unmasked : bool, default=False
        Whether quotes and the workbook show e-mail addresses and phone, card and account numbers.

    Returns
    -------
    Analysis

    Examples
    --------
    >>> from slda_fast import analyze
    >>> texts = ["the parcel came late", "friendly and helpful staff"] * 50
    >>> found = analyze({"text": texts, "stars": [1.5, 5, 2, 4.5] * 25}, "text", "stars")
    >>> sorted(found.drivers["raw_difference"].round(2).tolist())
    [-3.0, 3.0]
    """
    columns = text, label, controls, by, time, cluster, weights
    if missing is not None:
        model = copy.copy(_checked_model(model)).set_params(missing=missing)
    dates = period, day_first, date_format
    return analyze_rows(as_frame(frame), None, *columns, model, *dates, random_state, unmasked)


# The many small regressions are slower on threads, as NumPy's BLAS and SciPy's contend for cores.
@serial_blas()
def analyze_rows(
    frame: pd.DataFrame,
    stream: TextStream | None,
    text: Hashable | Sequence[Hashable],
    label: Hashable | Sequence[Hashable],
    controls: Hashable | Sequence[Hashable] | None,
    by: Hashable | None,
    time: Hashable | None,
    cluster: Hashable | None,
    weights: Hashable | None,
    model: ThemeModel | None,
    period: str,
    day_first: bool | None,
    date_format: str | None,
    random_state: int | np.random.RandomState | None,
    unmasked: bool,
) -> Analysis:
    """`analyze`, where the texts are in the frame or else in a stream of the same rows."""
    roles = {"controls": controls, "by": by, "time": time, "cluster": cluster, "weights": weights}
    check_columns(frame, text=None if stream else text, label=label, **roles)
    model, rng = _checked_model(model), check_random_state(random_state)
    all_texts: Any = stream.texts if stream else as_strings(_selected(frame, text))
    kept = np.arange(len(frame)) if stream else np.flatnonzero([bool(t.strip()) for t in all_texts])
    if not len(kept):
        raise ValueError(f"No row has any text in {as_names(text)}.")
    remarks = []
    if n_blank := len(frame) - len(kept):
        remarks.append(f"Left out {counted(n_blank, 'row')} with no text.")
    named = as_names(controls), by, time, cluster, weights
    columns = Covariates(frame.iloc[kept], *named, period, day_first, date_format, remarks)
    used = kept[columns.counted]
    held: Any = np.isin(used, list(all_texts)) if stream else slice(None)  # the texts in memory
    texts = [all_texts[row] for row in used[held]]
    text_cells = None if stream else frame[as_names(text)].iloc[used]
    y = read_outcome(_selected(frame, label).iloc[used], text_cells, model, remarks)
    labels = text_labels(y)
    if not labels.labelled.any():
        raise ValueError(f"No row with text has a label in {label!r}.")
    if len(y[labels.labelled].astype(str).drop_duplicates()) == 1:
        raise ValueError(f"Every label in {label!r} is the same: there is nothing to explain.")

    if is_fitted := hasattr(model, "vectorizer_"):
        found = themes.as_fitted(model, texts, labels[held])
    else:
        # The model takes an integer as it is, so that it finds the themes that `--seed` finds.
        seed = random_state if isinstance(random_state, Integral) else rng.randint(2**31 - 1)
        model = _settings(model, y, seed)
        given = None if columns.clusters is None else columns.clusters[held]
        found = themes.cross_fitted(model, texts, labels[held], given, rng)
        _remember_columns(model, as_names(text), y)

    copies, is_seen = found.copies, found.is_seen
    if stream:
        mentions, _, copies, is_known, _ = stream.scan(model)
        copies, is_seen = copies[used], copies.with_copies(is_known & is_fitted)[used]
        if len(texts) < len(used):
            remarks.append(f"The model and the quotes come from a sample of {len(texts):,} rows.")
    else:
        mentions = np.zeros((len(frame), found.mentions.shape[1]), found.mentions.dtype)
        if len(unweighted := np.setdiff1d(kept, used)):
            mentions[unweighted] = model.mentions([all_texts[row] for row in unweighted])
    mentions[used[held]] = found.mentions
    of_used = mentions if len(used) == len(frame) else mentions[used]

    target = model.target_
    outcomes = target.outcomes(labels)
    names = [None] if target.names is None else target.names.tolist()
    if remark := describe_seen(is_seen, labels.labelled):
        remarks.append(remark)
    repeats = copies.clusters(outcomes)
    if stream and not is_fitted:  # the themes of the sample read its rows' copies elsewhere
        is_seen = ~held & np.isin(repeats, repeats[held])
    clusters = independent_units(repeats, copies.is_long, columns.clusters)
    study = Study.of(
        of_used >= MENTION, outcomes, names, target.is_rate, columns.rows(clusters), is_seen
    )
    if columns.controls:
        remarks.append(f"Controls: {joined(columns.control_kinds)}.")
    remarks += _remarks(study, labels.labelled, cluster)

    drivers = drivers_table(study)
    drivers = _with_words(drivers, model, texts, found.mentions, study, held, unmasked)
    about = _describe(study, drivers, ", ".join(map(str, as_names(label))), columns, is_fitted)
    groups = trends = None
    if columns.groups is not None:
        groups = _with_drivers_words(groups_table(study, columns.groups), drivers)
        about = replace(about, groups_tested=groups.attrs.pop("is_tested"))
    if columns.periods is not None:
        timed = replace(study, rows=columns.rows(clusters, without=time))
        trends = _with_drivers_words(trends_table(timed, columns.periods), drivers)
        about = replace(about, trends_tested=trends.attrs.pop("is_tested"))

    return Analysis(
        drivers,
        groups,
        trends,
        pd.DataFrame(mentions, frame.index, model.topic_names()),
        model,
        remarks,
        about,
        found.quality,
        None if stream else all_texts,
        unmasked,
    )


def _selected(frame: pd.DataFrame, columns: Any) -> pd.DataFrame | pd.Series:
    names = as_names(columns)
    return frame[names[0] if len(names) == 1 else names]


def _checked_model(model: object) -> ThemeModel:
    if model is not None and not isinstance(model, ThemeModel):
        raise ValueError(
            f"The model must be a ThemeModel, not a {type(model).__name__}. `load` opens one that "
            "`slda-fast fit` or `analyze --save-model` saved."
        )
    return ThemeModel() if model is None else model


def _settings(model: ThemeModel, y: Any, seed: int) -> ThemeModel:
    model = clone(model)
    if not isinstance(model.random_state, Integral):
        own = model.random_state
        model.set_params(random_state=seed if own is None else own.randint(2**31 - 1))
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
    if answers := y.attrs.get("answers"):
        model.label_scale_ = answers


def _remarks(study: Study, is_labelled: np.ndarray, cluster: Hashable | None) -> list[str]:
    remarks, n_clusters = [], study.rows.n_clusters
    if n_unlabelled := int(np.sum(~is_labelled)):
        remarks.append(f"The effects leave out {counted(n_unlabelled, 'row')} with no label.")
    if cluster is None and (n_repeats := len(study.rows) - n_clusters):
        remarks.append(
            f"The intervals allow for {counted(n_repeats, 'row')} with a copy or near copy of an "
            "earlier text."
        )
    if cluster is not None and n_clusters < FEW_CLUSTERS:
        remarks.append(
            f"{cluster!r} makes only {counted(n_clusters, 'cluster')}, so the intervals are wide. "
            "A column of few values serves better as a control."
        )
    return remarks


def _describe(
    study: Study, drivers: pd.DataFrame, label: str, columns: Covariates, was_fitted: bool
) -> Description:
    weights, outcomes, scale = study.rows.weights, [], 100 if study.rates else 1
    for name, values in zip(study.labels, study.outcomes.T, strict=True):
        known = ~np.isnan(values)
        mean = np.average(values[known], weights=weights[known]) if known.any() else np.nan
        deviation = values[known].std() if known.any() else 0.0
        outcomes.append(Outcome(study.rates, float(deviation), scale, name, label, float(mean)))

    def name_of(column: Hashable | None) -> str | None:
        return None if column is None else str(column)

    by_theme = drivers.sort_values("topic")["difference"].to_numpy().reshape(-1, len(outcomes))
    return Description(
        label=label,
        outcomes=outcomes,
        two_classes=study.rates and are_two_classes(study.outcomes),
        n_texts=len(weights),
        share_with_theme=float(np.average(study.mentioned.getnnz(axis=1) > 0, weights=weights)),
        controls=list(map(str, columns.controls)),
        by=name_of(columns.by),
        time=name_of(columns.time),
        period=columns.period,
        cluster=name_of(columns.cluster),
        weights=name_of(columns.weight),
        cross_fitted=not was_fitted,
        inseparable=inseparable_topics(study, by_theme),
    )


def _with_words(
    drivers: pd.DataFrame,
    model: ThemeModel,
    texts: list[str],
    mentions: np.ndarray,
    study: Study,
    rows: np.ndarray | slice,
    unmasked: bool,
) -> pd.DataFrame:
    """Add `name`, `words` and `quotes`. `texts` and `mentions` are those of the study's `rows`."""
    topics, strengths = topics_of(model), np.where(mentions >= MENTION, mentions, 0)
    quoter = Quoter.of_mentions(topics, texts, strengths, model.vectorizer_.spans, unmasked)
    signs = np.where(drivers["shows_effect"], drivers["difference"], 0)
    if len(study.labels) > FEW_LABELS:
        signs[np.flatnonzero(signs)[LEADING_DRIVERS:]] = 0
    outcomes, words = study.outcomes[rows], topics.top_words(N_WORDS)
    drivers = drivers.assign(
        words=[words[topic] for topic in drivers["topic"]],
        quotes=quoter.for_drivers(drivers, signs, outcomes, study.labels, study.rates, N_QUOTES),
    )
    drivers.insert(1, "name", [topics.names[topic] for topic in drivers["topic"]])
    return drivers


def _with_drivers_words(table: pd.DataFrame, drivers: pd.DataFrame) -> pd.DataFrame:
    """Give each row the `name`, `words` and `quotes` that its theme and label have in `drivers`."""
    key = ["topic", "label"]
    merged = table.merge(drivers[[*key, "name", "words", "quotes"]], how="left", on=key)
    merged.insert(merged.columns.get_loc("topic") + 1, "name", merged.pop("name"))
    merged.attrs = table.attrs
    return merged
