"""The numbers of the drivers, groups and trends tables. Nothing here needs the texts."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from slda_fast._statistics import intervals
from slda_fast._statistics.differences import Differences, Study, are_two_classes, differences
from slda_fast._statistics.intervals import LEVEL, q_values
from slda_fast._statistics.rows import StudyRows, indicators
from slda_fast._statistics.shares import (
    Gap,
    adjusted_shares,
    allowing_for_length,
    compare_shares,
    shares,
)

# Clusters that span groups are pooled into this many blocks, which tell how the groups covary.
MAX_BLOCKS = 500
LEAST_VARIANCE_LEFT = 0.1  # by that covariance, which is itself an estimate


def drivers_table(study: Study) -> pd.DataFrame:
    """Return a row for each theme and label, with the largest impact first."""
    table = _with_q_values(_effects(study, study.differences()))
    # What lowers one class's rate raises another's, so for rates only rises count as large.
    key = None if study.rates else np.abs
    return table.sort_values("impact", ascending=False, kind="stable", key=key, ignore_index=True)


def groups_table(study: Study, groups: pd.Categorical) -> pd.DataFrame:
    """Return the drivers within each group, each tested against the other groups together."""
    table, measured = _by_part(study, groups, "group", _spanning_blocks(study.rows, groups.codes))
    n_groups, n_themes = len(groups.categories), study.mentioned.shape[1]
    of_mentions, elsewhere = np.full((2, n_groups, n_themes), np.nan)
    unseen = study.take(np.flatnonzero(~study.is_seen))
    for group in range(n_groups if n_groups > 1 else 0):
        inside = groups.codes == group
        test = partial(compare_shares, inside=inside[~study.is_seen])
        of_mentions[group] = allowing_for_length(unseen, test).p_value
        elsewhere[group] = shares(study.mentioned, study.rows, ~inside).share
    of_effects, others = _compare_effects(Differences(*map(np.stack, zip(*measured, strict=True))))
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


def trends_table(study: Study, periods: pd.Categorical) -> pd.DataFrame:
    """Return the drivers within each period, with the adjusted shares and the rises."""
    dated = np.flatnonzero(periods.codes >= 0)
    study, periods = study.take(dated), periods[dated].remove_unused_categories()
    table, _ = _by_part(study, periods, "period")
    codes, n_periods = periods.codes.astype(np.intp), len(periods.categories)
    adjusted = adjusted_shares(study.mentioned, study.rows, codes)
    rising, q = np.zeros(adjusted.shape, dtype=bool), np.array(np.nan)
    if n_periods > 1:
        since = _onsets(adjusted, np.bincount(codes, study.rows.weights))
        q = _test_rises(study, codes)
        rising = (q <= LEVEL) & (np.arange(n_periods)[:, None] >= since)
    table.attrs["is_tested"] = not np.isnan(q).all()
    table["adjusted_mentions"] = adjusted.repeat(len(study.labels))
    table["rising"] = rising.repeat(len(study.labels))
    return table


def rises(trends: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each rising theme's first period and its shares before and since, largest first."""
    found = []
    for _, rows in trends.drop_duplicates(["period", *_term(trends)]).groupby(_term(trends)):
        if rows["rising"].any():
            before, since = (
                np.average(part["adjusted_mentions"], weights=part["n_texts"])
                for _, part in rows.groupby("rising")
            )
            start = rows[rows["rising"]].iloc[0]
            found.append(
                {column: start.get(column) for column in ("topic", "name", "stance", "kind")}
                | {"start": start["period"], "before": before, "since": since}
            )
    return sorted(found, key=lambda rise: rise["before"] - rise["since"])


def _test_rises(study: Study, periods: np.ndarray) -> np.ndarray:
    """Test the last period, and the last quarter of the periods, against those before: q-values."""
    n_periods, p_values = periods.max() + 1, []

    def test(mentioned: sparse.csr_matrix, rows: StudyRows, recent: np.ndarray) -> Gap:
        outcomes = mentioned.astype(np.float32).toarray()
        outcomes[study.is_seen] = np.nan
        found = differences(sparse.csr_matrix(recent[:, None]), outcomes, rows, rates=True)
        return Gap(found.difference[0], found.p_value[0])

    for n_recent in {1, max(1, round(n_periods / 4))}:
        gap = allowing_for_length(study, partial(test, recent=periods >= n_periods - n_recent))
        p_values.append(np.where(gap.size < 0, 1, gap.p_value))
    # Falls are not reported, so the two-sided p-values already allow for the two tests.
    return q_values(np.fmin.reduce(p_values))


def _onsets(adjusted: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the period from which each theme's share stands out most from those before it."""
    before = np.cumsum(sizes)[:-1, None]
    after = sizes.sum() - before
    centred = adjusted - sizes @ adjusted / sizes.sum()
    shortfall = -np.cumsum(sizes[:, None] * centred, axis=0)[:-1]
    return np.argmax(shortfall / np.sqrt(before * after), axis=0) + 1


def _by_part(
    study: Study, parts: pd.Categorical, column: str, blocks: sparse.csr_matrix | None = None
) -> tuple[pd.DataFrame, list[Differences]]:
    tables, measured = [], []
    for code in range(len(parts.categories)):
        rows = np.flatnonzero(parts.codes == code)
        part = study.take(rows)
        measured.append(part.differences(None if blocks is None else blocks[rows]))
        tables.append(_effects(part, measured[-1]))
    table = _with_q_values(pd.concat(tables, ignore_index=True))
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


def _with_q_values(table: pd.DataFrame) -> pd.DataFrame:
    q = q_values(table["p_value"].to_numpy())
    return table.assign(q_value=q, shows_effect=q <= LEVEL)
