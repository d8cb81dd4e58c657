"""The main findings, as a few plain sentences."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._report.description import Description, Outcome
from slda_fast._report.formats import joined, percent
from slda_fast._statistics.tables import mention_gaps, rises
from slda_fast._tables.remarks import counted

N_NAMED = 3  # themes or outcomes in one sentence


def findings(about: Description, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Lead with the complaints that cost most, and then the praise that earns most."""
    ranked = about.ranked(tables["drivers"])
    sentences = _of_stances(about, tables["stances"], ranked) if "stances" in tables else []
    sentences = (sentences or _of_drivers(about, ranked)) + _of_tone(ranked)
    sentences += _of_inseparable(about, ranked) + _explained_away(about, ranked)
    if "groups" in tables:
        sentences += _of_groups(about, tables["groups"], tables.get("stance_groups"))
    if "trends" in tables:
        sentences.append(_of_trends(about, tables["trends"], tables.get("stance_trends")))
    return sentences


def _themes(names: Iterable[str]) -> str:
    return joined(f"“{name}”" for name in names)


def _term(name: str, stance: str | None) -> str:
    """A theme, or its praise or its complaints."""
    lead = {"praise": "praise of ", "complaint": "complaints about ", None: ""}[stance]
    return f"{lead}“{name}”"


def _capitalized(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def _of_stances(about: Description, stances: pd.DataFrame, ranked: pd.DataFrame) -> list[str]:
    outcome, sentences = about.headline, []
    assert outcome is not None
    complaints, praise = (about.leading(stances, side) for side in ("complaint", "praise"))
    complaints, praise = complaints[complaints["is_driver"]], praise[praise["is_driver"]]
    for rows, verb in (complaints, "cost"), (praise, "earns"):
        if rows.empty:
            continue
        first, *others = rows[~rows["is_nested"]][: 1 + N_NAMED].itertuples()
        each, overall = (outcome.change(x).lstrip("+−") for x in (first.difference, first.impact))
        sentence = (
            f"{_capitalized(_term(first.name, first.stance))} {verb} most. "
            f"{percent(first.mentions)} of texts have {'one' if verb == 'cost' else 'it'}, which "
            f"{'raises' if first.difference > 0 else 'lowers'} {outcome.measure} by {each}"
            f"{outcome.unit} in those texts and by {overall} overall."
        )
        if len(within := rows[rows["parent"].isin([first.topic])]):
            sentence += f" That includes {_with_impacts(within[:N_NAMED].itertuples(), outcome)}."
        if others:
            sentence += f" Next {'is' if len(others) == 1 else 'are'} "
            sentence += f"{_with_impacts(others, outcome)}."
        sentences.append(sentence)

    # A theme whose sides cancel looks unimportant among the drivers.
    both = complaints.merge(praise[["topic", "difference"]], on="topic", suffixes=("", "_praise"))
    overall = outcome.rows(ranked)
    hidden = both[both["topic"].isin(overall["topic"][~overall["shows_effect"]])]
    for row in hidden.nlargest(1, "size").itertuples():
        sentences.append(
            f"“{row.name}” cuts both ways: {outcome.change(row.difference)}{outcome.unit} as a "
            f"complaint and {outcome.change(row.difference_praise)} as praise, which cancel out."
        )
    return sentences


def _with_impacts(rows: Iterable[Any], outcome: Outcome) -> str:
    return joined(f"“{row.name}” ({outcome.change(row.impact)})" for row in rows)


def _of_tone(ranked: pd.DataFrame) -> list[str]:
    names = ranked["name"][ranked["is_driver"] & (ranked["kind"] == "tone")].unique()
    if not len(names):
        return []
    examples = _themes(names[: N_NAMED - 1])
    return [f"General praise and complaints, such as {examples}, name no subject and stand apart."]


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
    found = found[found["kind"] == "subject"]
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


def _of_groups(about: Description, groups: pd.DataFrame, stances: pd.DataFrame | None) -> list[str]:
    if not about.groups_tested:
        texts = "texts" if about.cross_fitted else "texts that the model has not seen"
        return [
            f"No two groups of {about.by} have enough {texts}, or clusters of them, to compare."
        ]
    sentences, gaps = [], _most_telling(groups, stances, "mentions_differ")
    for row in mention_gaps(gaps[gaps["mentions_differ"]]).head(1).itertuples():
        sentences.append(
            f"By {about.by}, the clearest gap is in {_term(row.name, row.stance)}: "
            f"{percent(row.mentions)} of texts where {about.by} is {row.group}, and "
            f"{percent(row.mentions_elsewhere)} elsewhere."
        )
    effects = _most_telling(groups, stances, "effect_differs")
    for row in about.ranked(effects[effects["effect_differs"]]).head(1).itertuples():
        outcome = about.outcome(row.label)
        sentences.append(
            f"The effect of {_term(row.name, row.stance)} on {outcome.measure} is "
            f"{outcome.change(row.difference)}{outcome.unit} where {about.by} is {row.group}, and "
            f"{outcome.change(row.difference_elsewhere)} elsewhere."
        )
    return sentences or [f"No theme differs by {about.by} beyond chance and the texts' length."]


def _most_telling(themes: pd.DataFrame, stances: pd.DataFrame | None, flag: str) -> pd.DataFrame:
    """Return the first of these that has a flagged row: complaints, subjects, praise, tone."""
    tables = [themes.assign(stance=None)]
    if stances is not None:
        tables = [stances[stances["stance"] == "complaint"], *tables, stances]
    subjects = [table[table["kind"] == "subject"] for table in tables]
    return next((table for table in subjects + tables if table[flag].any()), tables[0])


def _of_trends(about: Description, trends: pd.DataFrame, stances: pd.DataFrame | None) -> str:
    if trends["period"].nunique() < 2:
        return f"All the dates fall in one {about.period}, so there is no trend to show."
    if not about.trends_tested:
        unseen = "" if about.cross_fitted else " that the model has not seen"
        return f"The late and the earlier periods have too few texts{unseen} to judge a trend."
    allowing = f" after allowing for {joined(about.trend_controls)}" if about.trend_controls else ""
    if not (found := rises(_most_telling(trends, stances, "rising"))):
        return f"No theme is rising beyond chance{allowing}."
    first, others = found[0], [rise["name"] for rise in found[1 : 1 + N_NAMED]]
    verb = "are" if first["stance"] == "complaint" else "is"
    return (
        f"{_capitalized(_term(first['name'], first['stance']))} {verb} rising{allowing}: "
        f"{percent(first['since'])} of texts since {about.period_name(first['start'])}, up from "
        f"{percent(first['before'])}."
        + (f" The same goes for {_themes(others)}." if others else "")
    )
