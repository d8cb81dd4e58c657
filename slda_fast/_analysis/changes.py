"""What changed: the moment, the outcome on each side of it, and the themes that account for it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from slda_fast._report.description import Change, Description
from slda_fast._statistics.changes import contributions, share_changes
from slda_fast._statistics.differences import Study, differences
from slda_fast._statistics.intervals import LEVEL, q_values
from slda_fast._statistics.outcomes import Responses
from slda_fast._statistics.shares import compare_parts
from slda_fast._statistics.shifts import Shifts, find_shifts, sharpened
from slda_fast._tables.timeline import Timeline

THE_REST = "The rest"
MOST_OUTCOMES = 20  # in which a shift is looked for


class Changed(NamedTuple):
    change: Change
    table: pd.DataFrame  # a row for each term, by number
    timeline: Timeline  # with a period that shows the change


def what_changed(
    about: Description,
    responses: Responses,
    timeline: Timeline,
    given: tuple[np.ndarray, str] | None,
    study: Study,
    stances: Study | None,
) -> Changed | None:
    """Compare the two sides that are `given`, or else those of the clearest shift, if there is one.

    That is a shift in the outcome or, failing one, in a subject's mentions.
    """
    columns, has_text = _candidates(about), responses.has_text
    moments, shifts, of_outcome = timeline.moments.codes.astype(np.intp), None, False
    if given is not None:
        sides, name = given
    else:
        good = [about.outcomes[column].good for column in columns]
        shifts = find_shifts(responses.outcomes.T[columns], moments, responses.rows, LEVEL, good)
        if of_outcome := shifts is not None:
            columns = [columns[shifts.main.column]]
        elif not (shifts := _shift_in_subjects(study, moments[has_text], bool(columns))):
            return None
        _, start, at, stop, *_ = shifts.main
        is_inside = (moments >= start) & (moments < stop)
        if of_outcome:
            clue = _clearest_term(stances or study, moments >= at, is_inside, has_text)
            outcome = responses.outcomes[:, columns[0]]
            at = sharpened(shifts.main, outcome, clue, moments, responses.rows)
        sides = np.where(is_inside, moments >= at, -1)
        name, timeline = timeline.name_at(at), timeline.showing(start, at, stop)
    if not np.isin([0, 1], sides[has_text]).all():
        if given is None:
            return None
        raise ValueError(f"change_at leaves no texts on one side of {name}.")

    of_themes = share_changes(study, sides[has_text])
    if not (given or of_outcome or of_themes["shows_change"].any()):
        return None  # the texts' length or the controls explain it
    change = Change(name, timeline.periods[sides == 1].min(), given is not None)
    if shifts is not None:
        change = _with_ends(change, shifts, timeline, of_outcome)
    if columns:
        change, column = _with_outcome(change, responses, sides, columns, of_outcome)
        weights = responses.rows.weights * (sides >= 0) * ~np.isnan(responses.outcomes[:, column])
        coverage = weights @ has_text / max(weights.sum(), 1e-12)
        table = contributions(stances or study, sides[has_text], column, coverage)
    else:
        table = of_themes if stances is None else share_changes(stances, sides[has_text])
    table["is_new"] = np.resize(of_themes["is_new"], len(table))
    new = of_themes[of_themes["is_new"]].sort_values("after", ascending=False)
    new = list(new[["topic", "before", "after"]].itertuples(index=False, name=None))
    return Changed(change._replace(new=new), table, timeline)


def with_the_rest(table: pd.DataFrame, change: Change) -> pd.DataFrame:
    """Put the largest contribution first, and last what they all leave of the change."""
    order = ["topic", "name", "stance", "kind", "parent", "before", "after", "contribution", "low"]
    order += ["high", "q_value", "shows_change", "is_new"]
    table = table.assign(stance=table.get("stance"))[order].astype({"topic": "Int64"})
    table = table.sort_values("contribution", ascending=False, key=np.abs, ignore_index=True)
    if np.isnan(rest := change.after - change.before - table["contribution"].sum()):
        return table
    row = {"name": THE_REST, "contribution": rest, "shows_change": False, "is_new": False}
    return pd.concat([table, pd.DataFrame([row])], ignore_index=True)


def _candidates(about: Description) -> list[int]:
    """Return the positions of the outcomes whose change would be news."""
    headline = about.headline
    chosen = [headline] if headline and headline.is_rate else about.reported
    if about.only_rises:
        chosen = sorted(chosen, key=lambda outcome: -outcome.mean)
    return [about.outcomes.index(outcome) for outcome in chosen[:MOST_OUTCOMES]]


def _shift_in_subjects(study: Study, moments: np.ndarray, is_second_try: bool) -> Shifts | None:
    mentioned = study.mentioned.tocsc()
    columns = (mentioned[:, k].toarray()[:, 0] for k in np.flatnonzero(~study.coding.is_tone))
    return find_shifts(columns, moments, study.rows, LEVEL / 5 if is_second_try else LEVEL)


def _clearest_term(
    study: Study, is_after: np.ndarray, is_inside: np.ndarray, has_text: np.ndarray
) -> np.ndarray:
    """Return whether each row mentions the term whose share changes most clearly, or else NaN."""
    q = q_values(compare_parts(study, is_after[has_text], is_inside[has_text]).p_value)
    mentions = np.full(len(has_text), np.nan)
    if (q <= LEVEL).any():
        mentions[has_text] = study.mentioned[:, np.nanargmin(q)].toarray()[:, 0]
    return mentions


def _with_ends(change: Change, shifts: Shifts, timeline: Timeline, of_outcome: bool) -> Change:
    main, steps = shifts.main, {step.at: step for step in shifts.steps}
    since, until = (timeline.name_at(at) if at in steps else None for at in (main.start, main.stop))
    others = [timeline.name_at(at) for at in steps if at not in (main.start, main.at, main.stop)]
    then = steps[main.stop].after if until and of_outcome else np.nan
    return change._replace(since=since, until=until, then=then, others=others * of_outcome)


def _with_outcome(
    change: Change, responses: Responses, sides: np.ndarray, columns: list[int], is_shift: bool
) -> tuple[Change, int]:
    """Add the outcome, among some, that changes most clearly, and return its position too."""
    kept = np.flatnonzero(sides >= 0)
    is_after, outcomes = sparse.csr_matrix(sides[kept, None]), responses.outcomes[kept][:, columns]
    found = differences(is_after, outcomes, responses.rows.take(kept), rates=responses.rates)
    best = int(np.argmin(np.nan_to_num(found.p_value[0], nan=1)))
    after, before, _, _, low, high, p_value = (float(values[0, best]) for values in found[:7])
    is_clear = is_shift or p_value <= LEVEL / len(columns)
    change = change._replace(before=before, after=after, low=low, high=high, is_clear=is_clear)
    return change._replace(label=responses.labels[columns[best]]), columns[best]
