"""`slda-fast fit --stream`: DATA is read a chunk at a time, and only a sample stays in memory."""

from __future__ import annotations

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._cli import data
from slda_fast._cli.data import RowList, Rows
from slda_fast._cli.output import check_output, note
from slda_fast._data.readers.labels import infer_task
from slda_fast._execution.checkpoint import read_checkpoint
from slda_fast._limits import MAX_CLASSES
from slda_fast._progress import progress_bar
from slda_fast._text import TextModel
from slda_fast._text.inputs import as_strings
from slda_fast._text.stream import LabelSummary, fit_stream, learn_vocabulary

if TYPE_CHECKING:
    import pandas as pd

# The rows kept in memory. The task is inferred from them, and the held-out rows are among them.
SAMPLE_ROWS = 25_000
_MOST_SPELLINGS = 2 * MAX_CLASSES
# Every digit but a leading zero. Numbers that differ only in these are read alike.
_DIGIT = re.compile(r"(?<=\d)\d|[1-9]")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("large files").add_argument
    add(
        "--stream",
        action="store_true",
        help="keep the word counts in temporary files and not in memory; --holdout is then a "
        f"share of at most {SAMPLE_ROWS:,} rows",
    )
    add(
        "--checkpoint",
        metavar="FILE",
        type=Path,
        help="keep progress in this file; after a kill, the same command resumes from it",
    )


def check_options(args: argparse.Namespace) -> None:
    if args.stream and args.stability:
        raise ValueError("--stability refits from memory, so it cannot go with --stream.")
    if args.checkpoint:
        check_output(args.checkpoint, args.data, args.output, args.save_holdout, args.report)
        # The fit opens it only after every pass over DATA.
        if read_checkpoint(args.checkpoint).get("progress"):
            note(f"Found progress in {args.checkpoint}: the fit will resume once DATA is read.")


class StreamedRows:
    """The rows of DATA that have text. Making one reads the file, and says what was found."""

    def __init__(self, args: argparse.Namespace) -> None:
        import pandas as pd

        self._args = args
        self._table, self._text_columns, self._label = data.open_labelled(args)
        self.n_rows = self._n_read = 0
        self._totals = self._textless = self._blank = RowList()
        self._spellings: Counter[str] = Counter()
        self._forms: dict[str, tuple[int, str]] = {}  # the first row and cell of each

        frame = self._survey()
        data.note_rows(self._table, self._text_columns, self._n_read, self._totals, self._textless)
        self._task = args.task or infer_task(frame[self._label], self._label)
        read_labels = self._read_classes if self._task == "classify" else self._read_numbers
        # The rows of each class; or of each number in the sample, scaled up to the file.
        values, self.label_sizes, unlabelled = read_labels(frame)
        data.note_unlabelled(unlabelled, self.n_rows, self._label)
        self._n_unlabelled = unlabelled.count

        labels = pd.Series(values, index=frame.index, name=self._label, dtype=values.dtype)
        n_skipped = self._n_read - self.n_rows
        self.sample = Rows(
            self._table, frame, self._text_columns, self._label, self._task, labels, n_skipped
        )

    def fit(self, model: TextModel, held_out: Rows) -> None:
        """Fits on every row but the held-out ones."""
        sizes = self.label_sizes.sub(held_out.labels.value_counts(), fill_value=0)
        sizes = sizes.reindex(self.label_sizes.index)
        labels = np.array([*sizes.index, np.nan], dtype=object)
        keys = np.arange(len(sizes)) if self._task == "classify" else sizes.index
        summary = LabelSummary(
            labels, np.append(keys, np.nan), np.append(sizes, self._n_unlabelled)
        )

        def training(description: str) -> Iterator[tuple[list[str], pd.DataFrame]]:
            for chunk in self._chunks(description):
                chunk = chunk.drop(held_out.frame.index, errors="ignore")
                if len(chunk):
                    yield as_strings(chunk, self._text_columns), chunk

        n_texts = self.n_rows - len(held_out.labels)
        learn_vocabulary(model, (texts for texts, _ in training("Finding words")), n_texts)
        batches = ((texts, self._keys(chunk)) for texts, chunk in training("Counting words"))
        fit_stream(model, batches, summary, self._args.checkpoint)
        model.text_columns_, model.label_column_ = self._text_columns, self._label

    def _read(self, description: str) -> Iterator[pd.DataFrame]:
        with progress_bar(description, self._n_read, int(not self._args.quiet)) as bar:
            for chunk in self._table.chunks():
                yield chunk
                bar.update(len(chunk))

    def _chunks(self, description: str) -> Iterator[pd.DataFrame]:
        for chunk in self._read(description):
            chunk = chunk.drop(list(self._totals.first), errors="ignore")
            yield chunk[data.has_text(chunk, self._text_columns)]

    def _survey(self) -> pd.DataFrame:
        """Counts rows and spellings, and returns a random sample, of labelled rows if it can."""
        import pandas as pd

        rng = np.random.default_rng(self._args.seed)
        sample, ranks = None, np.empty(0)
        for chunk, following in pairwise(chain(self._read("Reading"), [None])):
            assert chunk is not None
            self._n_read += len(chunk)
            if following is None:
                chunk, self._totals = data.without_totals(chunk)
            has_text = data.has_text(chunk, self._text_columns)
            self._textless = self._textless.plus(chunk.index[~has_text])
            chunk = chunk[has_text]
            self.n_rows += len(chunk)

            cells = chunk[self._label]
            is_blank = np.array([not cell.strip() for cell in cells], dtype=bool)
            self._blank = self._blank.plus(chunk.index[is_blank])
            self._tally(cells)
            ranks = np.append(ranks, rng.random(len(chunk)) + is_blank)
            kept = np.sort(np.argsort(ranks)[:SAMPLE_ROWS])
            sample, ranks = pd.concat([sample, chunk]).iloc[kept], ranks[kept]
        return sample

    def _tally(self, cells: pd.Series) -> None:
        if len(self._spellings) <= _MOST_SPELLINGS:
            self._spellings.update(cells)
        if len(self._forms) <= _MOST_SPELLINGS:
            for row, cell in cells.drop_duplicates().items():
                self._forms.setdefault(_DIGIT.sub("1", cell), (row, cell))

    def _read_classes(self, sample: pd.DataFrame) -> tuple[np.ndarray, pd.Series, RowList]:
        import pandas as pd

        if len(self._spellings) > _MOST_SPELLINGS:
            raise ValueError(
                f"{self._label!r} has more than {_MOST_SPELLINGS:,} different values, and the "
                f"limit of classes is {MAX_CLASSES:,}. Check --label, or pass --task regress."
            )
        names = data.name_classes(self._spellings, None, self._args.exact_labels)
        sizes: Counter[Any] = Counter()
        for cell, n_rows in self._spellings.items():
            sizes[names[cell]] += n_rows
        del sizes[None]
        ranked = dict(sizes.most_common())
        places = {name: place for place, name in enumerate(ranked)}
        self._key_of = {cell: places.get(name, np.nan) for cell, name in names.items()}
        values = np.array([names[cell] for cell in sample[self._label]], dtype=object)
        return values, pd.Series(ranked, dtype=int), self._blank

    def _read_numbers(self, sample: pd.DataFrame) -> tuple[np.ndarray, pd.Series, RowList]:
        import pandas as pd

        unlabelled, extremes = RowList(), np.empty(0)
        for chunk in self._chunks("Reading numbers"):
            values = self._keys(chunk)
            unlabelled = unlabelled.plus(chunk.index[np.isnan(values)])
            seen = np.unique(np.append(extremes, values[~np.isnan(values)]))
            extremes = np.union1d(seen[:1], seen[-1:])
        values = self._keys(sample)
        sizes = pd.Series(values).value_counts()
        unsampled = pd.Series(1, np.setdiff1d(extremes, sizes.index))
        if sizes.empty:
            sizes, unsampled = unsampled, unsampled[:0]
        scale = (self.n_rows - unlabelled.count - len(unsampled)) / max(sizes.sum(), 1)
        return values, sizes.mul(scale).add(unsampled, fill_value=0), unlabelled

    def _keys(self, chunk: pd.DataFrame) -> np.ndarray:
        """Each row's number, or its class's place in `label_sizes`; NaN for none."""
        import pandas as pd

        if self._task == "classify":
            return chunk[self._label].map(self._key_of).to_numpy(dtype=float)
        # Whether 1,000 is a thousand depends on the other cells, so each form of them comes along.
        examples = pd.Series(dict(self._forms.values()), dtype=object)
        cells = pd.concat([examples, chunk[self._label]]).rename(self._label)
        return data.as_numbers(cells, self._args, self._table)[len(examples) :]
