"""The main findings, as a few plain sentences."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from slda_fast._report.description import Description
from slda_fast._report.formats import joined, percent
from slda_fast._statistics.tables import mention_gaps, rises
from slda_fast._tables.remarks import counted

N_NAMED = 3  # themes or outcomes in one sentence


def findings(
    about: Description,
    drivers: pd.DataFrame,
    groups: pd.DataFrame | None,
    trends: pd.DataFrame | None,
) -> list[str]:
    ranked = about.ranked(drivers)
    sentences = _of_drivers(about, ranked) + _of_inseparable(about, ranked)
    sentences += _explained_away(about, ranked)
    if groups is not None:
        sentences += _of_groups(about, groups)
    if trends is not None:
        sentences.append(_of_trends(about, trends))
    return sentences


def _themes(names: Iterable[str]) -> str:
    return joined(f"“{name}”" for name in names)


def _of_drivers(about: Description, ranked: pd.DataFrame) -> list[str]:
    found, n_themes = ranked[ranked["is_driver"]], ranked["topic"].nunique()
    if ranked["difference"].isna().all():
        too_few = "There are too few texts, or clusters of them, to measure any theme's effect."
        return [] if about.inseparable else [too_few]
    if found.empty:
        measured = " that can be measured" if about.inseparable else ""
        return [f"No theme{measured} shows an effect on “{about.label}” beyond chance."]
    n_found = found["topic"].nunique()
    verb = "shows" if n_found == 1 else "show"
    count = f"All {n_themes}" if 1 < n_found == n_themes else f"{n_found} of {n_themes}"
    sentences = [f"{count} themes {verb} an effect on “{about.label}”."]
    if len(about.reported) == 1:
        sides = [rows for _, rows in found.groupby(found["difference"] > 0)]
    else:
        sides = [rows for _, rows in found.groupby("label", sort=False)][:N_NAMED]
        if about.only_rises:
            sides.sort(key=lambda rows: -about.outcome(rows["label"].iloc[0]).mean)
    for rows in sides:
        first = next(rows.itertuples())
        outcome = about.outcome(first.label)
        sentence = (
            f"“{first.name}” does most to {'raise' if first.difference > 0 else 'lower'} "
            f"{outcome.measure}: {outcome.change(first.difference)}{outcome.unit} in the "
            f"{percent(first.mentions)} of texts that mention it."
        )
        others = rows["name"][rows["difference"] * first.difference > 0].iloc[1:N_NAMED]
        if len(others) and rows is sides[0] and len(about.reported) <= N_NAMED:
            sentence += f" Next {'is' if len(others) == 1 else 'are'} {_themes(others)}."
        sentences.append(sentence)
    return sentences


def _of_inseparable(about: Description, ranked: pd.DataFrame) -> list[str]:
    """Say why common themes have no adjusted difference, and give the largest raw one."""
    rows = ranked[ranked["topic"].isin(about.inseparable)].dropna(subset="raw_difference")
    if rows.empty:
        return []
    row = rows.iloc[np.argmax(rows["raw_difference"].abs() * rows["mentions"])]
    outcome, n_others = about.outcome(row["label"]), len(about.inseparable) - 1
    also = f" The same goes for {counted(n_others, 'other theme')}." if n_others else ""
    return [
        f"The effect of “{row['name']}” cannot be told apart from those of "
        f"{joined([*about.controls, 'the other themes'])}, which all but decide whether a text "
        f"mentions it.{also} Unadjusted, {outcome.measure} is {outcome.level(row['outcome_with'])} "
        f"with “{row['name']}” and {outcome.level(row['outcome_without'])} without."
    ]


def _explained_away(about: Description, ranked: pd.DataFrame) -> list[str]:
    """Name the theme with the largest raw difference that the adjustment plainly removes."""
    removed = (ranked["raw_difference"] - ranked["difference"]).abs()
    covers_zero = (ranked["low"] <= 0) & (ranked["high"] >= 0)
    rows = ranked[covers_zero & (removed > ranked["high"] - ranked["low"])]
    if about.only_rises:
        rows = rows[rows["raw_difference"] > 0]
    if rows.empty or not about.controls:
        return []
    row = rows.iloc[np.argmax(rows["raw_difference"].abs() * rows["mentions"])]
    outcome = about.outcome(row["label"])
    return [
        f"“{row['name']}” has a raw difference of {outcome.change(row['raw_difference'])}"
        f"{outcome.unit} in {outcome.measure}, but no clear effect of its own after allowing for "
        f"{joined([*about.controls, 'the other themes'])}."
    ]


def _of_groups(about: Description, groups: pd.DataFrame) -> list[str]:
    if not about.groups_tested:
        texts = "texts" if about.cross_fitted else "texts that the model has not seen"
        return [
            f"No two groups of {about.by} have enough {texts}, or clusters of them, to compare."
        ]
    if not groups["differs"].any():
        return [f"No theme differs by {about.by} beyond chance."]
    sentences, gaps = [], mention_gaps(groups)
    for row in gaps[gaps["mentions_differ"]].head(1).itertuples():
        sentences.append(
            f"By {about.by}, the clearest gap is “{row.name}”: {percent(row.mentions)} of texts "
            f"mention it where {about.by} is {row.group}, and {percent(row.mentions_elsewhere)} "
            "elsewhere."
        )
    for row in about.ranked(groups[groups["effect_differs"]]).head(1).itertuples():
        outcome = about.outcome(row.label)
        sentences.append(
            f"The effect of “{row.name}” on {outcome.measure} is "
            f"{outcome.change(row.difference)}{outcome.unit} where {about.by} is {row.group}, and "
            f"{outcome.change(row.difference_elsewhere)} elsewhere."
        )
    return sentences


def _of_trends(about: Description, trends: pd.DataFrame) -> str:
    if trends["period"].nunique() < 2:
        return f"All the dates fall in one {about.period}, so there is no trend to show."
    if not about.trends_tested:
        unseen = "" if about.cross_fitted else " that the model has not seen"
        return f"The late and the earlier periods have too few texts{unseen} to judge a trend."
    allowing = f" after allowing for {joined(about.trend_controls)}" if about.trend_controls else ""
    if not (found := rises(trends)):
        return f"No theme is rising beyond chance{allowing}."
    first, others = found[0], [rise["name"] for rise in found[1 : 1 + N_NAMED]]
    return (
        f"“{first['name']}” is rising{allowing}: {percent(first['since'])} of texts since "
        f"{about.period_name(first['start'])}, up from {percent(first['before'])}."
        + (f" So {'is' if len(others) == 1 else 'are'} {_themes(others)}." if others else "")
    )
