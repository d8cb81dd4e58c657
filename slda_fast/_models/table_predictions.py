"""A table's rows with a model's predictions beside them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from slda_fast._files import StrPath
from slda_fast._tables.cells import as_text
from slda_fast._tables.readers.table import DataRows, open_table
from slda_fast._tables.remarks import counted
from slda_fast._tables.rows import joined_texts
from slda_fast._targets import Target

if TYPE_CHECKING:
    from slda_fast._models.base import BaseTextModel


class TablePredictions:
    """One pass over a file, in chunks. The counts and `remarks` are complete after it."""

    def __init__(
        self,
        model: BaseTextModel,
        path: StrPath,
        text: Sequence[str],
        with_topics: bool,
        **options: Any,
    ) -> None:
        self._model, self._with_topics = model, with_topics
        self._table = open_table(path, text, **options)
        self._text_columns = self._table.columns_named(text)
        self.n_rows = self.n_without_known_words = 0
        self.remarks: list[str] = []

    def __iter__(self) -> Iterator[pd.DataFrame]:
        suffix, data_rows = "", DataRows(self._table, keep_totals=True)
        for chunk in data_rows:
            added = self._columns(joined_texts(chunk, self._text_columns))
            suffix = _free_suffix(list(added), self._table.columns)
            self.n_rows += len(chunk)
            self.n_without_known_words += int(np.sum(added["known_words"] == 0))
            yield pd.concat([chunk, pd.DataFrame(added, chunk.index).add_suffix(suffix)], axis=1)
        self.remarks += data_rows.remarks + self._table.describe_columns(self._text_columns)
        if suffix:
            self.remarks.append(
                f"{self._table.path} already uses our column names, so ours end in {suffix}."
            )
        if self.n_without_known_words:
            rows = counted(self.n_without_known_words, "row")
            self.remarks.append(f"The model knows no word of {rows}: see known_words.")

    def _columns(self, texts: list[str]) -> dict[str, Any]:
        inference = self._model.infer(texts)
        target = inference.target
        known_words = inference.lengths.astype(np.int64)

        columns: dict[str, Any] = self._predictions(target, inference.predictions)
        if target.is_rate and target.names is not None:
            for name, column in zip(target.names, inference.expected.T, strict=True):
                columns[f"probability_{name}"] = column
        columns["top_topic"] = pd.arrays.IntegerArray(inference.top_topics, known_words == 0)
        columns["known_words"] = known_words
        if self._with_topics:
            columns |= {f"topic_{k}": column for k, column in enumerate(inference.proportions.T)}
        return columns

    def _predictions(self, target: Target, predictions: np.ndarray) -> dict[str, np.ndarray]:
        """Written as the training labels were: in a column each, or as a list in one cell."""
        if predictions.ndim == 2:
            names = target.names_at(np.arange(target.n_outputs))
            return {f"prediction_{name}": predictions[:, i] for i, name in enumerate(names)}
        if target.form == "column":
            return {"prediction": predictions}
        separator = getattr(self._model, "label_separator_", None)
        cells = [
            separator.join(map(str, labels)) if separator else as_text(labels)
            for labels in map(sorted, predictions)
        ]
        return {"prediction": np.array(cells, dtype=object)}


def _free_suffix(added: Sequence[str], taken: Sequence[str]) -> str:
    """Nothing, or the first of _2, _3, … that sets all the added names apart from the input's."""
    suffix, number = "", 1
    while any(name + suffix in taken for name in added):
        number += 1
        suffix = f"_{number}"
    return suffix
