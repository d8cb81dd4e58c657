"""`analyze`: the steps from a frame to an `Analysis`."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._analysis.accuracy import accuracy_table
from slda_fast._analysis.changes import what_changed, with_the_rest
from slda_fast._analysis.coding import code_frame
from slda_fast._analysis.comparisons import Comparisons
from slda_fast._analysis.describing import describe, direction_remarks, row_remarks
from slda_fast._analysis.inputs import Covariates, Question, as_frame, as_names, check_columns
from slda_fast._analysis.outputs import AnalysedRows
from slda_fast._analysis.places import codes_table
from slda_fast._analysis.result import Analysis
from slda_fast._analysis.texts import RowTexts
from slda_fast._execution.threads import serial_blas
from slda_fast._interpret.sample import topics_of
from slda_fast._models import theme_tables as tables
from slda_fast._models.analysis_steps import predictor_of
from slda_fast._models.quotes import Held, Quotes
from slda_fast._models.theme_model import ThemeModel
from slda_fast._models.theme_tables import Terms
from slda_fast._statistics.differences import Study
from slda_fast._statistics.tables import drivers_table
from slda_fast._tables.remarks import counted
from slda_fast._tables.where import RowFilter


def analyze(
    frame: Any,
    text: Hashable | Sequence[Hashable],
    label: Hashable | Sequence[Hashable] | None = None,
    *,
    good: Any = "auto",
    metric: str = "mean",
    missing: Any = None,
    where: Mapping[Any, Any] | None = None,
    stance_of: Mapping[Any, str] | None = None,
    codebook: Any = None,
    coded: Any = None,
    controls: Hashable | Sequence[Hashable] | None = None,
    by: Hashable | Sequence[Hashable] | None = None,
    time: Hashable | None = None,
    change_at: Any = None,
    cluster: Hashable | None = None,
    weights: Hashable | None = None,
    model: ThemeModel | None = None,
    period: str = "auto",
    day_first: bool | None = None,
    date_format: str | None = None,
    random_state: int | np.random.RandomState | None = 0,
    unmasked: bool = False,
) -> Analysis:
    """Find what people write about and what drives a label, by group and over time.

    Each clause is coded by theme and as praise or a complaint. Every row counts: the themes use no
    label, and a row's stances come from a wording that was fitted without its own.

    Parameters
    ----------
    frame : DataFrame
        A row for each text.
    text : column or list of columns
        The text. Several columns share their themes, and each mention knows its column.
    label : column or list of columns, optional
        The outcome: classes, numbers or lists of labels, or several columns of numbers. Rows
        with no label count toward mentions only, and rows with no text toward `outcomes` only.
    good : "auto", "high", "low", class or None, default="auto"
        The better end of the label, which tells praise from complaints. "auto" leaves it to the
        model, which by default takes a higher number as better and knows plain names such as
        "positive". With no direction there are no stances.
    metric : {"mean", "nps"}, default="mean"
        With "nps" the label is a score from 0 to 10, and the outcome is the share of promoters
        less that of detractors, in points.
    missing : number, str or list of them, optional
        Labels that mean no answer, such as 99 or "Don't know". By default a number that looks like
        such a code is an error; `[]` says that every value is real. It replaces the model's.
    where : dict, optional
        Columns, each with the value or the list of values of the rows to keep.
    stance_of : dict, optional
        Text columns whose stance is known, as in `{"pros": "praise", "cons": "complaint"}`.
    codebook : DataFrame or path, optional
        Your own themes, as for `ThemeModel`, such as an edited `found.model.to_codebook()`.
    coded : column, DataFrame or path, optional
        People's codes for some rows: a column of lists of themes' names, with None for a row that
        nobody coded, or a table such as `Analysis.sample` draws. They stand for their rows, teach
        an unfitted model, and give `accuracy`.
    controls : list of columns, optional
        Numbers or categories to hold fixed. They may have missing values.
    by : column or list of columns, optional
        The groups to compare, such as regions or an experiment's arms.
    time : column, optional
        Dates or versions, for trends and for what changed.
    change_at : date or version, optional
        The moment from which rows count as after. By default it is the clearest shift, if any.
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
    frame, row_filter = as_frame(frame), RowFilter(where)
    roles = {"text": text, "label": label, "controls": controls, "by": by}
    single: dict[str, Any] = {"time": time, "cluster": cluster, "weights": weights}
    check_columns(frame, **roles, **single, where=list(row_filter.wanted))
    question = Question(
        **{role: as_names(names) for role, names in roles.items()},
        **single,
        metric=metric,
        stance_of=stance_of or {},
        change_at=change_at,
        period=period,
        day_first=day_first,
        date_format=date_format,
        unmasked=unmasked,
        coded=coded,
    )
    if codebook is not None:
        if hasattr(model, "vectorizer_"):
            raise ValueError("A fitted model is used as it is, so it cannot take a codebook.")
        model = copy.copy(checked_model(model)).set_params(codebook=codebook)
    if missing is not None:
        model = copy.copy(checked_model(model)).set_params(missing=missing)
    if good != "auto":
        model = copy.copy(checked_model(model)).set_params(good=good)
    if row_filter.wanted:
        frame = frame[row_filter(frame)]
        row_filter.check()
    texts = RowTexts.of_frame(frame, question.text)
    return analyze_rows(frame, texts, question, row_filter, checked_model(model), random_state)


# The many small regressions are slower on threads, as NumPy's BLAS and SciPy's contend for cores.
@serial_blas()
def analyze_rows(
    frame: pd.DataFrame,
    texts: RowTexts,
    question: Question,
    where: RowFilter,
    model: ThemeModel,
    random_state: int | np.random.RandomState | None,
) -> Analysis:
    """`analyze`, for the rows that `where` has kept."""
    remarks = [f"Kept the {counted(len(frame), 'row')} where {where}."] if where.wanted else []
    remarks += texts.answers.remarks
    columns = Covariates(frame, question, texts.has_text, remarks)
    coding = code_frame(frame, texts, question, columns, model, random_state, remarks)
    model, codes, responses, held = coding.model, coding.found.codes, coding.outcomes, coding.held
    predictor, used, has_text = predictor_of(model), columns.used, columns.has_text

    # A study of the themes, and one of their praise and complaints.
    catalogue, of_used = tables.catalogue(topics_of(model), predictor), codes[used]
    plain, sided = Terms(catalogue, by_stance=False), Terms(catalogue, by_stance=True)
    outcomes = responses.outcomes[has_text]
    measures = outcomes, responses.labels, responses.rates
    study = Study.of(plain.coding(of_used), *measures, columns.rows(coding.units), coding.is_seen)
    stances = replace(study, coding=sided.coding(of_used)) if codes.stances.any() else None
    drivers = drivers_table(study)
    goodness = coding.goodness if stances else None
    about = describe(study, drivers, goodness, question, columns, coding)
    remarks += row_remarks(study, responses, question, frame.index[columns.counted])
    if question.label and (about.headline or not stances):
        remarks += direction_remarks(predictor, about)

    results: dict[str, Any] = {}
    if (coded := coding.coded) is not None:
        of_held = coding.held_texts, columns.weights[has_text][held], outcomes[held]
        results["accuracy"] = accuracy_table(
            predictor, model.topic_names(), coding.found.taught, *of_held, coded, remarks
        )
    compared = Comparisons(columns, coding.units, question.time)
    if timeline := columns.timeline:
        timed = replace(study, rows=compared.timed_rows)
        by_stance = stances and replace(stances, rows=timed.rows)
        repeated = replace(responses, rows=columns.counted_rows(coding.units))
        if changed := what_changed(about, repeated, timeline, columns.sides, timed, by_stance):
            table = (sided if stances else plain).named(changed.table)
            results["changes"] = with_the_rest(table, changed.change)
            about, timeline = replace(about, change=changed.change), changed.timeline
        about = replace(about, period=timeline.period)

    is_held = np.isin(np.arange(len(frame)), used[held])
    spans = coding.places.spans[np.repeat(is_held, codes.n_clauses)]
    in_memory = Held(coding.held_texts, codes[is_held], spans, predictor, question.unmasked)

    def measured(terms: Terms, study: Study, effects: pd.DataFrame, quotes: Quotes) -> list[Any]:
        """The table of these terms' effects, and those of their groups and trends or None."""
        effects = terms.quoted(effects, quotes, study.outcomes[held], about)
        groups, trends = compared.groups(study), timeline and compared.trends(study, timeline)
        parts = effects.drop(columns="quotes"), groups, trends
        return [None if table is None else terms.named(table, effects) for table in parts]

    quotes = plain.quotes(in_memory)
    drivers, groups, trends = measured(plain, study, drivers, quotes)
    if stances is not None:
        parts = measured(sided, stances, drivers_table(stances, 2), sided.quotes(in_memory))
        results |= zip(("stances", "stance_groups", "stance_trends"), parts, strict=True)
    about = replace(
        about,
        groups_tested=() if groups is None else groups.attrs.pop("tested"),
        groups_by_language=compared.groups_by_language,
        trends_tested=trends is not None and trends.attrs.pop("is_tested"),
    )
    return Analysis(
        tables.themes_table(catalogue, study, stances, quotes),
        drivers if question.label else drivers[:0],
        compared.outcomes(responses, timeline),
        codes_table(codes, coding.places, model.topic_names(), frame.index, question.text),
        pd.DataFrame(coding.found.mentions, frame.index, model.topic_names()),
        model,
        remarks,
        about,
        coding.found.quality,
        AnalysedRows(
            frame,
            question.text,
            codes,
            coding.places,
            used,
            held,
            coding.held_texts,
            outcomes,
            {by: groups[has_text] for by, groups in columns.groups.items()},
            timeline.periods[has_text] if timeline else None,
            question.unmasked,
            np.zeros(0, np.intp) if coded is None or coded.are_verdicts else coded.rows,
        ),
        groups=groups,
        trends=trends,
        **results,
    )


def checked_model(model: object) -> ThemeModel:
    if model is not None and not isinstance(model, ThemeModel):
        raise ValueError(
            f"The model must be a ThemeModel, not a {type(model).__name__}. `load` opens one that "
            "`slda-fast fit` or `analyze --save-model` saved."
        )
    return ThemeModel() if model is None else model
