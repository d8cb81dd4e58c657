"""What an analysis says of itself: its description, and remarks on its rows and direction."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from slda_fast._analysis.coding import CodedFrame
from slda_fast._analysis.giveaways import deciding_controls, deciding_words
from slda_fast._analysis.inputs import (
    Covariates,
    Question,
)
from slda_fast._models.predictor import ThemePredictor
from slda_fast._report.description import Description, Outcome
from slda_fast._statistics.differences import Study, are_two_classes, inseparable_topics
from slda_fast._statistics.outcomes import Responses
from slda_fast._tables.remarks import RowList, counted

# With fewer clusters than this, their own spread is too uncertain to find much.
FEW_CLUSTERS = 20


def row_remarks(
    study: Study, responses: Responses, question: Question, index: pd.Index
) -> list[str]:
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


def direction_remarks(model: ThemePredictor, about: Description) -> list[str]:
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
    if not model.has_learnt_stances:
        return [f"{lack}, since the model has no stances. Fit it again with labels."]
    if model.goodness is None:
        example = max(about.outcomes, key=lambda outcome: outcome.mean).label
        return [
            f"{lack}, since the better end of {about.label!r} is not known. If it has one, name "
            f"it, as in good={example!r} (--good)."
        ]
    return [f"{lack}, since the texts' wording does not predict {about.label!r} beyond chance."]


def describe(
    study: Study,
    drivers: pd.DataFrame,
    goodness: np.ndarray | None,
    question: Question,
    columns: Covariates,
    coding: CodedFrame,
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

    values, tokenizer = coding.outcomes.outcomes[columns.has_text], coding.model.vectorizer_.scanner
    by_theme = drivers.sort_values("topic")["difference"].to_numpy().reshape(-1, len(outcomes))
    return Description(
        label=label,
        outcomes=outcomes if label else [],
        two_classes=study.rates and are_two_classes(study.outcomes),
        n_texts=len(weights),
        share_with_theme=float(np.average(study.mentioned.getnnz(axis=1) > 0, weights=weights)),
        controls=list(map(str, columns.controls)),
        by=question.by,
        time=name_of(question.time),
        cluster=name_of(question.cluster),
        weights=name_of(question.weights),
        metric=question.metric,
        cross_fitted=not coding.was_fitted,
        inseparable=inseparable_topics(study, by_theme) if label else (),
        deciding_words=deciding_words(coding.held_texts, values[coding.held], tokenizer),
        deciding_controls=list(map(str, deciding_controls(columns.controls, values))),
    )
