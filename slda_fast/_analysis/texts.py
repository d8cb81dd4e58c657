"""The rows' texts: those of a frame, or of a file whose texts are never in memory together.

For such a file the model is fitted and cross-fitted on a sample of the rows. The other rows are
one more fold, which it reads without having seen its labels.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._analysis.answers import AnswerFilter
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.rows import TableRows, joined_texts
from slda_fast._text.inputs import as_strings

Columns = list[list[str]]


def joined(columns: Columns) -> list[str]:
    return columns[0] if len(columns) == 1 else as_strings(np.array(columns, object).T)


@dataclass(frozen=True)
class RowTexts:
    """The texts, less what is no answer."""

    held: Any  # those in memory, by their rows' positions: a list, or a stream's dict
    has_text: np.ndarray
    answers: AnswerFilter
    source: Columns | LabelledTable

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, names: Iterable[Hashable]) -> "RowTexts":
        given = [as_strings(frame[name]) for name in names]
        answers = AnswerFilter.learn(given)
        texts = joined(columns := list(map(answers, given)))
        return cls(texts, _are_filled(texts), answers, columns)

    @classmethod
    def of_stream(
        cls,
        table: LabelledTable,
        columns: Iterable[Hashable],
        is_coded: Callable[[pd.DataFrame], Any],
    ) -> tuple["RowTexts", pd.DataFrame, Any]:
        """Also return every row's cells in these columns, and its labels. Coded rows are held."""
        wanted, cells, labels, has_text = list(dict.fromkeys(columns)), [], [], []
        answers = AnswerFilter.learn(_cells(table, table.rows))
        in_sample = _are_filled(joined(_cells(table, table.rows, AnswerFilter(answers.formulas))))
        held: dict[int, str] = {}
        n_rows, named = 0, set(_names(table, table.rows.labels[in_sample]))
        for chunk in table.chunks("Reading columns"):
            texts = joined(_cells(table, chunk, answers))
            has_text.append(_are_filled(texts))
            # A class that the sample missed needs a row too, or the model would not know it.
            new = _names(table, chunk.labels[has_text[-1]]).drop_duplicates()
            new = new[~new.isin(named)]
            named.update(new)
            is_held = chunk.frame.index.isin(table.rows.frame.index.union(new.index.unique()))
            held.update(compress(enumerate(texts, n_rows), is_held | is_coded(chunk.frame)))
            cells.append(chunk.frame.loc[:, ~chunk.frame.columns.duplicated()][wanted].copy())
            labels.append(chunk.labels)
            n_rows += len(chunk)
        found = cls(held, np.concatenate(has_text), answers, table)
        return found, pd.concat(cells), pd.concat(labels)

    @property
    def is_streamed(self) -> bool:
        return isinstance(self.source, LabelledTable)

    def chunks(self) -> Iterator[Columns]:
        """Yield the columns of all the rows, in order."""
        if not isinstance(table := self.source, LabelledTable):
            yield table
            return
        for chunk in table.chunks("Reading mentions"):
            yield _cells(table, chunk, AnswerFilter(self.answers.formulas))


def _are_filled(texts: list[str]) -> np.ndarray:
    return np.fromiter(map(bool, texts), bool, len(texts))


def _cells(table: LabelledTable, rows: TableRows, answers: Any = list) -> Columns:
    return [answers(joined_texts(rows.frame, [name])) for name in dict.fromkeys(table.text_columns)]


def _names(table: LabelledTable, labels: pd.Series | pd.DataFrame) -> pd.Series:
    """Each class or label that a row has, under the row's number."""
    if table.task == "regress" or labels.ndim > 1:
        return pd.Series(dtype=object)
    return labels.explode().dropna()
