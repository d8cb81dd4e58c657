"""What an analysis was about: its columns and outcomes, by the names that a reader sees."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from slda_fast._report.formats import Units

_ANSWERS = {"yes", "no", "y", "n", "true", "false"}


@dataclass(frozen=True)
class Outcome(Units):
    """One class's rate, or one number's mean."""

    label: Any  # as in the tables' `label` column
    column: str  # the name of the column that it comes from
    mean: float
    good: int = 0  # 1 if more of it is better, -1 if worse, and 0 if neither or unknown
    is_nps: bool = False

    @property
    def unit(self) -> str:
        return " points" if self.is_nps else super().unit

    @property
    def decimals(self) -> int:
        return 1 if self.is_nps else super().decimals

    def level(self, value: float) -> str:
        return self.change(value) if self.is_nps else super().level(value)

    @property
    def needs_column(self) -> bool:
        """Whether the label says nothing alone, as with 1 or "yes"."""
        return _says_little(self.label)

    @property
    def name(self) -> str:
        if self.label is None:
            return self.column
        return f"{self.column} = {self.label}" if self.needs_column else str(self.label)

    @property
    def measure(self) -> str:
        if self.is_nps:
            return "the NPS"
        return f"the {'rate of' if self.is_rate else 'mean'} “{self.name}”"

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if self.label is None else table[table["label"] == self.label]


def _says_little(value: Any) -> bool:
    text = str(value).lower()
    return text in _ANSWERS or text.lstrip("-").replace(".", "", 1).isdigit()


class Change(NamedTuple):
    """The moment that `changes` is about, and an outcome on each side of it."""

    name: str  # such as "1 December 2021" or "version 4.0.0"
    period: Any  # the first after it
    is_given: bool
    since: str | None = None  # an earlier shift, from which the rows count as before
    until: str | None = None  # a later one, up to which they count as after
    label: Any = None
    before: float = np.nan
    after: float = np.nan
    low: float = np.nan  # of after less before
    high: float = np.nan
    is_clear: bool = False
    then: float = np.nan  # the outcome from `until` on
    others: Sequence[str] = ()  # the moments of its other shifts
    new: Sequence[tuple[int, float, float]] = ()  # each new theme, and its shares before and after


@dataclass(frozen=True)
class Description:
    """The columns of an analysis, by name, and its outcomes."""

    label: str | None
    outcomes: list[Outcome]
    two_classes: bool
    n_texts: int
    share_with_theme: float
    controls: list[str]
    by: list[Any] = field(default_factory=list)
    time: str | None = None
    period: str | None = None
    cluster: str | None = None
    weights: str | None = None
    cross_fitted: bool = True
    inseparable: Sequence[int] = ()  # themes that the others and the controls stand in for
    groups_tested: Sequence[Any] = ()  # those of `by` that have two groups large enough to compare
    groups_by_language: Sequence[Any] = ()  # those of `by` that the texts' language decides
    trends_tested: bool = False  # whether the late periods and those before are
    metric: str = "mean"
    change: Change | None = None
    deciding_words: Sequence[str] = ()  # that all but decide the label
    deciding_controls: Sequence[str] = ()

    @property
    def reported(self) -> list[Outcome]:
        """Two classes mirror each other, so one is shown: 1 or "yes", or else the rarer."""
        if not self.two_classes:
            return self.outcomes
        first, second = self.outcomes
        return [first if first.mean < second.mean and not second.needs_column else second]

    @property
    def headline(self) -> Outcome | None:
        """The outcome in which the stances' costs and gains are told. None with no direction."""
        directed = [outcome for outcome in self.reported if outcome.good]
        if not (directed and self.only_rises):
            return next(iter(directed), None)
        # Of several classes, the commonest that is the only good one or the only bad one.
        sides = Counter(outcome.good for outcome in directed)
        return max(directed, key=lambda outcome: (sides[outcome.good] == 1, outcome.mean))

    @property
    def only_rises(self) -> bool:
        """What lowers one class's rate raises another's, so several classes show only rises."""
        return len(self.reported) > 1 and self.outcomes[0].is_rate

    @property
    def has_dates(self) -> bool:
        return self.period not in (None, "period", "version")

    @property
    def trend_controls(self) -> list[str]:
        return [name for name in self.controls if name != self.time]

    def outcome(self, label: Any) -> Outcome:
        for outcome in self.outcomes:
            if outcome.label == label:
                return outcome
        known = [outcome.label for outcome in self.outcomes]
        raise ValueError(f"There is no label {label!r}. The labels are {known}.")

    def ranked(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the reported rows: drivers first, subjects before tone, and then by impact."""
        if self.two_classes:
            table = self.reported[0].rows(table)
        size = table["impact"] if self.only_rises else table["impact"].abs()
        if len(self.outcomes) > 1 and not self.outcomes[0].is_rate:
            deviations = {outcome.label: outcome.deviation or 1 for outcome in self.outcomes}
            size /= table["label"].map(deviations).astype(float)
        table = table.assign(size=size, is_driver=table["shows_effect"] & (size > 0))
        order = ["is_driver", "kind", "size"]
        return table.sort_values(order, ascending=[False, True, False], kind="stable")

    def leading(self, stances: pd.DataFrame, stance: str, kind: str = "subject") -> pd.DataFrame:
        """Return the headline's rows of one stance: drivers first, and then by cost or gain.

        A narrow driver follows its parent, whose impact includes its own, and `is_nested`.
        """
        assert self.headline is not None
        rows = self.headline.rows(stances)
        rows = rows[(rows["stance"] == stance) & (rows["kind"] == kind)]
        size = rows["impact"] * self.headline.good * (1 if stance == "praise" else -1)
        is_driver = rows["shows_effect"] & (size > 0)
        of_parent = rows["parent"].map(size[is_driver].set_axis(rows["topic"][is_driver]))
        is_nested = is_driver & of_parent.notna()
        rows = rows.assign(size=size, is_driver=is_driver, is_nested=is_nested)
        family = of_parent.astype(float).where(is_nested, size).fillna(-np.inf)
        head = np.where(is_nested, rows["parent"].fillna(-1), rows["topic"])
        return rows.iloc[np.lexsort([-size, is_nested, head, -family, ~is_driver])]

    def group_name(self, by: Any, group: Any) -> str:
        return f"{by} = {group}" if _says_little(group) else str(group)

    def period_name(self, period: Any) -> str:
        if self.period == "week":
            return f"the week of {period.start_time:%Y-%m-%d}"
        if not self.has_dates:
            return f"{self.time} {period}"
        if self.period == "day":
            return f"{period.day} {period.strftime('%B %Y')}"
        return period.strftime("%B %Y") if self.period == "month" else str(period)
