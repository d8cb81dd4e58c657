"""Plots of an analysis. Users' text is never parsed as a formula."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from slda_fast._interpret.drawing import (
    BLUE,
    GREY,
    ORANGE,
    draw_intervals,
    effect_colours,
    given_or_new,
    name_rows,
    with_fonts,
)
from slda_fast._interpret.words import check_topic
from slda_fast._report.charts import drawn_periods, waterfall
from slda_fast._report.description import Description, Outcome
from slda_fast._themes.codes import STANCES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TRENDS_PLOTTED = 5
_MENTIONS = "Texts that mention the theme (%)"


def _leading(
    about: Description, table: pd.DataFrame, label: Any
) -> tuple[pd.DataFrame, Outcome, list[str]]:
    """Return one outcome's measured rows, drivers first and by impact, with their colours."""
    if not about.outcomes:
        raise ValueError("This analysis has no label, and so no effects. Try plot_themes.")
    if label is None:
        label = about.ranked(table)["label"].iloc[0]
    outcome = about.outcome(label)
    rows = outcome.rows(table).dropna(subset="difference")
    rows = rows.sort_values(["shows_effect", "impact"], ascending=False, key=np.abs, kind="stable")
    return rows, outcome, effect_colours(rows["difference"], rows["shows_effect"])


def _in_units(what: str, outcome: Outcome) -> str:
    unit = outcome.unit.strip() or f"units of {outcome.name}"
    return f"{what} {outcome.measure}\n({'percentage ' * outcome.is_rate}{unit})"


def _time_axis(ax: "Axes", about: Description, rows: pd.DataFrame) -> list[Any]:
    """Label the axis, and return where each row's period lies on it."""
    ax.tick_params(axis="x", labelrotation=30)
    ax.set_xlabel(f"{about.time}, by {about.period}", parse_math=False)
    return [period.start_time if about.has_dates else period for period in rows["period"]]


def _shares(rows: pd.DataFrame, names: list[Any], is_blue: Any, ax: "Axes | None") -> "Axes":
    ax = given_or_new(ax, height=1.4 + 0.3 * len(rows))
    values = 100 * rows[["mentions", "mentions_low", "mentions_high"]]
    draw_intervals(ax, names, values, list(np.where(is_blue, BLUE, GREY)))
    ax.set_xlim(left=0)
    ax.set_xlabel(_MENTIONS)
    return with_fonts(ax)


def _legend(ax: "Axes", handles: list[Any], names: list[str], **style: Any) -> None:
    for text in ax.legend(handles, names, **style).get_texts():
        text.set_parse_math(False)


class Plots:
    """The plots of `Analysis`."""

    themes: pd.DataFrame
    stances: pd.DataFrame | None
    drivers: pd.DataFrame
    outcomes: pd.DataFrame
    changes: pd.DataFrame | None
    groups: pd.DataFrame | None
    trends: pd.DataFrame | None
    _about: Description

    def plot_themes(self, *, n_topics: int = 15, ax: "Axes | None" = None) -> "Axes":
        """Plot the share of texts that mention each theme, with its 95% interval.

        Parameters
        ----------
        n_topics : int, default=15
            How many themes to show, the most mentioned first. Those of tone are grey.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        rows = self.themes[:n_topics]
        return _shares(rows, list(rows["name"]), rows["kind"] == "subject", ax)

    def plot_stances(self, *, n_topics: int = 15, ax: "Axes | None" = None) -> "Axes":
        """Plot what each subject's complaints cost and what its praise earns.

        Parameters
        ----------
        n_topics : int, default=15
            How many subjects to show, the costliest first. A bar that shows no effect is grey.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        about, outcome = self._about, self._about.headline
        if self.stances is None or outcome is None:
            raise ValueError("This analysis has no costs of stances. They need a label and good=.")
        sides = [about.leading(self.stances, side).set_index("topic") for side in STANCES]
        topics = pd.concat(sides)["size"].groupby("topic").max().nlargest(n_topics).index
        shown = sides[1][sides[1].index.isin(topics)]
        ax = given_or_new(ax, height=1.6 + 0.35 * len(shown))
        positions, keys = name_rows(ax, list(shown["name"])), []
        for rows, colour, shift in zip(sides, (BLUE, ORANGE), (-0.2, 0.2), strict=True):
            rows = rows.loc[shown.index]
            colours = np.where(rows["shows_effect"], colour, GREY)
            ax.barh(positions + shift, outcome.scale * rows["impact"].fillna(0), 0.4, color=colours)
            keys += ax.plot([], [], color=colour, linewidth=6)
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.legend(keys, ["praise", "complaints"])
        ax.set_xlabel(_in_units("Overall impact on", outcome), parse_math=False)
        return with_fonts(ax)

    def plot_outcomes(
        self, by: Hashable | None = None, *, label: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Plot the outcome, or with no label the number of texts, in each period or group.

        Parameters
        ----------
        by : column, optional
            The groups' column. By default the periods or, without `time`, the first `by`.
        label : optional
            The class or number. By default, the one in which the findings are told.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        about, rows = self._about, self.outcomes
        columns, axis, scale = ["n_texts"] * 3, "Texts", 1
        if about.outcomes:
            told = about.headline or about.reported[0]
            outcome = told if label is None else about.outcome(label)
            rows, columns = outcome.rows(rows), ["outcome", "outcome_low", "outcome_high"]
            axis, scale = outcome.measure + " (%)" * outcome.is_rate, outcome.scale
        if by is None and about.time is not None:
            rows = drawn_periods(rows.dropna(subset="period"))
            ax = given_or_new(ax, height=4)
            times, (line, low, high) = (
                _time_axis(ax, about, rows),
                scale * rows[columns].to_numpy().T,
            )
            ax.fill_between(times, low, high, color=BLUE, alpha=0.2, linewidth=0)
            ax.plot(times, line, color=BLUE, marker=".")
            ax.set_ylabel(axis, parse_math=False)
        else:
            rows = rows[rows["by"] == (by := self._group_column(by))]
            ax = given_or_new(ax, height=1.4 + 0.3 * len(rows))
            draw_intervals(ax, list(rows["group"]), scale * rows[columns], [BLUE] * len(rows))
            ax.set_xlabel(axis, parse_math=False)
            ax.set_ylabel(str(by), parse_math=False)
        return with_fonts(ax)

    def plot_changes(self, *, ax: "Axes | None" = None) -> "Axes":
        """Plot the steps from the outcome before to that after; or with no label, those in shares.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        about, change = self._about, self._about.change
        if self.changes is None or change is None:
            raise ValueError("This analysis has no change. Pass time= and change_at= to analyze.")
        steps, scale, axis = waterfall(about, self.changes), 100, "Change in the share (points)"
        starts, good = steps["start"], 1
        if about.outcomes:
            outcome = about.outcome(change.label)
            starts, good, scale = starts + change.before, outcome.good or 1, outcome.scale
            axis = outcome.measure + " (%)" * outcome.is_rate
        names = steps["name"] + steps["stance"].map({s: f" ({s})" for s in STANCES}).fillna("")
        colours = effect_colours(good * steps["contribution"], steps["shows_change"].eq(True))
        ax = given_or_new(ax, height=1.6 + 0.3 * len(steps))
        positions, sizes = name_rows(ax, list(names)), scale * steps["contribution"]
        ax.use_sticky_edges = False
        ax.barh(positions, sizes, left=scale * starts, color=colours)
        ax.axvline(scale * starts.iloc[0], color=GREY, linewidth=0.8)
        ax.set_xlabel(axis, parse_math=False)
        ax.set_title(f"From before {change.name} to after", parse_math=False)
        return with_fonts(ax)

    def plot_drivers(
        self, label: Any = None, *, n_topics: int = 15, ax: "Axes | None" = None
    ) -> "Axes":
        """Plot the adjusted differences with their 95% intervals, beside the raw ones.

        Parameters
        ----------
        label : optional
            The class or number. By default, that of the leading driver.
        n_topics : int, default=15
            How many themes to show, by impact. Those that show no effect are grey.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        rows, outcome, colours = _leading(self._about, self.drivers, label)
        rows, colours = rows[:n_topics], colours[:n_topics]
        ax = given_or_new(ax, height=1.6 + 0.3 * len(rows))
        ax.axvline(0, color=GREY, linewidth=0.8)
        values = outcome.scale * rows[["difference", "low", "high"]]
        adjusted = draw_intervals(ax, list(rows["name"]), values, colours)
        raw = outcome.scale * rows["raw_difference"]
        ticks = ax.scatter(raw, range(len(rows)), c="black", marker="|")
        ax.set_xlabel(_in_units("Adjusted difference in", outcome), parse_math=False)
        ax.legend([adjusted, ticks], ["adjusted", "raw"])
        return with_fonts(ax)

    def plot_impact(
        self, label: Any = None, *, n_topics: int = 8, ax: "Axes | None" = None
    ) -> "Axes":
        """Plot each theme's mentions against its adjusted difference.

        Parameters
        ----------
        label : optional
            The class or number. By default, that of the leading driver.
        n_topics : int, default=8
            How many drivers to name.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        rows, outcome, colours = _leading(self._about, self.drivers, label)
        x, y = 100 * rows["mentions"], outcome.scale * rows["difference"]
        ax = given_or_new(ax, height=5.5)
        ax.axhline(0, color=GREY, linewidth=0.8)
        ax.scatter(x, y, c=colours, zorder=3)
        # Names would overlap, so the leading drivers get numbers and a key.
        named = rows.index[rows["shows_effect"]][:n_topics]
        for number, row in enumerate(named, 1):
            ax.annotate(str(number), (x[row], y[row]), (4, 3), textcoords="offset points")
        if len(named):
            key = [f"{number}  {name}" for number, name in enumerate(rows["name"][named], 1)]
            blanks = [ax.plot([], [], linestyle="")[0] for _ in key]
            _legend(ax, blanks, key, handlelength=0, fontsize="small")
        ax.set_xlim(left=0)
        ax.set_xlabel(_MENTIONS)
        ax.set_ylabel(_in_units("Adjusted difference in", outcome), parse_math=False)
        return with_fonts(ax)

    def plot_groups(
        self, topic: int | None = None, *, by: Hashable | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Plot a theme's mentions in each group, with 95% intervals.

        Parameters
        ----------
        topic : int, optional
            The theme's number. By default, the leading driver.
        by : column, optional
            The groups' column. By default, the first.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        by = self._group_column(by)
        assert self.groups is not None
        topic = self._leading_topics()[0] if topic is None else topic
        check_topic(topic, len(self.themes))
        rows = self.groups[(self.groups["by"] == by) & (self.groups["topic"] == topic)]
        rows = rows.drop_duplicates("group")
        ax = _shares(rows, list(rows["group"]), rows["mentions_differ"], ax)
        ax.set_ylabel(str(by), parse_math=False)
        ax.set_title(rows["name"].iloc[0], parse_math=False)
        return with_fonts(ax)

    def plot_trends(
        self, topics: int | Sequence[int] | None = None, *, ax: "Axes | None" = None
    ) -> "Axes":
        """Plot themes' mentions in each period, adjusted for the controls.

        Parameters
        ----------
        topics : int or list of int, optional
            The themes' numbers. By default five: those that rise or fall, then the leading ones.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        if self.trends is None:
            raise ValueError("This analysis has no trends. Pass time= to analyze.")
        about = self._about
        moves: dict[int, str] = {}
        for move in "rising", "falling":
            moves |= dict.fromkeys(self.trends["topic"][self.trends[move]], f" ({move})")
        if topics is None:
            topics = list(dict.fromkeys([*moves, *self._leading_topics()]))[:TRENDS_PLOTTED]
        table = drawn_periods(self.trends.drop_duplicates(["period", "topic"]))
        ax, lines, names = given_or_new(ax, height=4.5), [], []
        for topic in np.atleast_1d(topics).tolist():
            check_topic(topic, len(self.themes))
            rows = table[table["topic"] == topic]
            lines += ax.plot(
                _time_axis(ax, about, rows), 100 * rows["adjusted_mentions"], marker="."
            )
            names.append(rows["name"].iloc[0] + moves.get(topic, ""))
        _legend(ax, lines, names)
        ax.set_ylim(bottom=0)
        ax.set_ylabel(_MENTIONS + ",\nadjusted for the controls" * bool(about.trend_controls))
        return with_fonts(ax)

    def _leading_topics(self) -> list[int]:
        rows = self._about.ranked(self.drivers) if self._about.outcomes else self.themes
        return rows["topic"].unique().tolist()

    def _group_column(self, by: Hashable | None) -> Hashable:
        if not (known := self._about.by):
            raise ValueError("This analysis has no groups. Pass by= to analyze.")
        if by is not None and by not in known:
            raise ValueError(f"This analysis has no groups of {by!r}, only of {known}.")
        return known[0] if by is None else by
