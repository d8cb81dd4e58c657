"""`analyze`: the steps from a frame to an `Analysis`."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from slda_fast._analysis import themes
from slda_fast._analysis.accuracy import accuracy_table
from slda_fast._analysis.changes import what_changed, with_the_rest
from slda_fast._analysis.checking import describe_words, read_coded
from slda_fast._analysis.comparisons import Comparisons
from slda_fast._analysis.folds import independent_units
from slda_fast._analysis.giveaways import deciding_controls, deciding_words
from slda_fast._analysis.inputs import (
    Covariates,
    Question,
    as_frame,
    as_names,
    check_columns,
    read_outcome,
)
from slda_fast._analysis.languages import allow_for_languages
from slda_fast._analysis.outputs import AnalysedRows
from slda_fast._analysis.places import codes_table
from slda_fast._analysis.result import Analysis
from slda_fast._analysis.texts import RowTexts
from slda_fast._evaluation.seen_rows import describe_seen
from slda_fast._execution.threads import serial_blas
from slda_fast._interpret.sample import topics_of
from slda_fast._models import theme_tables as tables
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.quotes import Held, Quotes
from slda_fast._models.theme_model import ThemeModel, predictor_of
from slda_fast._models.theme_tables import Terms
from slda_fast._report.description import Description, Outcome
from slda_fast._statistics.differences import Study, are_two_classes, inseparable_topics
from slda_fast._statistics.outcomes import Responses, net_promoter_points
from slda_fast._statistics.tables import (
    drivers_table,
)
from slda_fast._tables.columns import as_cells, infer_task, read_numbers
from slda_fast._tables.remarks import RowList, counted
from slda_fast._tables.where import RowFilter
from slda_fast._targets import text_labels
from slda_fast._themes.codes import STANCES

# With fewer clusters than this, their own spread is too uncertain to find much.
FEW_CLUSTERS = 20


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
    single = {"time": time, "cluster": cluster, "weights": weights}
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
        model = copy.copy(_checked_model(model)).set_params(codebook=codebook)
    if missing is not None:
        model = copy.copy(_checked_model(model)).set_params(missing=missing)
    if good != "auto":
        model = copy.copy(_checked_model(model)).set_params(good=good)
    if row_filter.wanted:
        frame = frame[row_filter(frame)]
        row_filter.check()
    texts = RowTexts.of_frame(frame, question.text)
    return analyze_rows(frame, texts, question, row_filter, model, random_state)


# The many small regressions are slower on threads, as NumPy's BLAS and SciPy's contend for cores.
@serial_blas()
def analyze_rows(
    frame: pd.DataFrame,
    texts: RowTexts,
    question: Question,
    where: RowFilter,
    model: ThemeModel | None,
    random_state: int | np.random.RandomState | None,
) -> Analysis:
    """`analyze`, for the rows that `where` has kept."""
    # Read the columns.
    model, rng = _checked_model(model), check_random_state(random_state)
    is_fitted = hasattr(model, "vectorizer_")
    if question.metric == "nps" and not is_fitted:
        model = copy.copy(model).set_params(task="regress")
    remarks = [f"Kept the {counted(len(frame), 'row')} where {where}."] if where.wanted else []
    remarks += texts.answers.remarks
    columns = Covariates(frame, question, texts.has_text, remarks)
    used, has_text = columns.used, columns.has_text
    # The texts in memory, among the used rows.
    held: Any = np.isin(used, list(texts.held)) if texts.is_streamed else slice(None)
    held_texts = [texts.held[row] for row in used[held]]
    y = _read_label(frame, question, columns, model, not texts.is_streamed, remarks)
    labels = None if y is None else text_labels(y)
    points = _points(y) if question.metric == "nps" else None
    held_labels = None if labels is None else labels[has_text][held]
    coded = read_coded(frame, question.coded, model, used[held], held_texts)

    # Code the texts.
    if is_fitted:
        found = themes.as_fitted(model, held_texts, held_labels, coded)
    else:
        # The model takes an integer as it is, so that it finds the themes that `--seed` finds.
        seed = random_state if isinstance(random_state, Integral) else rng.randint(2**31 - 1)
        model = _settings(model, y, seed)
        given = None if columns.clusters is None else columns.clusters[has_text][held]
        with themes.seeded_with_arrivals(model, held_texts, *columns.moments(held)):
            found = themes.cross_fitted(model, held_texts, held_labels, given, rng, coded)
        _remember_columns(model, question.text, y)
        remarks += describe_words(model)
    predictor, is_held = predictor_of(model), np.isin(np.arange(len(frame)), used[held])
    found, places = themes.of_every_row(model, texts, found, is_held)
    remarks += allow_for_languages(model, found, columns, is_fitted)
    known = np.array(
        [STANCES.get(question.stance_of.get(n, ""), 0) for n in question.text], np.int8
    )
    known = known[places.column[found.codes.clauses]]
    codes = replace(found.codes, stances=np.where(known, known, found.codes.stances))

    # Decide which rows are independent, and which can be tested.
    if labels is None:
        outcomes, names, rates = np.full((len(has_text), 1), np.nan), [None], False
    elif points is not None:
        outcomes, names, rates = points, [None], False
    else:
        target = model.target_
        outcomes, rates = target.outcomes(labels), target.is_rate
        names = [None] if target.names is None else target.names.tolist()
    copies, is_seen = found.copies, found.is_seen & (labels is not None)
    if texts.is_streamed:
        copies, is_seen = copies[used], copies.with_copies(is_seen & is_fitted)[used]
        if len(held_texts) < len(used):
            remarks.append(
                f"The model and the quotes come from a sample of {len(held_texts):,} rows."
            )
    repeats = copies.clusters(outcomes[has_text] if labels is not None else np.zeros((0, 0)))
    if labels is not None:
        remarks += filter(None, [describe_seen(is_seen, labels.labelled[has_text])])
        if texts.is_streamed and not is_fitted:  # the sample's wording has seen its rows' copies
            is_seen = ~held & np.isin(repeats, repeats[held])
    given = None if columns.clusters is None else columns.clusters[has_text]
    units = independent_units(repeats, copies.is_long, given)

    # Measure.
    catalogue, of_used = tables.catalogue(topics_of(model), predictor), codes[used]
    plain, sided = Terms(catalogue, by_stance=False), Terms(catalogue, by_stance=True)
    rows = columns.rows(units)
    study = Study.of(plain.coding(of_used), outcomes[has_text], names, rates, rows, is_seen)
    stances = replace(study, coding=sided.coding(of_used)) if codes.stances.any() else None
    responses = Responses(outcomes, names, rates, has_text, columns.counted_rows())
    drivers = drivers_table(study)
    goodness = None if stances is None or labels is None else predictor.goodness
    about = _describe(study, drivers, goodness, question, is_fitted)
    remarks += _remarks(study, responses, question, frame.index[columns.counted])
    about = replace(about, controls=[*map(str, columns.controls)])
    if labels is not None:
        remarks += _direction_remarks(predictor, about) * (stances is None or bool(about.headline))
        about = replace(
            about,
            deciding_words=deciding_words(
                held_texts, outcomes[has_text][held], model.vectorizer_.scanner
            ),
            deciding_controls=[*map(str, deciding_controls(columns.controls, outcomes[has_text]))],
        )
    results: dict[str, Any] = {}
    if coded is not None:
        of_held = held_texts, columns.weights[has_text][held], outcomes[has_text][held]
        results["accuracy"] = accuracy_table(
            predictor, model.topic_names(), found.taught, *of_held, coded, remarks
        )
    compared = Comparisons(columns, units, question.time)
    if timeline := columns.timeline:
        studies = (s and replace(s, rows=compared.timed_rows) for s in (study, stances))
        repeated = replace(responses, rows=columns.counted_rows(units))
        if changed := what_changed(about, repeated, timeline, columns.sides, *studies):
            table = (plain if stances is None else sided).named(changed.table)
            results["changes"] = with_the_rest(table, changed.change)
            about, timeline = replace(about, change=changed.change), changed.timeline
        about = replace(about, period=timeline.period)

    spans = places.spans[np.repeat(is_held, codes.n_clauses)]
    in_memory = Held(held_texts, codes[is_held], spans, predictor, question.unmasked)

    def measured(terms: Terms, study: Study, effects: pd.DataFrame, quotes: Quotes) -> list[Any]:
        """The table of these terms' effects, and those of their groups and trends or None."""
        effects = terms.quoted(effects, quotes, study.outcomes[held], about)
        groups, trends = compared.groups(study), timeline and compared.trends(study, timeline)
        parts = effects.drop(columns="quotes"), groups, trends
        return [None if table is None else terms.named(table, effects) for table in parts]

    quotes = plain.quotes(in_memory)
    drivers, groups, trends = measured(plain, study, drivers, quotes)
    if stances is not None:
        by_stance = measured(sided, stances, drivers_table(stances), sided.quotes(in_memory))
        results |= zip(("stances", "stance_groups", "stance_trends"), by_stance, strict=True)
    about = replace(
        about,
        groups_tested=() if groups is None else groups.attrs.pop("tested"),
        groups_by_language=compared.groups_by_language,
        trends_tested=trends is not None and trends.attrs.pop("is_tested"),
    )
    return Analysis(
        tables.themes_table(catalogue, study, stances, quotes),
        drivers[:0] if labels is None else drivers,
        compared.outcomes(responses, timeline),
        codes_table(codes, places, model.topic_names(), frame.index, question.text),
        pd.DataFrame(found.mentions, frame.index, model.topic_names()),
        model,
        remarks,
        about,
        found.quality,
        AnalysedRows(
            frame,
            question.text,
            codes,
            places,
            used,
            held,
            held_texts,
            outcomes[has_text],
            {by: groups[has_text] for by, groups in columns.groups.items()},
            timeline.periods[has_text] if timeline else None,
            question.unmasked,
            np.zeros(0, np.intp) if coded is None or coded.are_verdicts else coded.rows,
        ),
        groups=groups,
        trends=trends,
        **results,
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


def _remarks(study: Study, responses: Responses, question: Question, index: pd.Index) -> list[str]:
    remarks, n_clusters, cluster = [], study.rows.n_clusters, question.cluster
    is_labelled, has_text = ~np.isnan(responses.outcomes).all(axis=1), responses.has_text
    if not has_text.all():
        but = ", but for the outcome and the volume" * bool(is_labelled[~has_text].any())
        remarks.append(f"Left out {RowList().plus(index[~has_text])} with no text{but}.")
    if question.label and (n_unlabelled := int(np.sum(~is_labelled & has_text))):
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
        if (
            model.good != "auto"
            or about.metric == "nps"
            or (about.headline.is_rate and not about.headline.needs_column)
        ):
            return []
        return [
            f'A higher {about.label!r} is taken to be better. If it is worse, pass good="low" '
            "(--good low), or if it is neither, good=None (--good none)."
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
    goodness: np.ndarray | None,
    question: Question,
    was_fitted: bool,
) -> Description:
    label, is_nps = question.label_name, question.metric == "nps"
    weights, outcomes, scale = study.rows.weights, [], 100 if study.rates else 1
    sides = [0] * len(study.labels) if goodness is None else np.sign(goodness).astype(int).tolist()
    for name, values, good in zip(study.labels, study.outcomes.T, sides, strict=True):
        known = ~np.isnan(values)
        mean = np.average(values[known], weights=weights[known]) if known.any() else np.nan
        deviation = values[known].std() if known.any() else 0.0
        units = study.rates, float(deviation), scale
        outcomes.append(Outcome(*units, name, label or "", float(mean), good, is_nps))

    def name_of(column: Hashable | None) -> str | None:
        return None if column is None else str(column)

    by_theme = drivers.sort_values("topic")["difference"].to_numpy().reshape(-1, len(outcomes))
    return Description(
        label=label,
        outcomes=outcomes if label else [],
        two_classes=study.rates and are_two_classes(study.outcomes),
        n_texts=len(weights),
        share_with_theme=float(np.average(study.mentioned.getnnz(axis=1) > 0, weights=weights)),
        controls=list(map(str, question.controls)),
        by=question.by,
        time=name_of(question.time),
        cluster=name_of(question.cluster),
        weights=name_of(question.weights),
        metric=question.metric,
        cross_fitted=not was_fitted,
        inseparable=inseparable_topics(study, by_theme) if label else (),
    )
