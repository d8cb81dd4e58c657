"""The findings about time: what changed and why, what is new, and what is rising or falling."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._analysis.sentences import (
    N_NAMED,
    capitalized,
    in_quotes,
    most_telling,
    next_are,
    term,
)
from slda_fast._report.description import Change, Description
from slda_fast._report.formats import joined, percent
from slda_fast._statistics.changes import is_arrival
from slda_fast._statistics.tables import rises

# A period is busy if it has this many times the rows of the median one, and of those two away.
BUSY, LEAST_BUSY_ROWS = 3, 50
LEAST_SHARE_OF_A_CAUSE = 0.1  # of the change


def of_change(about: Description, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    if (change := about.change) is None:
        return []
    rows = tables["changes"][tables["changes"]["shows_change"]]
    when = f"{'on' if about.has_dates else 'at'} {change.name}"
    if np.isnan(change.after - change.before):
        sentences = [_of_shares(change, rows, when)]
    else:
        sentences = [_of_outcome(about, change, tables["outcomes"], when)]
        sentences.append(
            _of_causes(about, change, rows, tables["changes"]["contribution"].iloc[-1])
        )
    names = tables["themes"].set_index("topic")["name"]
    for topic, before, after in change.new[:N_NAMED]:
        sentences.append(
            f"“{names[topic]}” is new: {percent(after)} of texts mention it from {change.name} on, "
            f"against {percent(before)} before."
        )
    return sentences


def _of_outcome(about: Description, change: Change, outcomes: pd.DataFrame, when: str) -> str:
    outcome, size = about.outcome(change.label), change.after - change.before
    measure, levels = (
        capitalized(outcome.measure),
        map(outcome.level, (change.before, change.after)),
    )
    if change.is_clear:
        sentence = "{} {} {}, from {} to {}".format(measure, _moved(size), when, *levels)
    else:
        sentence = "{} shows no clear change {}: {} before and {} after".format(
            measure, when, *levels
        )
    if not np.isnan(change.low):
        ends = outcome.interval(change.low, change.high)
        sentence += f" ({outcome.change(size)}{outcome.unit}; 95% interval {ends})"
    sentence += "."
    if change.since:
        sentence += f" The earlier figure is that since {change.since}."
    if not np.isnan(change.then):
        way = _moved(change.then - change.after)
        sentence += f" From {change.until} it {way} to {outcome.level(change.then)}."
    if change.is_given:
        # Long spans on each side can hide a sharp move at the moment itself.
        periods = outcome.rows(outcomes).dropna(subset=["period", "outcome_low"])
        place = np.flatnonzero(periods["period"] == change.period)
        if len(place) and place[0] and len(periods) > 2:
            old, new = periods.iloc[place[0] - 1 : place[0] + 1].itertuples()
            differs = old.outcome_low > new.outcome_high or old.outcome_high < new.outcome_low
            if differs and abs(new.outcome - old.outcome - size) > abs(size) / 2:
                sentence += (
                    f" Close up, it {_moved(new.outcome - old.outcome)} from "
                    f"{outcome.level(old.outcome)} in {about.period_name(old.period)} to "
                    f"{outcome.level(new.outcome)} in {about.period_name(new.period)}."
                )
    return sentence


def _moved(size: float) -> str:
    return "rose" if size > 0 else "fell"


def _of_causes(about: Description, change: Change, rows: pd.DataFrame, rest: float) -> str:
    outcome, size = about.outcome(change.label), change.after - change.before
    if change.is_clear:
        rows = rows[rows["contribution"] * size > 0]
    if rows.empty:
        return "No theme accounts for a change there beyond chance."
    subjects = rows[rows["kind"] == "subject"]
    first, *others = (rows if subjects.empty else subjects)[:N_NAMED].itertuples()
    is_cause = change.is_clear and first.contribution / size >= LEAST_SHARE_OF_A_CAUSE
    lead = "The leading cause is" if is_cause else "The largest contribution is from"
    return (
        f"{lead} {_move(first)}, which accounts for {outcome.change(first.contribution)}"
        f"{outcome.unit}."
        + next_are([f"{_more(row)} ({outcome.change(row.contribution)})" for row in others])
        + f" All the themes account for {outcome.change(size - rest)} of the "
        f"{outcome.change(size)}."
    )


def _more(row: Any) -> str:
    is_up = row.after > row.before
    if row.stance == "praise":
        return f"{'more' if is_up else 'less'} {term(row.name, row.stance)}"
    mentions = "" if row.stance == "complaint" else "mentions of "
    return f"{'more' if is_up else 'fewer'} {mentions}{term(row.name, row.stance)}"


def _move(row: Any) -> str:
    return f"{_more(row)}, from {percent(row.before)} to {percent(row.after)} of texts"


def _of_shares(change: Change, rows: pd.DataFrame, when: str) -> str:
    if (rows := rows[rows["kind"] == "subject"]).empty:
        return f"No subject's share changes {when} beyond chance."
    first, *others = rows[:N_NAMED].itertuples()
    lead = (
        f"The largest change {when} is" if change.is_given else f"The clearest shift came {when}:"
    )
    until = f", until {change.until}" if change.until else ""
    return f"{lead} {_move(first)}{until}." + next_are(
        [f"{_more(row)} ({percent(row.before)} to {percent(row.after)})" for row in others]
    )


def of_volume(about: Description, outcomes: pd.DataFrame) -> list[str]:
    periods = outcomes.dropna(subset="period").drop_duplicates("period")
    sizes = periods["n_rows"].to_numpy()
    if not about.has_dates or len(sizes) < 4 or (place := int(sizes.argmax())) < 2:
        return []
    usual = max(np.median(sizes), *sizes[place - 2 : place + 3 : 4])
    if sizes[place] < max(BUSY * usual, LEAST_BUSY_ROWS):
        return []
    return [
        f"The busiest {about.period} is {about.period_name(periods['period'].iloc[place])}, with "
        f"{sizes[place]:,} rows against {np.median(sizes):,.0f} in a typical one."
    ]


def of_trends(about: Description, trends: pd.DataFrame, stances: pd.DataFrame | None) -> list[str]:
    if trends["period"].nunique() < 2:
        return [f"All the dates fall in one {about.period}, so there is no trend to show."]
    if not about.trends_tested:
        unseen = "" if about.cross_fitted else " that the model has not seen"
        return [f"The late and the earlier periods have too few texts{unseen} to judge a trend."]
    allowing = f" after allowing for {joined(about.trend_controls)}" if about.trend_controls else ""
    # A subject may arrive at another time than the change that was reported.
    told = [topic for topic, *_ in about.change.new] if about.change else []
    sentences = [
        f"“{rise['name']}” is new: {percent(rise['since'])} of texts mention it since "
        f"{about.period_name(rise['start'])}, against {percent(rise['before'])} before."
        for rise in rises(trends)
        if is_arrival(rise["before"], rise["since"]) and rise["topic"] not in told
    ][:N_NAMED]
    for way, adverb in ("rising", "up"), ("falling", "down"):
        if not (found := rises(most_telling(trends, stances, way), way)):
            sentences += [f"No theme is rising beyond chance{allowing}."] * (way == "rising")
            continue
        first = found[0]
        others = [move["name"] for move in found[1:] if move["stance"] == first["stance"]]
        verb = "are" if first["stance"] == "complaint" else "is"
        sentences.append(
            f"{capitalized(term(first['name'], first['stance']))} {verb} {way}{allowing}: "
            f"{percent(first['since'])} of texts since {about.period_name(first['start'])}, "
            f"{adverb} from {percent(first['before'])}."
            + (f" The same goes for {in_quotes(others[:N_NAMED])}." if others else "")
        )
    return sentences
