"""Choosing what the page of an analysis shows."""

from typing import Any

import pandas as pd

from slda_fast._evaluation.metrics import Scores
from slda_fast._files import StrPath
from slda_fast._report.charts import MIN_TEXTS_DRAWN, theme_map, trend_lines
from slda_fast._report.description import Description
from slda_fast._report.render import score_table, write_page
from slda_fast._statistics.tables import mention_gaps

# These bound the page's size. The workbook has everything.
MAX_PANELS = 8  # with more outcomes than this, each gets a line
DRIVERS_SHOWN = 16  # in all, but at least three a panel
MAX_OUTCOME_LINES = 200
DRIVERS_A_LINE = 3
LEAST_PART = 0.2  # of the leading driver's impact, for another to share its line
MAX_GROUP_CARDS = 30
MAX_GROUP_COLUMNS = 8
GAPS_A_GROUP = {"more": 3, "less": 2, "effects": 2}
TRENDS_SHOWN = 8

CLASS_COLOURS = ["warm", "violet", "cool", "green"]


def write_analysis_page(
    path: StrPath,
    about: Description,
    drivers: pd.DataFrame,
    groups: pd.DataFrame | None,
    trends: pd.DataFrame | None,
    *,
    title: str | None,
    findings: list[str],
    remarks: list[str],
    scores: Scores | None,
) -> None:
    ranked = about.ranked(drivers)
    themes = ranked.drop_duplicates("topic")
    order = themes["topic"].tolist()
    drivers = ranked[ranked["is_driver"]]
    many = len(about.reported) > MAX_PANELS
    if trends is not None and trends["period"].nunique() < 2:
        trends = None
    write_page(
        path,
        "analysis.html",
        title=title or f"What drives “{about.label}”",
        about=about,
        findings=findings,
        remarks=remarks,
        scores=scores,
        score_table=scores and score_table(scores, {}),
        names=dict(zip(order, themes["name"], strict=True)),
        map=theme_map(about, ranked),
        colours=_colours(about),
        panels=[] if many else _panels(about, drivers),
        lines=_lines(about, drivers) if many else [],
        groups=None if groups is None else _groups(about, groups, order),
        trends=None if trends is None else trend_lines(trends, order),
        trends_shown=TRENDS_SHOWN,
        min_texts_drawn=MIN_TEXTS_DRAWN,
        themes=themes.to_dict("records"),
    )


def _colours(about: Description) -> dict[Any, str]:
    """A few classes get a colour each. Otherwise the colour shows the direction."""
    if not about.only_rises or len(about.outcomes) > len(CLASS_COLOURS):
        return {}
    return dict(zip((outcome.label for outcome in about.outcomes), CLASS_COLOURS, strict=False))


def _panels(about: Description, drivers: pd.DataFrame) -> list[dict[str, Any]]:
    """Return what lowers each outcome and what raises it."""
    sides = [(outcome, sign) for outcome in about.reported for sign in (-1, 1)]
    sides = sides[1::2] if about.only_rises else sides
    panels = []
    for outcome, sign in sides:
        rows = outcome.rows(drivers)
        longest = rows[["low", "high"]].abs().to_numpy().max(initial=0)
        panels.append(
            {
                "outcome": outcome,
                "raises": sign > 0,
                "longest": longest,
                "drivers": rows[sign * rows["difference"] > 0].to_dict("records"),
                "n_shown": max(3, DRIVERS_SHOWN // len(sides)),
            }
        )
    if about.only_rises:
        panels.sort(key=lambda panel: -panel["outcome"].mean)
    return panels


def _lines(about: Description, drivers: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the leading drivers of each of many outcomes, the commonest first."""
    largest = drivers.groupby("label")["size"].transform("max")
    by_label = dict(iter(drivers[drivers["size"] >= LEAST_PART * largest].groupby("label")))
    outcomes = sorted(about.reported, key=lambda outcome: -outcome.mean * outcome.is_rate)
    return [
        {
            "outcome": outcome,
            "drivers": by_label.get(outcome.label, drivers[:0])[:DRIVERS_A_LINE].to_dict("records"),
        }
        for outcome in outcomes[:MAX_OUTCOME_LINES]
    ]


def _groups(about: Description, groups: pd.DataFrame, order: list[int]) -> dict[str, Any]:
    gaps, effects = mention_gaps(groups), about.ranked(groups[groups["effect_differs"]])
    sizes = gaps.groupby("group", sort=False)["n_texts"].first().sort_values(ascending=False)
    flagged = set(groups["group"][groups["differs"]])
    cards = []
    for group in [group for group in sizes.index if group in flagged][:MAX_GROUP_CARDS]:
        own = gaps[(gaps["group"] == group) & gaps["mentions_differ"]]
        parts = {
            "more": own[own["gap"] > 0],
            "less": own[own["gap"] < 0][::-1],
            "effects": effects[effects["group"] == group].drop_duplicates("topic"),
        }
        cards.append(
            {"group": group, "n_texts": sizes[group]}
            | {name: rows[: GAPS_A_GROUP[name]].to_dict("records") for name, rows in parts.items()}
        )
    largest = set(sizes.index[:MAX_GROUP_COLUMNS])
    columns = [group for group in groups["group"].unique() if group in largest]
    cells = {(row["topic"], row["group"]): row for row in gaps.to_dict("records")}
    return {
        "cards": cards,
        "n_groups": len(sizes),
        "n_flagged": len(flagged),
        "columns": columns,
        "rows": [(topic, [cells[topic, group] for group in columns]) for topic in order],
    }
