"""What `analyze` returns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from slda_fast._analysis import plots
from slda_fast._analysis.findings import findings
from slda_fast._contacts import masked
from slda_fast._evaluation.metrics import Scores
from slda_fast._files import StrPath
from slda_fast._interpret.evaluate import score_rows
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.theme_model import ThemeModel
from slda_fast._report.analysis_page import write_analysis_page
from slda_fast._report.description import Description
from slda_fast._report.formats import in_notebook, percent
from slda_fast._report.workbook import check_workbook_name, write_workbook
from slda_fast._statistics.tables import rises
from slda_fast._targets import Labels
from slda_fast._terminal import on_one_line
from slda_fast._text.tokens import Tokens
from slda_fast._themes.codes import STANCES
from slda_fast._themes.mentions import MENTION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TABLES = "themes", "stances", "drivers", "groups", "stance_groups", "trends", "stance_trends"
TABLES += "outcomes", "changes"
DRIVERS_DISPLAYED = 10
PRAISE_DISPLAYED = 5  # and rows of tone
TRENDS_PLOTTED = 5


class Quality(NamedTuple):
    """How well a model predicts rows that it has not seen."""

    score: float  # as the model's `score` gives it
    scores: Scores  # as `evaluate` gives them

    @classmethod
    def of(
        cls, model: ThemePredictor, tokens: Tokens, labels: Labels, among: np.ndarray
    ) -> "Quality | None":
        """Score the labelled rows of a mask. Return None if there are too few."""
        rows = np.flatnonzero(among & labels.labelled)
        if len(rows) < 2:
            return None
        inference, labels = model.infer(tokens[rows]), labels[rows]
        score = inference.target.score(labels, inference.scores)
        return cls(float(score), score_rows(inference, labels, labels.labelled))


@dataclass(repr=False, eq=False)
class Analysis:
    """The themes that drive a label, by group and over time. `analyze` makes it.

    Attributes
    ----------
    themes : DataFrame
        A row for each theme, the most mentioned first, with its `parent` and `kind`.
    stances : DataFrame or None
        A row for each theme's praise and each theme's complaints, for each label, with the largest
        impact first. None if the label has no direction.
    drivers : DataFrame
        The same for any mention of a theme. With no label it has no rows.
    outcomes : DataFrame
        The outcome and the number of rows: of all, then of each group and of each period.
    changes : DataFrame or None
        Each theme's part in the change at `change_at` or at the clearest shift, and then the rest.
    groups : DataFrame or None
        Those rows for each `by` and `group`, with `differs`. None without `by`.
    trends : DataFrame or None
        Those rows for each `period`, with `rising` and `falling`. None without `time`.
    stance_groups, stance_trends : DataFrame or None
        The same two for the rows of `stances`.
    codes : DataFrame
        A row for each mention: the frame's `row` and `column`, the theme, the `stance`, and the
        clause's `start` and `end` in that cell.
    mentions : DataFrame
        Each theme's strength, from 0 to 1, in each row of the frame and under its index. The
        columns are the themes' names, in the order of their numbers.
    model : ThemeModel
        The model that was passed fitted, or one fitted to all the rows.
    remarks : list of str
        What a reader should know about the rows, such as how many were left out.
    findings : list of str
        The main results, as sentences.
    score : float
        The accuracy or R² on the last fold, of a model fitted to the others.

    Examples
    --------
    >>> from slda_fast import analyze
    >>> texts = ["the parcel came late", "friendly and helpful staff"] * 50
    >>> found = analyze({"text": texts, "stars": [1.5, 5, 2, 4.5] * 25}, "text", "stars")
    >>> len(found.mentions), found.groups
    (100, None)
    """

    themes: pd.DataFrame
    drivers: pd.DataFrame
    outcomes: pd.DataFrame
    codes: pd.DataFrame
    mentions: pd.DataFrame
    model: ThemeModel
    remarks: list[str]
    _about: Description
    _quality: Quality | None
    _texts: Sequence[str] | None
    _unmasked: bool = False
    stances: pd.DataFrame | None = None
    groups: pd.DataFrame | None = None
    stance_groups: pd.DataFrame | None = None
    trends: pd.DataFrame | None = None
    stance_trends: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None

    @property
    def _tables(self) -> dict[str, pd.DataFrame]:
        """Those of `TABLES` that this analysis has."""
        return {name: table for name in TABLES if (table := getattr(self, name)) is not None}

    @property
    def score(self) -> float:
        """The `score` on held-out rows, or a fitted model's on all. NaN if there are too few."""
        return np.nan if self._quality is None else self._quality.score

    @property
    def findings(self) -> list[str]:
        """The main results, as the plain sentences that open the report."""
        return findings(self._about, self._tables)

    def save_report(self, path: StrPath, *, title: str | None = None) -> None:
        """Write one offline HTML page of findings, drivers, groups, trends and quality.

        Parameters
        ----------
        path : str or path
        title : str, optional
            The page's heading. By default it names the label.
        """
        write_analysis_page(
            path,
            self._about,
            self.drivers,
            self.groups,
            self.trends,
            title=title,
            findings=self.findings,
            remarks=self.remarks,
            scores=None if self._quality is None else self._quality.scores,
        )

    def save_tables(self, path: StrPath) -> None:
        """Write an Excel workbook of the findings, every table, and each row's themes.

        Parameters
        ----------
        path : str or path
            Its name ends in .xlsx.
        """
        check_workbook_name(path)
        names, strengths = self.mentions.columns.to_numpy(), self.mentions.to_numpy(np.float64)
        texts = self._texts
        rows = {
            "row": self.mentions.index.to_flat_index(),
            "text": texts if texts is None or self._unmasked else list(map(masked, texts)),
            "themes": [list(names[row >= MENTION]) for row in strengths],
        }
        # Rounding down keeps a strength on its side of the threshold.
        rounded = pd.DataFrame(np.floor(1000 * strengths) / 1000, columns=names)
        tables = {
            "Findings": pd.DataFrame({"finding": self.findings + self.remarks}),
            **{name.replace("_", " ").capitalize(): table for name, table in self._tables.items()},
            "Mentions": pd.concat([pd.DataFrame(rows), rounded], axis=1),
        }
        write_workbook(path, tables)

    def to_dict(self) -> dict[str, Any]:
        """Return the findings and the tables as plain values, as `--json` prints them.

        Returns
        -------
        dict
            `rows`, `score`, `findings`, `remarks`, and every table but `codes` and `mentions` as a
            list of rows. Groups and trends lack the words and quotes. What is missing is None.
        """

        def records(table: pd.DataFrame) -> list[dict[str, Any]]:
            if "group" in table or "period" in table:
                table = table.drop(columns=["words", "quotes"], errors="ignore")
            rows = table.astype(object).where(table.notna(), None).to_dict("records")
            return json.loads(json.dumps(rows, default=str))

        return {
            "rows": self._about.n_texts,
            "score": None if np.isnan(self.score) else self.score,
            "findings": self.findings,
            "remarks": self.remarks,
            **dict.fromkeys(TABLES),
        } | {name: records(table) for name, table in self._tables.items()}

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
        return plots.drivers(self._about, self.drivers, label, n_topics, ax)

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
        return plots.impact(self._about, self.drivers, label, n_topics, ax)

    def plot_groups(self, topic: int | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Plot a theme's mentions in each group, with 95% intervals.

        Parameters
        ----------
        topic : int, optional
            The theme's number. By default, the leading driver.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        if self.groups is None:
            raise ValueError("This analysis has no groups. Pass by= to analyze.")
        topic = self._leading_topics()[0] if topic is None else topic
        return plots.groups(self._about, self.groups, topic, ax)

    def plot_trends(
        self, topics: int | Sequence[int] | None = None, *, ax: "Axes | None" = None
    ) -> "Axes":
        """Plot themes' mentions in each period, adjusted for the controls.

        Parameters
        ----------
        topics : int or list of int, optional
            The themes' numbers. By default five: the rising ones, and then the leading drivers.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        if self.trends is None:
            raise ValueError("This analysis has no trends. Pass time= to analyze.")
        if topics is None:
            rising = [rise["topic"] for rise in rises(self.trends)]
            topics = list(dict.fromkeys(rising + self._leading_topics()))[:TRENDS_PLOTTED]
        return plots.trends(self._about, self.trends, np.atleast_1d(topics).tolist(), ax)

    def _leading_topics(self) -> list[int]:
        return self._about.ranked(self.drivers)["topic"].unique().tolist()

    def _displayed(self) -> dict[str, pd.DataFrame]:
        """The leading rows under their headings, in words and rounded numbers."""
        about, parts = self._about, {}
        if self.stances is not None and about.headline:
            tone = (about.leading(self.stances, side, "tone") for side in STANCES)
            parts = {
                "Complaints that cost most": about.leading(self.stances, "complaint"),
                "Praise that earns most": about.leading(self.stances, "praise"),
                "General praise and complaints": pd.concat(tone).sort_values("size")[::-1],
            }
        if not any(rows["is_driver"].any() for rows in parts.values()):
            ranked = about.ranked(self.drivers).assign(is_nested=False)
            is_tone = ranked["kind"] == "tone"
            parts = {"Drivers": ranked[~is_tone], "General praise and complaints": ranked[is_tone]}
        sizes = DRIVERS_DISPLAYED, PRAISE_DISPLAYED, PRAISE_DISPLAYED
        return {
            heading: self._in_words(rows[rows["is_driver"]][:size])
            for (heading, rows), size in zip(parts.items(), sizes, strict=False)
            if rows["is_driver"].any()
        }

    def _in_words(self, rows: pd.DataFrame) -> pd.DataFrame:
        shown = []
        for row in rows.itertuples():
            outcome = self._about.outcome(row.label)
            name = on_one_line(row.name)
            if row.kind == "tone" and "stance" in rows:
                name += f" ({row.stance})"
            elif row.is_nested:
                name = f"  ↳ {name}"
            shown.append(
                {
                    "theme": name,
                    "outcome": on_one_line(outcome.name),
                    "texts": percent(row.mentions),
                    "effect": outcome.change(row.difference) + outcome.unit,
                    "95% interval": outcome.interval(row.low, row.high),
                    "impact": outcome.change(row.impact, 1),
                }
            )
        is_named = len(self._about.reported) == 1  # by the findings
        return pd.DataFrame(shown).drop(columns=["outcome"] * is_named)

    def __repr__(self) -> str:
        parts = ["\n".join(map(on_one_line, self.findings))]
        with pd.option_context("display.unicode.east_asian_width", True):
            for heading, table in self._displayed().items():
                rows = table.set_index("theme").rename_axis(None)
                parts.append(f"{heading}\n{rows.to_string()}")
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        sentences = "".join(f"<li>{escape(sentence)}</li>" for sentence in self.findings)
        tables = "".join(
            f"<h4>{heading}</h4>{table.to_html(index=False)}"
            for heading, table in self._displayed().items()
        )
        return in_notebook(f"<ul>{sentences}</ul>{tables}")
