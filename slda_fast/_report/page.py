"""Choosing what the page shows, and writing it as one file."""

import html
import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._files import StrPath, replacing
from slda_fast._report import charts, formats, scores
from slda_fast._report.description import Description
from slda_fast._report.explorer import explorer_data
from slda_fast._report.result import Report
from slda_fast._statistics.tables import mention_gaps
from slda_fast._version import __version__

# These bound the page's size. The workbook has everything.
TEXT_BYTES = 8_000_000
NOTEBOOK_TEXT_BYTES = 300_000
MAX_PANELS = 8  # with more than this, each outcome gets a line
MAX_OUTCOME_LINES = 200
LEAST_PART = 0.2  # of the leading driver's impact, for another to share its line
MAX_OUTCOME_CHARTS = 4
MAX_GROUP_LINES = 60
GROUPS_UNFOLDED = 8  # of more, the largest come first
MAX_MOVING = 8

Row = dict[str, Any]


def write_page(path: StrPath, report: Report, title: str | None, with_texts: bool = True) -> None:
    page = _rendered(report if with_texts else report.without_texts(), title, is_framed=False)
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))


def framed_page(report: Report) -> str:
    """Return the page for a notebook, in a frame from which it cannot reach the notebook."""
    page = _rendered(report, None, is_framed=True).encode(errors="replace").decode()
    return (
        '<iframe title="Report" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:720px;border:0" srcdoc="{html.escape(page)}"></iframe>'
    )


def _rendered(report: Report, title: str | None, is_framed: bool) -> str:
    import jinja2
    from markupsafe import Markup, escape

    def isolated(sentence: str) -> Markup:
        """A quoted name that runs from the right must not reorder the words around it."""
        return Markup(re.sub("“([^“”]*)”", r"“<bdi>\1</bdi>”", str(escape(sentence))))

    about, script = report.about, files(__package__).joinpath("templates/explorer.js")
    code = script.read_text(encoding="utf-8")
    data, n_held = explorer_data(report, NOTEBOOK_TEXT_BYTES if is_framed else TEXT_BYTES)
    lines = charts.trend_lines(report.trends, report.stance_trends)
    panels = _panels(report)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # As globals, the values reach the imported macros too.
    environment.globals.update(
        vars(report),
        formats=formats,
        scoring=scores,
        records=_records,
        isolated=isolated,
        title=title or (f"What drives “{about.label}”" if about.label else "What the texts say"),
        theme_noun="topic" if report.of_shares else "theme",
        text_noun="document" if report.of_shares else "text",
        names=dict(zip(report.themes["topic"], report.themes["name"], strict=True)),
        overall=_overall(report),
        panels=panels if len(panels) <= MAX_PANELS else [],
        outcome_lines=_outcome_lines(panels) if len(panels) > MAX_PANELS else [],
        trend_lines=lines,
        over_time=_over_time(report, lines),
        waterfall=_waterfall(about, report.changes),
        group_tables=[_group_table(report, by) for by in about.by],
        theme_rows=_theme_rows(report),
        n_held=n_held,
        is_framed=is_framed,
        version=__version__,
        data=Markup(data),
        script=Markup(code),
        script_hash=b64encode(sha256(code.encode()).digest()).decode(),
    )
    return environment.get_template("page.html").render()


def _records(table: pd.DataFrame) -> list[Row]:
    """Return the rows, with None for whatever is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _told(about: Description) -> list[Any]:
    """The outcomes that the charts and the groups show."""
    if about.headline:
        return [about.headline]
    return about.reported if len(about.reported) <= MAX_OUTCOME_CHARTS else []


def _overall(report: Report) -> list[Row]:
    table, overall = report.outcomes, []
    for outcome in _told(report.about):
        row = {"outcome": outcome.mean}
        if table is not None:
            row = _records(outcome.rows(table))[0]
        overall.append(row | {"of": outcome})
    return overall


def _panels(report: Report) -> list[Row]:
    """Return the first screen's lists: of complaints and praise, of drivers, or of subjects."""
    about = report.about
    panels: list[Row] = []

    def add(heading: str, is_warm: bool, rows: pd.DataFrame, **others: Any) -> None:
        panels.append({"heading": heading, "is_warm": is_warm, "rows": _nested(rows)} | others)

    if not about.outcomes:
        lists = {"What people write about": report.themes}
        if (stances := report.stances) is not None:
            lists = {
                "What people complain about": stances[stances["stance"] == "complaint"],
                "What people praise": stances[stances["stance"] == "praise"],
            }
        for heading, rows in lists.items():
            rows = rows.query("kind == 'subject' and n_mentions > 0").eval("impact = mentions")
            add(heading, "complain" in heading, rows.sort_values("impact", ascending=False))
    elif report.stances is not None and about.headline:
        for stance, heading in (
            ("complaint", "Complaints that cost most"),
            ("praise", "Praise that earns most"),
        ):
            rows, tone = (about.leading(report.stances, stance, k) for k in ("subject", "tone"))
            tone = _nested(tone[tone["is_driver"]])
            add(heading, stance == "complaint", rows[rows["is_driver"]], tone=tone)
    else:
        ranked = about.ranked(report.drivers).query("is_driver")
        outcomes = sorted(about.reported, key=lambda outcome: -outcome.mean * outcome.is_rate)
        for outcome in outcomes[:MAX_OUTCOME_LINES]:
            rows = outcome.rows(ranked)
            for verb, sign in (("lowers", -1), ("raises", 1))[about.only_rises :]:
                own = rows[sign * rows["difference"] > 0]
                add(f"What {verb} {outcome.measure}", sign < 0, own, outcome=outcome)
    # Bars share a scale wherever they share their units.
    for panel in panels:
        unit = None if about.only_rises else panel.get("outcome")
        peers = [other for other in panels if unit is None or other["outcome"] is unit]
        sizes = [abs(row["impact"]) for other in peers for row in other["rows"]]
        panel["longest"] = max(sizes, default=0)
    return panels


def _nested(table: pd.DataFrame) -> list[Row]:
    """Return the rows in order, with each narrow theme among its parent's `children`."""
    rows: dict[Any, Row] = {row["topic"]: row | {"children": []} for row in _records(table)}
    for row in rows.values():
        if row.get("parent") in rows:
            rows[row["parent"]]["children"].append(row)
    return [row for row in rows.values() if row.get("parent") not in rows]


def _outcome_lines(panels: list[Row]) -> list[Row]:
    """Keep only the drivers that matter beside each panel's first."""
    for panel in panels:
        rows = [
            row for row in panel["rows"] if row["size"] >= LEAST_PART * panel["rows"][0]["size"]
        ]
        panel["rows"] = list(map(_most_telling, rows[:3]))
    return panels


def _most_telling(row: Row) -> Row:
    """A narrow theme says more than its parent, if it has most of the parent's impact."""
    return next((child for child in row["children"] if child["size"] > row["size"] / 2), row)


def _over_time(report: Report, lines: dict[Any, Row]) -> Row | None:
    if report.outcomes is None or report.outcomes["period"].nunique() < 2:
        return None
    rows, about = report.outcomes.dropna(subset="period"), report.about
    told = _told(about)
    # A theme's own line adds nothing to that of its praise or its complaints.
    moving = [line for line in lines.values() if line["move"]]
    by_stance = {line["topic"] for line in moving if line["stance"]}
    moving = [line for line in moving if line["stance"] or line["topic"] not in by_stance]
    moving.sort(key=lambda line: -abs(line["move"]["since"] - line["move"]["before"]))
    places = charts.period_places(rows["period"])
    return {
        "places": places,
        "bar_width": min(0.7 * np.diff(list(places.values())).min(), 3),
        "labelled": charts.labelled_periods(places),
        "charts": list(filter(None, (charts.outcome_chart(rows, outcome) for outcome in told))),
        "periods": _with_levels(rows, "period", told),
        "moving": moving[:MAX_MOVING],
    }


def _with_levels(outcomes: pd.DataFrame, part: str, told: list[Any]) -> list[Row]:
    """Return a row for each period or group, with the `levels` of the outcomes that are told."""
    levels = [_records(outcome.rows(outcomes)) for outcome in told]
    parts = _records(outcomes.drop_duplicates(part))
    return [row | {"levels": own} for row, *own in zip(parts, *levels, strict=True)]


def _waterfall(about: Description, changes: pd.DataFrame | None) -> list[Row]:
    if changes is None:
        return []
    steps = charts.waterfall(about, changes)
    ends = pd.concat([steps["start"], steps["start"] + steps["contribution"]], axis=1)
    low, high = ends.min(axis=1), ends.max(axis=1)
    scale = 100 / (high.max() - low.min() or 1)
    return _records(steps.assign(left=scale * (low - low.min()), width=scale * (high - low)))


def _group_table(report: Report, by: str) -> Row:
    """Return each group's outcomes and what stands out in it, and every theme's shares."""
    assert report.outcomes is not None and report.groups is not None
    about, themes = report.about, report.groups[report.groups["by"] == by]
    table = themes if report.stance_groups is None else report.stance_groups
    table = table[table["by"] == by]
    gaps = mention_gaps(table).query("mentions_differ and gap > 0")
    effects = table[table["effect_differs"]]
    effects = about.ranked(effects) if len(effects) else effects
    groups = _with_levels(report.outcomes[report.outcomes["by"] == by], "group", _told(about))
    groups = [row for row in groups if row["n_texts"] or row["n_outcomes"]]
    if len(groups) > GROUPS_UNFOLDED:
        groups.sort(key=lambda row: -row["n_texts"])
    shown = groups[:MAX_GROUP_LINES]
    for row in shown:
        row["more"] = _records(gaps[gaps["group"] == row["group"]][:3])
        row["effects"] = _records(effects[effects["group"] == row["group"]][:1])
    columns = [row["group"] for row in groups[:GROUPS_UNFOLDED]]
    cells = _records(mention_gaps(themes[themes["group"].isin(columns)]))
    return {
        "by": by,
        "told": _told(about),
        "n_groups": len(groups),
        "groups": shown,
        "columns": columns,
        "cells": {(cell["topic"], cell["group"]): cell for cell in cells},
    }


def _theme_rows(report: Report) -> list[Row]:
    """Return the subjects and then the tone, each with its effects and its narrow themes."""
    about, effects = report.about, {}
    if report.stances is not None and about.headline:
        effects = {
            (row["topic"], row["stance"]): row | {"is_driver": row["shows_effect"]}
            for row in _records(about.headline.rows(report.stances))
        }
    elif report.stances is not None and not about.outcomes:
        effects = {(row["topic"], row["stance"]): row for row in _records(report.stances)}
    elif about.outcomes:
        leading = about.ranked(report.drivers).drop_duplicates("topic")
        effects = {(row["topic"], None): row for row in _records(leading)}
    stances = list(dict.fromkeys(sorted(stance or "" for _, stance in effects)))
    themes = report.themes.sort_values("kind", kind="stable")
    own = [[effects[topic, stance or None] for stance in stances] for topic in themes["topic"]]
    return _nested(themes.assign(effects=own))
