"""Training texts that come in parts, from a Dask Series or DataFrame or from a table's file.

Dask is imported only when it is used.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slda_fast._evaluation.copies import Copies
from slda_fast._execution.blockwise import label_name
from slda_fast._execution.pairing import cut_like, paired_partitions
from slda_fast._execution.parts import DiskParts, Parts
from slda_fast._models.labels import refuse_label_in_texts, row_names
from slda_fast._models.texts import TextPart
from slda_fast._targets import Labels, check_sample_weight, text_labels
from slda_fast._targets.missing import check_answers, without_missing
from slda_fast._text.inputs import as_strings

if TYPE_CHECKING:
    from slda_fast._tables.labelled import LabelledTable
    from slda_fast._tables.rows import TableRows

# It takes some texts, their labels, their weights or None, and a number of threads.
PartReader = Callable[[Any, Any, Any, int | None], TextPart]
# It makes a part from each batch of a corpus.
TextSource = Callable[[PartReader], Parts]


class HeldOut(NamedTuple):
    """Tells a table's held-out rows, and the copies of their texts, wherever it is read."""

    numbers: Any
    copies: Copies


def table_source(
    table: LabelledTable, n_jobs: int | None, held: HeldOut | None = None, client: Any = None
) -> TextSource:
    """The training rows: on disk from one pass over the table, or on a client's workers."""

    def source(read: PartReader) -> Parts:
        if client is None:
            chunks = table.chunks("Finding words")
            return DiskParts(_training_part(read, held, n_jobs, chunk) for chunk in chunks)
        from slda_fast._execution.cluster import DaskParts
        from slda_fast._execution.remote import Parcel

        files = [[Parcel(file)] for file in table.by_file()]
        return DaskParts(client, partial(_training_part_of_file, read, held), files, n_jobs)

    return source


def _training_part(
    read: PartReader, held: HeldOut | None, n_jobs: int | None, rows: TableRows
) -> TextPart:
    part = read(rows.texts, rows.y, None, n_jobs)
    if held is None or not (n_held := len(held.copies)):
        return part
    is_copy = Copies.joined([held.copies, part.copies]).groups[n_held:] < n_held
    return part[np.flatnonzero(~is_copy & ~rows.frame.index.isin(held.numbers))]


def _training_part_of_file(
    read: PartReader, held: HeldOut | None, file: Callable[[], TableRows]
) -> TextPart:
    return _training_part(read, held, 1, file())


def dask_source(texts: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> TextSource:
    """The partitions as a `TextSource`: on the active cluster, or else one at a time, on disk."""
    own, labels, weights = paired_partitions(texts, y, sample_weight)
    if y is None:
        labels = [None] * len(own)
    labels = labels or cut_like(own, text_labels(y), "labels")
    if sample_weight is None:
        weights = [None] * len(own)
    weights = weights or cut_like(own, np.asarray(sample_weight), "weights")
    sources = list(zip(own, labels, weights, strict=True))

    def source(read: PartReader) -> Parts:
        if (client := active_client()) is None:
            return _on_disk(read, [(*one, n_jobs) for one in sources])
        from slda_fast._execution.cluster import DaskParts

        # A worker runs a task on each of its threads, so each task keeps to one.
        return DaskParts(client, read, [(*one, 1) for one in sources], n_jobs)

    return source


def active_client() -> Any:
    try:
        from distributed import get_client

        return get_client()
    except (ImportError, ValueError):
        return None


def _on_disk(read: PartReader, sources: list[tuple[Any, ...]]) -> DiskParts:
    """In one computation, since each would run a shuffle again and could split it otherwise."""
    import dask

    parts = DiskParts()

    def keep(index: int, *source: Any) -> None:
        parts.put(index, read(*source))

    keeping = dask.delayed(keep, name="keep-part", pure=False)
    dask.compute(*(keeping(index, *one) for index, one in enumerate(sources)), scheduler="sync")
    return parts


def read_stored_part(
    language: Any,
    punctuation: bool,
    missing: Any,
    are_numbers: bool,
    texts: Any,
    y: Any,
    weights: Any,
    n_jobs: int | None,
) -> TextPart:
    """Read one part of a corpus. Codes for no answer are looked for later, in all the parts."""
    strings = as_strings(texts)
    y = np.full(len(strings), np.nan) if y is None else y
    labels = text_labels(y) if len(y) else Labels(np.zeros(0), np.zeros(0, bool))
    if len(strings) != len(labels):
        raise ValueError(
            f"A partition has {len(strings)} texts but {len(labels)} labels. Take both from one "
            "DataFrame, or give the labels in memory."
        )
    if strings:
        labels = without_missing(labels, missing)
        check_answers(labels, [], are_numbers, label_name(y), row_names(y))
        refuse_label_in_texts(texts, labels)
    # A part may have no weight at all, which the whole corpus may not.
    weights = np.append(np.ones(len(labels)) if weights is None else weights, 1)
    weights = check_sample_weight(weights, len(labels) + 1)[:-1]
    return TextPart.read(strings, labels, weights, language, punctuation, n_jobs).for_storage()
