"""A file whose texts are never in memory together.

The model is fitted and cross-fitted on a sample of its rows. The other rows are one more fold,
which it reads without having seen its labels.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._analysis.places import Places
from slda_fast._analysis.themes import Mentioned, as_fitted
from slda_fast._evaluation.copies import Copies
from slda_fast._models.theme_model import ThemeModel, predictor_of
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.rows import TableRows, joined_texts
from slda_fast._themes.codes import Codes


@dataclass(frozen=True)
class TextStream:
    table: LabelledTable
    texts: dict[int, str]  # those in memory, by their positions among the table's rows

    @classmethod
    def read(
        cls, table: LabelledTable, columns: Iterable[Hashable]
    ) -> tuple["TextStream", pd.DataFrame, Any]:
        """The stream, and every row's cells in these columns and its labels."""
        wanted, cells, labels = list(dict.fromkeys(columns)), [], []
        texts: dict[int, str] = {}
        n_rows, named = 0, set(_names(table, table.rows))
        for chunk in table.chunks("Reading columns"):
            # A class that the sample missed needs a row too, or the model would not know it.
            new = _names(table, chunk).drop_duplicates()
            new = new[~new.isin(named)]
            named.update(new)
            is_held = chunk.frame.index.isin(table.rows.frame.index.union(new.index.unique()))
            texts.update(compress(enumerate(chunk.texts, n_rows), is_held))
            cells.append(chunk.frame.loc[:, ~chunk.frame.columns.duplicated()][wanted].copy())
            labels.append(chunk.labels)
            n_rows += len(chunk)
        return cls(table, texts), pd.concat(cells), pd.concat(labels)

    def scan(self, model: ThemeModel) -> tuple[Mentioned, Places]:
        """Read every row with a fitted model."""
        mentions = np.empty((self.table.n_rows, model.n_components_), np.float32)
        codes, places, copies, is_seen, start = [], [], [], [], 0
        for chunk in self.table.chunks("Reading mentions"):
            found, start = as_fitted(model, chunk.texts), start + len(chunk)
            mentions[start - len(chunk) : start] = found.mentions
            cells = [joined_texts(chunk.frame, [name]) for name in self.table.text_columns]
            spans = predictor_of(model).clause_spans(chunk.texts)
            places.append(Places.of(spans, found.codes.n_clauses, chunk.texts, cells))
            codes.append(found.codes)
            copies.append(found.copies)
            is_seen.append(found.is_seen)
        found = Codes.joined(codes), Copies.joined(copies), np.concatenate(is_seen)
        return Mentioned(mentions, *found), Places.joined(places)


def _names(table: LabelledTable, rows: TableRows) -> pd.Series:
    """Each class or label that a row has, under the row's number."""
    if table.task == "regress" or rows.labels.ndim > 1:
        return pd.Series(dtype=object)
    return rows.labels.explode().dropna()
