"""The plain result that the page and the workbook show. `analyze` and every model make one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from slda_fast._evaluation.metrics import Scores
from slda_fast._report.description import Description, Outcome


class Facet(NamedTuple):
    """A column by which a reader can narrow the texts."""

    heading: str
    values: pd.Categorical


def label_facet(heading: str, outcomes: Sequence[Outcome], values: np.ndarray) -> Facet:
    """Put each row's label in words. `values` is rows × outcomes, with NaN for a missing cell."""
    names = ["" if outcome.label is None else str(outcome.label) for outcome in outcomes]

    def in_words(row: np.ndarray) -> str | None:
        if not (is_known := ~np.isnan(row)).any():
            return None
        if outcomes[0].is_rate:
            return ", ".join(compress(names, row == 1)) or "no label"
        pairs = compress(zip(names, row, strict=True), is_known)
        return ", ".join(f"{name} {value:.6g}".strip() for name, value in pairs)

    # Rows that differ have different random projections.
    keys = np.nan_to_num(values, nan=-np.pi) @ np.random.default_rng(0).random(len(outcomes))
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    shown = pd.Series([in_words(values[row]) for row in firsts], dtype=object)
    order = shown.dropna().unique()
    categories = sorted(order) if outcomes[0].is_rate else order
    return Facet(heading, pd.Categorical(shown, categories)[inverse])


@dataclass(frozen=True)
class CodedRows:
    """The rows that count, and what each of them mentions."""

    index: pd.Index  # their names in the user's table
    texts: Mapping[int, str]  # by position; of a stream, only those in memory
    # A row for each mention, in order of `position`, with `topic`, `stance`, `start` and `end`.
    mentions: pd.DataFrame
    facets: Mapping[str, Facet]  # under "label", "period", or "by " and a column
    unmasked: bool

    @property
    def first_mentions(self) -> np.ndarray:
        """Where each row's mentions start, and then where the last row's end."""
        return np.searchsorted(self.mentions["position"], np.arange(len(self.index) + 1))


@dataclass(frozen=True)
class Checks:
    """How well a model predicts rows that it has not seen."""

    scores: Scores
    confusion: list[list[int]] | None = None
    mistakes: list[dict[str, Any]] | None = None
    predicted: np.ndarray | None = None  # each row's class as a string, if `confusion` counts it
    baselines: Mapping[str, float] = field(default_factory=dict)
    holdout_scores: Scores | None = None


@dataclass(frozen=True)
class Report:
    """The tables have the columns of `Analysis`'s. A section appears only if its table exists."""

    about: Description
    model_name: str
    themes: pd.DataFrame
    drivers: pd.DataFrame
    rows: CodedRows
    of_shares: bool = False  # whether an effect is that of a topic's share, and not of a mention
    findings: Sequence[str] = ()
    remarks: Sequence[str] = ()
    checks: Checks | None = None
    diagnostics: pd.DataFrame | None = None
    codebook: pd.DataFrame | None = None
    stances: pd.DataFrame | None = None
    outcomes: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None
    groups: pd.DataFrame | None = None
    stance_groups: pd.DataFrame | None = None
    trends: pd.DataFrame | None = None
    stance_trends: pd.DataFrame | None = None
    accuracy: pd.DataFrame | None = None

    def without_texts(self) -> "Report":
        """Return the same figures with no text, quote or mistake."""
        tables: dict[str, Any] = {
            name: table.drop(columns="quotes", errors="ignore")
            for name, table in vars(self).items()
            if isinstance(table, pd.DataFrame)
        }
        checks = self.checks and replace(self.checks, mistakes=None)
        return replace(self, rows=replace(self.rows, texts={}), checks=checks, **tables)
