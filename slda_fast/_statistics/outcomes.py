"""The outcome and the volume of rows: over all, by group and by period."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from slda_fast._statistics import intervals
from slda_fast._statistics.intervals import Side
from slda_fast._statistics.rows import StudyRows

LEAST_PROMOTER, MOST_DETRACTOR = 9, 6


def net_promoter_points(scores: np.ndarray, column: str) -> np.ndarray:
    """Return 100 for a promoter, −100 for a detractor and 0 between. Their mean is the NPS."""
    known = scores[~np.isnan(scores)]
    if len(wrong := known[~np.isin(known, np.arange(11))]):
        raise ValueError(
            f"An NPS needs whole scores from 0 to 10, and {column!r} has {wrong[0]:g}."
        )
    if known.max(initial=0) <= 5:
        raise ValueError(f"An NPS needs a scale from 0 to 10, and {column!r} has no score above 5.")
    points = 100.0 * (scores >= LEAST_PROMOTER) - 100.0 * (scores <= MOST_DETRACTOR)
    return np.where(np.isnan(scores), np.nan, points)


@dataclass(frozen=True)
class Responses:
    """Every row's outcomes, whether or not it has a text."""

    outcomes: np.ndarray  # rows × labels, with NaN for a missing cell
    labels: list[Any]
    rates: bool
    has_text: np.ndarray
    rows: StudyRows

    def table(self, parts: np.ndarray) -> pd.DataFrame:
        """Return a row for each part and label. `parts` are codes, with -1 for a row of none."""
        n_parts, is_inside = parts.max() + 1, parts >= 0
        tables = []
        for label, values in zip(self.labels, self.outcomes.T, strict=True):
            counts = is_inside & ~np.isnan(values)
            mean, low, high = self._means(values, parts, counts)
            columns = {
                "part": np.arange(n_parts),
                "label": [label] * n_parts,
                "n_rows": np.bincount(parts[is_inside]),
                "n_texts": np.bincount(parts[is_inside & self.has_text], minlength=n_parts),
                "n_outcomes": np.bincount(parts[counts], minlength=n_parts),
                "outcome": mean,
                "outcome_low": low,
                "outcome_high": high,
                "outcome_of_texts": self._means(values, parts, counts & self.has_text)[0],
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables).sort_values("part", kind="stable").set_index("part")

    @np.errstate(divide="ignore", invalid="ignore")
    def _means(self, values: np.ndarray, parts: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return each part's weighted mean, and the ends of its interval by the sandwich."""
        shape = parts.max() + 1, self.rows.n_clusters
        if not counts.any():
            return np.full((3, shape[0]), np.nan)
        values, parts, weights = values[counts], parts[counts], self.rows.weights[counts]

        def by_cluster(terms: np.ndarray) -> sparse.csr_matrix:
            return sparse.csr_matrix((terms, (parts, self.rows.clusters[counts])), shape)

        def squares(terms: np.ndarray) -> np.ndarray:
            return by_cluster(terms).power(2) @ np.ones(shape[1])

        totals = np.bincount(parts, weights, shape[0])
        mean = np.bincount(parts, weights * values, shape[0]) / totals
        shares, n_clusters = weights / totals[parts], by_cluster(weights).getnnz(axis=1)
        variance = squares(shares * (values - mean[parts])) * n_clusters / (n_clusters - 1)
        size = Side(1 / np.bincount(parts, shares**2, shape[0]), 1 / squares(shares))
        quantile = intervals.t_quantile(np.maximum(size.clusters - 1, 1))
        if self.rates:
            effective = size.rows / intervals.design_effect(variance, (mean, size))
            ends = intervals.wilson(mean, effective, quantile)
        else:
            # Ten rows that all give five stars have no variance, so one is imagined to differ.
            margin = quantile * np.sqrt(np.maximum(variance, values.var() / size.rows**2))
            ends = np.clip([mean - margin, mean + margin], values.min(), values.max())
        return np.array([mean, *np.where(n_clusters > 1, ends, np.nan)])
