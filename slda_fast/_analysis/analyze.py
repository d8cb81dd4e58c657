"""`analyze`: the steps from a frame to an `Analysis`."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from slda_fast._analysis import tables, themes
from slda_fast._analysis.folds import independent_units
from slda_fast._analysis.inputs import Covariates, as_frame, as_names, check_columns, read_outcome
from slda_fast._analysis.places import Places
from slda_fast._analysis.quotes import Held, Quotes
from slda_fast._analysis.result import Analysis
from slda_fast._analysis.stream import TextStream
from slda_fast._analysis.tables import Terms
from slda_fast._evaluation.seen_rows import describe_seen
from slda_fast._execution.threads import serial_blas
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.theme_model import ThemeModel, predictor_of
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
from slda_fast._themes.codes import Codes

# With fewer clusters than this, their own spread is too uncertain to find much.
FEW_CLUSTERS = 20


def analyze(
    frame: Any,
    text: Hashable | Sequence[Hashable],
    label: Hashable | Sequence[Hashable],
    *,
    good: Any = "auto",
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

    Each clause is coded by theme and as praise or a complaint. Every row counts: the themes use no
    label, and a row's stances come from a wording that was fitted without its own.

    Parameters
    ----------
    frame : DataFrame
        A row for each text.
    text : column or list of columns
        The text. Several columns are joined.
    label : column or list of columns
        The outcome: classes, numbers or lists of labels, or several columns of numbers. Rows
        with no label count toward mentions only.
    good : "auto", "high", "low", class or None, default="auto"
        The better end of the label, which tells praise from complaints. "auto" leaves it to the
        model, which by default takes a higher number as better and knows plain names such as
        "positive". With no direction there are no stances.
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
    if good != "auto":
        model = copy.copy(_checked_model(model)).set_params(good=good)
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

    predictor, copies, is_seen = predictor_of(model), found.copies, found.is_seen
    is_held = np.isin(np.arange(len(frame)), used[held])
    if stream:
        others, places = stream.scan(model)
        copies = others.copies[used]
        is_seen = others.copies.with_copies(others.is_seen & is_fitted)[used]
        if len(texts) < len(used):
            remarks.append(f"The model and the quotes come from a sample of {len(texts):,} rows.")
        mentions, codes = others.mentions, _merged(found.codes, others.codes[~is_held], is_held)
    else:
        mentions, codes = np.zeros((len(frame), model.n_components_), np.float32), found.codes
        if not is_held.all():
            others = themes.as_fitted(model, list(compress(all_texts, ~is_held)))
            mentions[~is_held], codes = others.mentions, _merged(codes, others.codes, is_held)
        cells = [as_strings(frame[name]) for name in as_names(text)]
        places = Places.of(predictor.clause_spans(all_texts), codes.n_clauses, all_texts, cells)
    mentions[is_held] = found.mentions

    target = model.target_
    outcomes = target.outcomes(labels)
    names = [None] if target.names is None else target.names.tolist()
    if remark := describe_seen(is_seen, labels.labelled):
        remarks.append(remark)
    repeats = copies.clusters(outcomes)
    if stream and not is_fitted:  # the themes of the sample read its rows' copies elsewhere
        is_seen = ~held & np.isin(repeats, repeats[held])
    clusters = independent_units(repeats, copies.is_long, columns.clusters)
    catalogue, of_used = tables.catalogue(model), codes[used]
    plain, sided = Terms(catalogue, by_stance=False), Terms(catalogue, by_stance=True)
    rows = columns.rows(clusters)
    study = Study.of(plain.coding(of_used), outcomes, names, target.is_rate, rows, is_seen)
    stances = replace(study, coding=sided.coding(of_used)) if codes.stances.any() else None
    if columns.controls:
        remarks.append(f"Controls: {joined(columns.control_kinds)}.")
    remarks += _remarks(study, labels.labelled, cluster)

    drivers, label_name = drivers_table(study), ", ".join(map(str, as_names(label)))
    goodness = None if stances is None else predictor.goodness
    about = _describe(study, drivers, label_name, goodness, columns, is_fitted)
    remarks += _direction_remarks(predictor, about)
    spans = places.spans[np.repeat(is_held, codes.n_clauses)]
    in_memory = Held(texts, found.codes, spans, predictor, unmasked)
    timed = None if columns.periods is None else columns.rows(clusters, without=time)

    def measured(terms: Terms, study: Study, effects: pd.DataFrame, quotes: Quotes) -> list[Any]:
        """The table of these terms' effects, and those of their groups and trends or None."""
        effects = terms.quoted(effects, quotes, study.outcomes[held], about)
        groups = None if columns.groups is None else groups_table(study, columns.groups)
        trends = (
            None if timed is None else trends_table(replace(study, rows=timed), columns.periods)
        )
        parts = effects.drop(columns="quotes"), groups, trends
        return [None if table is None else terms.named(table, effects) for table in parts]

    quotes, by_stance = plain.quotes(in_memory), [None] * 3
    drivers, groups, trends = measured(plain, study, drivers, quotes)
    if stances is not None:
        by_stance = measured(sided, stances, drivers_table(stances), sided.quotes(in_memory))
    about = replace(
        about,
        groups_tested=groups is not None and groups.attrs.pop("is_tested"),
        trends_tested=trends is not None and trends.attrs.pop("is_tested"),
    )
    return Analysis(
        tables.themes_table(catalogue, study, stances, quotes),
        drivers,
        tables.codes_table(codes, places, model.topic_names(), frame.index, as_names(text)),
        pd.DataFrame(mentions, frame.index, model.topic_names()),
        model,
        remarks,
        about,
        found.quality,
        None if stream else all_texts,
        unmasked,
        stances=by_stance[0],
        groups=groups,
        stance_groups=by_stance[1],
        trends=trends,
        stance_trends=by_stance[2],
    )


def _merged(held: Codes, others: Codes, is_held: np.ndarray) -> Codes:
    """Return every row's codes in order. If the held rows got no stances, neither do the others."""
    others = replace(others, stances=others.stances * held.stances.any())
    return Codes.joined([held, others])[np.argsort(np.argsort(~is_held, kind="stable"))]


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


def _direction_remarks(model: ThemePredictor, about: Description) -> list[str]:
    """Say why there are no stances, or which direction was guessed for a number."""
    lack = "Praise is not told from complaints"
    if about.headline is not None:
        if model.good != "auto" or (about.headline.is_rate and not about.headline.needs_column):
            return []
        return [
            f"A higher {about.label!r} is "
            'taken to be better. If it is worse, pass good="low" (--good low).'
        ]
    if model.good is None:
        return []
    if model.goodness is None:
        example = max(about.outcomes, key=lambda outcome: outcome.mean).label
        return [
            f"{lack}, since the better end of {about.label!r} is not known. If it has one, name "
            f"it, as in good={example!r} (--good)."
        ]
    if model.stance_scale is None:
        return [f"{lack}, since the model has no stances. Fit it again with labels."]
    return [f"{lack}, since the texts' wording does not predict {about.label!r} beyond chance."]


def _describe(
    study: Study,
    drivers: pd.DataFrame,
    label: str,
    goodness: np.ndarray | None,
    columns: Covariates,
    was_fitted: bool,
) -> Description:
    weights, outcomes, scale = study.rows.weights, [], 100 if study.rates else 1
    sides = [0] * len(study.labels) if goodness is None else np.sign(goodness).astype(int).tolist()
    for name, values, good in zip(study.labels, study.outcomes.T, sides, strict=True):
        known = ~np.isnan(values)
        mean = np.average(values[known], weights=weights[known]) if known.any() else np.nan
        deviation = values[known].std() if known.any() else 0.0
        units = study.rates, float(deviation), scale
        outcomes.append(Outcome(*units, name, label, float(mean), good))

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
