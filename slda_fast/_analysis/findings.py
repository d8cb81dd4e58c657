"""The main findings, as a few plain sentences."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from slda_fast._analysis.inputs import LANGUAGE
from slda_fast._analysis.sentences import (
    N_NAMED,
    capitalized,
    in_quotes,
    most_telling,
    next_are,
    term,
)
from slda_fast._analysis.time_findings import of_change, of_trends, of_volume
from slda_fast._report.description import Description, Outcome
from slda_fast._report.formats import joined, percent
from slda_fast._statistics.intervals import LEVEL
from slda_fast._statistics.tables import mention_gaps
from slda_fast._tables.remarks import counted

LEAST_ROWS_OF_A_GROUP = 20  # whose outcome is named
MOST_WITH_TEXT = 0.95  # of the rows; with fewer, the writers' outcome is told apart


def findings(about: Description, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Lead with the complaints that cost most, and then the praise that earns most."""
    sentences, caveats = _of_giveaways(about), []
    if about.outcomes:
        ranked = about.ranked(tables["drivers"])
        has_stances = "stances" in tables and about.headline
        of_stances = _of_stances(about, tables["stances"], ranked) if has_stances else []
        sentences += of_stances or _of_drivers(about, ranked)
        sentences += _of_overall(about, tables["outcomes"])
        caveats = _of_tone(ranked) + _of_inseparable(about, ranked)
        # A theme whose praise or complaints have an effect is not without one.
        sides = tables.get("stances", ranked[:0])
        is_sided = ranked["topic"].isin(sides["topic"][sides["shows_effect"]])
        caveats += _explained_away(about, ranked[~is_sided])
    if not about.outcomes or ("stances" in tables and not about.headline):
        sentences += _of_subjects(tables["themes"])
    sentences += of_change(about, tables) + caveats
    for by in about.by:
        sentences += _of_outcomes_by(about, by, tables["outcomes"]) if about.outcomes else []
        themes, stances = (
            None if table is None else table[table["by"].isin([by])]
            for table in (tables["groups"], tables.get("stance_groups"))
        )
        sentences += _of_groups(about, by, themes, stances)
    if "trends" in tables:
        sentences += of_volume(about, tables["outcomes"])
        sentences += of_trends(about, tables["trends"], tables.get("stance_trends"))
    return sentences


def _of_giveaways(about: Description) -> list[str]:
    sentences = []
    if words := about.deciding_words[: N_NAMED + 2]:
        subject = (
            "The word {} all but decides" if len(words) == 1 else "The words {} all but decide"
        )
        sentences.append(
            f"{subject.format(in_quotes(words))} “{about.label}”. If the label is written into the "
            "texts, take it out and run this again: the effects and the score mean little with it."
        )
    for name in about.deciding_controls:
        sentences.append(
            f"The control {name} all but decides “{about.label}”, which leaves the themes little "
            "to explain. If it is another form of the label, leave it out."
        )
    return sentences


def _of_subjects(themes: pd.DataFrame) -> list[str]:
    """With no effects to rank them by, the commonest subjects lead."""
    subjects, sentences = themes[themes["kind"] == "subject"], []
    broad = subjects[~subjects["parent"].isin(subjects["topic"])]
    for column, verb in ("mentions", "write"), ("complaints", "complain"), ("praise", None):
        rows = broad[broad[column] > 0].nlargest(1 + N_NAMED, column)
        if rows.empty:
            continue
        first, *others = (f"“{row['name']}” ({percent(row[column])})" for _, row in rows.iterrows())
        lead = f"People {verb} most about" if verb else "People most often praise"
        sentence = f"{lead} {first.removesuffix(')')} of texts)."
        within = subjects[subjects["parent"].isin(rows["topic"][:1]) & (subjects[column] > 0)]
        if len(within):
            sentence += f" That includes {in_quotes(within.nlargest(N_NAMED, column)['name'])}."
        sentences.append(sentence + next_are(others))
    return sentences or ["The texts share no subject."]


def _of_overall(about: Description, outcomes: pd.DataFrame) -> list[str]:
    """Give an NPS, and any outcome of which many rows have no text."""
    outcome = about.headline or about.reported[0]
    row = next(outcome.rows(outcomes).itertuples())
    everyone, writers = outcome.level(row.outcome), outcome.level(row.outcome_of_texts)
    differs = everyone != writers
    if not (outcome.is_nps or (differs and row.n_texts < MOST_WITH_TEXT * row.n_rows)):
        return []
    ends = " to ".join(map(outcome.level, (row.outcome_low, row.outcome_high)))
    return [
        f"{capitalized(outcome.measure)} is {everyone} over all {counted(row.n_outcomes, 'answer')}"
        f" (95% interval {ends})"
        + f", and {writers} among those with a text, on which the themes rest" * differs
        + "."
    ]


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
            f"{capitalized(term(first.name, first.stance))} {verb} most. "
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
    examples = in_quotes(names[: N_NAMED - 1])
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
            sentence += f" Next {'is' if len(others) == 1 else 'are'} {in_quotes(others)}."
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
    if rows.empty or not set(about.controls) - {LANGUAGE}:
        return []
    row = rows.iloc[np.argmax(rows["raw_difference"].abs() * rows["mentions"])]
    outcome = about.outcome(row["label"])
    return [
        f"“{row['name']}” has a raw difference of {outcome.change(row['raw_difference'])}"
        f"{outcome.unit} in {outcome.measure}, but no clear effect of its own after allowing for "
        f"{joined([*about.controls, 'the other themes'])}."
    ]


def _of_groups(
    about: Description, by: Any, groups: pd.DataFrame, stances: pd.DataFrame | None
) -> list[str]:
    if by in about.groups_by_language and by not in about.groups_tested:
        return [
            f"The groups of {by} go by language, and so do the themes. To compare them, give a "
            "theme words of each language in a codebook."
        ]
    if by not in about.groups_tested:
        texts = "texts" if about.cross_fitted else "texts that the model has not seen"
        return [f"No two groups of {by} have enough {texts}, or clusters of them, to compare."]
    sentences, gaps = [], most_telling(groups, stances, "mentions_differ")
    for row in mention_gaps(gaps[gaps["mentions_differ"]]).head(1).itertuples():
        sentences.append(
            f"By {by}, the clearest gap is in {term(row.name, row.stance)}: "
            f"{percent(row.mentions)} of texts where {by} is {row.group}, and "
            f"{percent(row.mentions_elsewhere)} elsewhere."
        )
    effects = most_telling(groups, stances, "effect_differs")
    for row in about.ranked(effects[effects["effect_differs"]]).head(1).itertuples():
        outcome = about.outcome(row.label)
        sentences.append(
            f"The effect of {term(row.name, row.stance)} on {outcome.measure} is "
            f"{outcome.change(row.difference)}{outcome.unit} where {by} is {row.group}, and "
            f"{outcome.change(row.difference_elsewhere)} elsewhere."
        )
    return sentences or [f"No theme differs by {by} beyond chance and the texts' length."]


def _of_outcomes_by(about: Description, by: Any, outcomes: pd.DataFrame) -> list[str]:
    """Name the groups with the highest and the lowest outcome, if they plainly differ."""
    outcome = about.headline or about.reported[0]
    rows = outcome.rows(outcomes[outcomes["by"].isin([by])]).dropna(subset="outcome_low")
    if len(rows := rows[rows["n_outcomes"] >= LEAST_ROWS_OF_A_GROUP]) < 2:
        return []
    # The extremes of many groups differ by chance, so the intervals are widened to hold together.
    widening = special.ndtri(LEVEL / 2 / len(rows)) / special.ndtri(LEVEL / 2)
    ends = (
        rows["outcome"] + widening * (rows[f"outcome_{end}"] - rows["outcome"])
        for end in ("low", "high")
    )
    lows, highs = (end.to_numpy() for end in ends)
    if lows.max() <= highs.min():
        return []
    best, worst = (
        f"{outcome.level(rows['outcome'].iloc[place])} where {by} is {rows['group'].iloc[place]}"
        for place in (lows.argmax(), highs.argmin())
    )
    return [f"{capitalized(outcome.measure)} is {best}, and {worst}."]
