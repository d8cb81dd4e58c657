"""Telling which documents are copies of one another, exactly or nearly."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Shard
from slda_fast._execution.shard import most_copies
from slda_fast._kernels.tokenizer import join_near_copies

# Near copies share this many of their sketches' triples of words, and this share of them.
_LEAST_SHARED, _LEAST_SHARE = 3, 0.3
# A longer chain is usually many people asking one thing, so its links need this larger share.
_LONG_CHAIN, _LEAST_SHARE_IN_CHAIN = 12, 0.6
# With fewer different texts, a table does not show how often its rows are repeated.
_LEAST_DISTINCT = 20


@dataclass(frozen=True)
class Copies:
    """As much of each document as tells its copies, so that a stream's need not be kept."""

    keys: NDArray[np.uint64]  # 0 for a document with no words
    is_long: NDArray[np.bool_]  # too long to be a stock phrase of many writers, such as "Thanks"
    sketches: NDArray[np.uint32]  # a row of hashes of triples of words, for each document

    @classmethod
    def of_counts(cls, shard: Shard) -> Copies:
        """Counts have no order of words, so only their exact copies are found."""
        return cls(shard.row_keys(), shard.is_long, np.zeros((shard.n_documents, 0), np.uint32))

    @classmethod
    def joined(cls, parts: list[Copies]) -> Copies:
        arrays = ((part.keys, part.is_long, part.sketches) for part in parts)
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> Copies:
        return Copies(self.keys[rows], self.is_long[rows], self.sketches[rows])

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """For each document, the row of its first copy or, if it is long, near copy.

        Documents with no words are not copies of one another.
        """
        rows = np.arange(len(self))
        exact = np.where(self.keys == 0, rows, _firsts(self.keys))
        distinct = np.flatnonzero((exact == rows) & self.is_long)
        rows[distinct] = distinct[_near_copies(self.sketches[distinct])]
        return rows[exact]

    def with_copies(self, is_chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The chosen documents, and their copies and near copies."""
        return np.isin(self.groups, self.groups[is_chosen])

    @property
    def shared_keys(self) -> NDArray[np.uint64]:
        """A key that a long document shares with its near copies, and 0 for a short one."""
        return self.keys[self.groups] * self.is_long

    def clusters(self, outcomes: NDArray[np.float64]) -> NDArray[np.intp]:
        """For each document, the first row of its cluster: the rows that count as one.

        The copies of a text are a cluster, unless it is a stock phrase. That is a text with two of
        these marks: it is short, it is a large part of the table, it has several outcomes. Its rows
        of one outcome are taken to be repeated as often as the typical text is.
        """
        groups, n_rows = self.groups, len(self)
        by_outcome = groups
        for column in outcomes.T:
            values = np.unique(column, return_inverse=True)[1]
            by_outcome = _firsts(by_outcome * n_rows + values)
        sizes = np.bincount(groups)[groups]
        is_common = sizes > most_copies(n_rows)
        is_divided = np.bincount(by_outcome)[by_outcome] < sizes
        is_stock = np.where(self.is_long[groups], is_common & is_divided, is_common | is_divided)

        n_copies = np.unique(by_outcome, return_counts=True)[1]
        is_telling = len(np.unique(groups)) >= _LEAST_DISTINCT
        typical = int(np.median(n_copies)) if is_telling else 1
        order = np.argsort(by_outcome, kind="stable")
        places = np.arange(n_rows)
        by_writer = np.empty_like(order)
        by_writer[order] = order[places - (places - _firsts(by_outcome[order])) % typical]
        return np.where(is_stock, by_writer, groups)


def _near_copies(sketches: NDArray[np.uint32]) -> NDArray[np.intp]:
    """For each of these different texts, the first of its near copies."""
    # A triple in more texts than this is a template's, and no chain grows past it.
    most = most_copies(len(sketches))
    groups = join_near_copies(sketches, _LEAST_SHARED, _LEAST_SHARE, most)
    chained = np.flatnonzero(np.bincount(groups)[groups] > _LONG_CHAIN)
    closer = join_near_copies(sketches[chained], _LEAST_SHARED, _LEAST_SHARE_IN_CHAIN, most)
    groups[chained] = chained[_firsts(groups[chained] * len(chained) + closer)]
    return groups


def _firsts(values: np.ndarray) -> NDArray[np.intp]:
    """For each value, the place where it first occurs."""
    _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
    return firsts[inverse]
