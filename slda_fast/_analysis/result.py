"""What `analyze` returns."""

import json
from dataclasses import dataclass, replace
from html import escape
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from slda_fast._analysis.findings import findings
from slda_fast._analysis.outputs import AnalysedRows, Quality
from slda_fast._analysis.plots import Plots
from slda_fast._files import StrPath
from slda_fast._models.theme_model import ThemeModel
from slda_fast._report.description import Description
from slda_fast._report.formats import in_notebook, percent
from slda_fast._report.page import framed_page, write_page
from slda_fast._report.result import Report
from slda_fast._report.workbook import check_workbook_name, write_workbook
from slda_fast._terminal import on_one_line
from slda_fast._themes.codes import STANCES

TABLES: tuple[str, ...] = (
    "themes",
    "stances",
    "drivers",
    "groups",
    "stance_groups",
    "trends",
    "stance_trends",
)
TABLES += "outcomes", "changes", "accuracy"
DRIVERS_DISPLAYED = 10
PRAISE_DISPLAYED = 5  # and rows of tone


@dataclass(repr=False, eq=False)
class Analysis(Plots):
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
    accuracy : DataFrame or None
        For each theme that people coded: its `precision` and `recall` on rows that did not teach
        it, and its share `corrected` for both, each with an interval. None without `coded`.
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
    _rows: AnalysedRows
    stances: pd.DataFrame | None = None
    groups: pd.DataFrame | None = None
    stance_groups: pd.DataFrame | None = None
    trends: pd.DataFrame | None = None
    stance_trends: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None
    accuracy: pd.DataFrame | None = None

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

    def sample(self, n: int = 200, random_state: Any = 0) -> pd.DataFrame:
        """Draw rows at random for a person to code, and to give back as `coded`.

        Parameters
        ----------
        n : int, default=200
            The number of rows, or all if there are fewer. None of them has been coded.
        random_state : int, RandomState or None, default=0

        Returns
        -------
        DataFrame
            Under the frame's index: `row`, which repeats it; `text`; the themes that were `found`;
            and `codes`, to fill with names parted by semicolons, or with "none".
        """
        if not isinstance(n, Integral) or n < 1:
            raise ValueError(f"n must be a whole number of rows from 1, not {n!r}.")
        return self._rows.sample(n, list(self.mentions), check_random_state(random_state))

    def _report(self) -> Report:
        return Report(
            self._about,
            "ThemeModel",
            rows=self._rows.coded(self._about),
            findings=self.findings,
            remarks=self.remarks,
            **self._tables,
        )

    def _page_report(self) -> Report:
        checks = self._quality and self._rows.checks(self.model, self._quality)
        diagnostics, codebook = self._rows.diagnostics(self.model), self.model.to_codebook()
        return replace(self._report(), checks=checks, diagnostics=diagnostics, codebook=codebook)

    def save_report(
        self, path: StrPath, *, title: str | None = None, with_texts: bool = True
    ) -> None:
        """Write one offline HTML page, in which every count opens its texts.

        Parameters
        ----------
        path : str or path
        title : str, optional
            The page's heading. By default it names the label.
        with_texts : bool, default=True
            Whether the page holds the texts, or a random sample of many. Without, it quotes none.
        """
        write_page(path, self._page_report(), title, with_texts)

    def save_tables(self, path: StrPath, *, with_texts: bool = True) -> None:
        """Write an Excel workbook of the rows with their themes, the mentions and the tables.

        Parameters
        ----------
        path : str or path
            Its name ends in .xlsx.
        with_texts : bool, default=True
            Whether it has the columns of text, the clauses and the quotes.
        """
        check_workbook_name(path)
        report, frame = self._report(), self._rows.frame
        if not with_texts:
            frame = frame.drop(columns=self._rows.text_columns, errors="ignore")
            report = report.without_texts()
        write_workbook(path, report, frame, self._rows.used)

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

    def _displayed(self) -> dict[str, pd.DataFrame]:
        """The leading rows under their headings, in words and rounded numbers."""
        about, parts = self._about, {}
        if not about.outcomes:
            rows = self.themes[self.themes["kind"] == "subject"][: 2 * DRIVERS_DISPLAYED]
            shares = rows[["mentions", "complaints", "praise"]].dropna(axis=1).map(percent)
            shown = shares.rename(columns={"mentions": "texts"})
            return {"What people write about": shown.assign(theme=rows["name"].map(on_one_line))}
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
        return in_notebook(f"<ul>{sentences}</ul>{framed_page(self._page_report())}")
