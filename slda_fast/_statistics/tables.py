"""The numbers of the drivers, groups and trends tables. Nothing here needs the texts."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from slda_fast._statistics import intervals
from slda_fast._statistics.differences import Differences, Study, are_two_classes
from slda_fast._statistics.intervals import LEVEL, q_values, q_values_by_theme
from slda_fast._statistics.rows import StudyRows, indicators
from slda_fast._statistics.shares import adjusted_shares, compare_parts, shares
from slda_fast._statistics.trends import movements

# Clusters that span groups are pooled into this many blocks, which tell how the groups covary.
MAX_BLOCKS = 500
LEAST_VARIANCE_LEFT = 0.1  # by that covariance, which is itself an estimate


def drivers_table(study: Study, n_sides: int = 1) -> pd.DataFrame:
    """Return a row for each term and label, with the largest impact first.

    The terms are the themes, once for each of `n_sides`.
    """
    table = _with_q_values(_effects(study, study.differences()), study, n_sides)
    # What lowers one class's rate raises another's, so for rates only rises count as large.
    key = None if study.rates else np.abs
    return table.sort_values("impact", ascending=False, kind="stable", key=key, ignore_index=True)


def groups_table(
    study: Study, groups: pd.Categorical, rows: StudyRows | None = None, is_untested: Any = False
) -> pd.DataFrame:
    """Return the drivers within each group, each tested against the other groups together.

    `rows` has the controls that the shares allow for, if not the study's own. `is_untested` marks
    the themes whose shares cannot be compared.
    """
    table, measured = _by_part(study, groups, "group", _spanning_blocks(study.rows, groups.codes))
    n_groups, n_themes = len(groups.categories), study.mentioned.shape[1]
    of_mentions, elsewhere = np.full((2, n_groups, n_themes), np.nan)
    of_shares = replace(study, rows=rows or study.rows)
    for group in range(n_groups if n_groups > 1 else 0):
        inside = groups.codes == group
        outside = study.rows.weights * ~inside
        of_mentions[group] = compare_parts(of_shares, inside).p_value
        elsewhere[group] = np.minimum(study.mentioned.T @ (outside / outside.sum()), 1)
    of_mentions[:, np.resize(is_untested, n_themes)] = np.nan  # repeated for each stance
    of_effects, others = _compare_effects(Differences(*map(np.stack, zip(*measured, strict=True))))
    adjusted = adjusted_shares(study.mentioned, of_shares.rows, groups.codes.astype(np.intp))
    table["adjusted_mentions"] = adjusted.repeat(len(study.labels))
    table["mentions_elsewhere"] = elsewhere.repeat(len(study.labels))
    table["difference_elsewhere"] = others.ravel()
    if study.rates and are_two_classes(study.outcomes):
        # Two classes make one test, which must not count twice against those of the mentions.
        of_effects = of_effects[:, :, 1:]

    q = q_values(np.concatenate([of_mentions[:, :, None], of_effects], axis=2))
    shape = n_groups, n_themes, len(study.labels)
    table["mentions_differ"] = np.broadcast_to(q[:, :, :1] <= LEVEL, shape).ravel()
    table["effect_differs"] = np.broadcast_to(q[:, :, 1:] <= LEVEL, shape).ravel()
    table["differs"] = table["mentions_differ"] | table["effect_differs"]
    table.attrs["is_tested"] = not np.isnan(q).all()
    return table


def mention_gaps(groups: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each group and theme, with the largest excess over elsewhere first."""
    rows = groups.drop_duplicates(["group", *_term(groups)])
    gap = rows["mentions"] - rows["mentions_elsewhere"]
    # Weighted by the group's size, so that a small group's noise does not lead.
    size = gap * np.sqrt(rows["n_texts"])
    return rows.assign(gap=gap).iloc[np.argsort(-size.to_numpy(), kind="stable")]


def _term(table: pd.DataFrame) -> list[str]:
    """The columns that say what a row is about."""
    return ["topic", "stance"] if "stance" in table else ["topic"]


def _spanning_blocks(rows: StudyRows, groups: np.ndarray) -> sparse.csr_matrix:
    """Return rows × blocks, which share out the clusters that have rows in several groups."""
    spans = (rows.by_cluster @ indicators(groups.astype(np.intp))).getnnz(axis=1) > 1
    chosen = np.flatnonzero(spans[rows.clusters])
    blocks = (np.cumsum(spans) - 1)[rows.clusters[chosen]] % MAX_BLOCKS
    shape = len(rows), min(spans.sum(), MAX_BLOCKS)
    return sparse.csr_matrix((np.ones(len(chosen)), (chosen, blocks)), shape)


def _compare_effects(found: Differences) -> tuple[np.ndarray, np.ndarray]:
    """Test each group's difference against the others' mean. Return the p-values and that mean."""
    measured = ~np.isnan(found.difference)
    # The longer arm of an interval carries its allowance for small samples.
    arm = np.maximum(found.high - found.difference, found.difference - found.low)
    variance = np.where(measured, arm / intervals.t_quantile(found.freedom), 0) ** 2
    # The weights follow the groups' sizes. Estimated variances would follow the outcomes too.
    weights = np.where(measured, found.freedom, 0)

    def of_others(values: np.ndarray) -> np.ndarray:
        return np.maximum(np.sum(values, axis=0) - values, 0)

    others = np.where(measured.sum(axis=0) > 1, of_others(weights), np.nan)
    weighted = weights * np.nan_to_num(found.difference)
    elsewhere = (weighted.sum(axis=0) - weighted) / others
    others_variance = of_others(weights**2 * variance) / others**2
    apart = variance + others_variance
    freedom = apart**2 / (variance**2 / found.freedom + others_variance**2 / others)

    # Each pair of groups covaries through the clusters that they share.
    summed = np.einsum("gkl,gbkl->bkl", weights, found.block_errors)
    squares = np.einsum("gbkl,gbkl->gkl", found.block_errors, found.block_errors)
    with_others = np.einsum("gbkl,bkl->gkl", found.block_errors, summed) - weights * squares
    among_others = np.sum(weights * with_others, axis=0) - 2 * weights * with_others
    total = apart - 2 * with_others / others + among_others / others**2
    error = np.sqrt(np.maximum(total, LEAST_VARIANCE_LEFT * apart))
    return intervals.t_test((found.difference - elsewhere) / error, freedom), elsewhere


def trends_table(
    study: Study, periods: pd.Categorical, seasons: np.ndarray | None = None
) -> pd.DataFrame:
    """Return the drivers within each period, with the adjusted shares, the rises and the falls."""
    dated = np.flatnonzero(periods.codes >= 0)
    study, periods = study.take(dated), periods[dated].remove_unused_categories()
    table, _ = _by_part(study, periods, "period")
    codes = periods.codes.astype(np.intp)
    adjusted = adjusted_shares(study.mentioned, study.rows, codes)
    moves = movements(study, codes, 0 * codes if seasons is None else seasons[dated], adjusted)
    table.attrs["is_tested"] = not np.isnan(moves).all()
    table["adjusted_mentions"] = adjusted.repeat(len(study.labels))
    table["rising"] = moves.repeat(len(study.labels)) > 0
    table["falling"] = moves.repeat(len(study.labels)) < 0
    return table


def rises(trends: pd.DataFrame, way: str = "rising") -> list[dict[str, Any]]:
    """Return each rising theme's first period and its shares before and since, largest first.

    `way` may be "falling" instead.
    """
    found = []
    trends = trends.drop_duplicates(["period", *_term(trends)])
    for _, rows in trends.groupby(_term(trends), dropna=False):
        if rows[way].any():
            before, since = (
                np.average(part["adjusted_mentions"], weights=part["n_texts"])
                for _, part in rows.groupby(way)
            )
            start = rows[rows[way]].iloc[0]
            found.append(
                {column: start.get(column) for column in ("topic", "name", "stance", "kind")}
                | {"start": start["period"], "before": before, "since": since}
            )
    return sorted(found, key=lambda rise: -abs(rise["since"] - rise["before"]))


def _by_part(
    study: Study, parts: pd.Categorical, column: str, blocks: sparse.csr_matrix | None = None
) -> tuple[pd.DataFrame, list[Differences]]:
    tables, measured = [], []
    for code in range(len(parts.categories)):
        rows = np.flatnonzero(parts.codes == code)
        part = study.take(rows)
        measured.append(part.differences(None if blocks is None else blocks[rows]))
        tables.append(_effects(part, measured[-1]))
    table = _with_q_values(pd.concat(tables, ignore_index=True), study)
    table.insert(0, column, parts.categories.repeat(len(tables[0])))
    return table, measured


def _effects(study: Study, found: Differences) -> pd.DataFrame:
    """Return the rows in order of theme, then of label."""
    n_themes, n_labels = found.difference.shape
    share = shares(study.mentioned, study.rows)
    low, high = share.interval()
    weights, coding = study.rows.weights, study.coding
    of_themes = {
        "topic": np.arange(n_themes),
        "n_texts": np.full(n_themes, len(study.rows)),
        "n_mentions": study.mentioned.getnnz(axis=0).astype(np.int64),
        "mentions": share.share,
        "mentions_low": low,
        "mentions_high": high,
        "mentions_per_clause": coding.counts.T @ weights / (coding.n_clauses @ weights),
    }
    of_cells = {
        "outcome_with": found.outcome_with,
        "outcome_without": found.outcome_without,
        "raw_difference": found.outcome_with - found.outcome_without,
        "difference": found.difference,
        "low": found.low,
        "high": found.high,
        "impact": share.share[:, None] * found.difference,
        "p_value": found.p_value,
    }
    table = pd.DataFrame(
        {name: values.repeat(n_labels) for name, values in of_themes.items()}
        | {name: values.ravel() for name, values in of_cells.items()}
    )
    table.insert(1, "label", study.labels * n_themes)
    return table


def _with_q_values(table: pd.DataFrame, study: Study, n_sides: int = 1) -> pd.DataFrame:
    by_side = table["p_value"].to_numpy().reshape(n_sides, -1, max(len(study.labels), 1))
    q = np.ravel(np.hsplit(q_values_by_theme(np.hstack(list(by_side))), n_sides))
    return table.assign(q_value=q, shows_effect=q <= LEVEL)
