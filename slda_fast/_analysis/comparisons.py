"""The tables by group and by period."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._analysis.giveaways import deciding_controls
from slda_fast._analysis.inputs import LANGUAGE, Covariates
from slda_fast._statistics.differences import Study
from slda_fast._statistics.outcomes import Responses
from slda_fast._statistics.rows import StudyRows
from slda_fast._statistics.tables import groups_table, trends_table
from slda_fast._tables.timeline import Timeline

_GROUPS_CHECKED = 10


class Comparisons:
    """`units` are the clusters of the rows with a text."""

    def __init__(self, columns: Covariates, units: np.ndarray, time: Hashable | None) -> None:
        self._columns, self._units, self._time = columns, units, time

    @cached_property
    def timed_rows(self) -> StudyRows:
        return self._columns.rows(self._units, without=[self._time])

    @cached_property
    def _groups(self) -> dict[Hashable, tuple[pd.Categorical, StudyRows, Any]]:
        """Each column's groups, the rows by which their shares are compared, and the themes that
        cannot be, since they have one language and the groups go by language.

        A control that decides the group, as a product does its department, would leave no two
        rows to compare.
        """
        found, columns = {}, self._columns
        for by, groups in columns.groups.items():
            groups = groups[columns.has_text].remove_unused_categories()
            largest = np.argsort(-np.bincount(groups.codes))[:_GROUPS_CHECKED]
            deciding = deciding_controls(columns.controls, 1.0 * (groups.codes[:, None] == largest))
            rows = columns.rows(self._units, without=[by, *deciding])
            found[by] = groups, rows, LANGUAGE in deciding and columns.is_in_one
        return found

    @property
    def groups_by_language(self) -> list[Hashable]:
        return [by for by, (*_, is_untested) in self._groups.items() if np.any(is_untested)]

    def groups(self, study: Study) -> pd.DataFrame | None:
        tables = {by: groups_table(study, *parts) for by, parts in self._groups.items()}
        if not tables:
            return None
        tested = [by for by, table in tables.items() if table.attrs.pop("is_tested")]
        for by, table in tables.items():
            table.insert(0, "by", [by] * len(table))
            if len(tables) > 1:  # so that 1 and True, or 1 and 1.5, stay as they are
                table["group"] = table["group"].astype(object)
        table = pd.concat(tables.values(), ignore_index=True)
        table.attrs["tested"] = tested
        return table

    def trends(self, study: Study, timeline: Timeline) -> pd.DataFrame:
        has_text, study = self._columns.has_text, replace(study, rows=self.timed_rows)
        return trends_table(study, timeline.periods[has_text], timeline.seasons[has_text])

    def outcomes(self, responses: Responses, timeline: Timeline | None) -> pd.DataFrame:
        """Return the rows of all, then those of each group, and then those of each period."""
        kinds = [(None, "group", pd.Categorical(np.zeros(len(responses.rows))))]
        kinds += [(by, "group", groups) for by, groups in self._columns.groups.items()]
        kinds += [(None, "period", timeline.periods)] if timeline else []
        tables: list[pd.DataFrame] = []
        for by, column, parts in kinds:
            parts = parts.remove_unused_categories()
            table = responses.table(parts.codes.astype(np.intp))
            keys = {"by": [by] * len(table), "group": None, "period": None}
            if tables:
                keys[column] = parts.categories[table.index].astype(object).to_numpy()
            keys = pd.DataFrame(keys, range(len(table)), dtype=object)
            tables.append(pd.concat([keys, table.reset_index(drop=True)], axis=1))
        return pd.concat(tables, ignore_index=True)
