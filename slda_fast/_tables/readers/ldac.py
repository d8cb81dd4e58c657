"""LDA-C: a line per document, `M id:count id:count …`."""

import re
from array import array

import numpy as np
import scipy.sparse as sp

from slda_fast._files import StrPath
from slda_fast._limits import MAX_COUNT, MAX_WORDS
from slda_fast._tables.remarks import quoted
from slda_fast._tables.text_files import numbered_lines

_ENTRY = re.compile(r"[0-9]+:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def read_ldac(path: StrPath, n_words: int | None = None) -> sp.csr_matrix:
    """Read a corpus in LDA-C format, gzipped or not, as a documents × words matrix of counts.

    Parameters
    ----------
    path : str or path-like
        A line per document: `M id:count id:count …`, with M pairs and ids from 0. The counts of
        a repeated id add up. An empty document is the line `0`; blank lines are skipped.
    n_words : int, optional
        The matrix's width, such as a fitted model's `n_features_in_`. Words past it are left
        out, as a vectoriser leaves out words that it does not know. By default, the largest
        id plus one.
    """
    counts = read_entries(path)
    if n_words is not None:
        counts.resize(counts.shape[0], n_words)
    counts.sum_duplicates()
    return counts


def read_entries(path: StrPath) -> sp.csr_matrix:
    """The corpus with its entries as the file has them: in order, and with repeats."""
    pairs = array("d")
    row_ends = [0]
    for number, line in numbered_lines(path):
        try:
            pairs.extend(_read_document(line))
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}.") from None
        row_ends.append(len(pairs) // 2)
    if len(row_ends) == 1:
        raise ValueError(f"{path} holds no documents.")
    ids, counts = np.asarray(pairs).reshape(-1, 2).T
    shape = (len(row_ends) - 1, int(ids.max(initial=0)) + 1)
    return sp.csr_matrix((counts.copy(), ids.astype(np.int32), row_ends), shape=shape)


def _read_document(line: str) -> list[float]:
    """Ids and counts, alternating."""
    declared, *entries = line.split()
    if not declared.isdecimal():
        raise ValueError(f"expected the number of id:count pairs, not {quoted(declared)}")
    if not all(map(_ENTRY.fullmatch, entries)):
        entry = next(entry for entry in entries if not _ENTRY.fullmatch(entry))
        raise ValueError(f"expected id:count, with neither negative, not {quoted(entry)}")
    if float(declared) != len(entries):
        raise ValueError(f"it declares {quoted(declared)} pairs and has {len(entries)}")
    values = list(map(float, line.replace(":", " ").split()[1:]))
    if (word := max(values[::2], default=0)) >= MAX_WORDS:
        raise ValueError(f"the word id {word:,.0f} is past the limit of {MAX_WORDS:,} words")
    if (count := max(values[1::2], default=0)) > MAX_COUNT:
        raise ValueError(f"the count {count:g} is past the limit of {MAX_COUNT:,.0f}")
    return values
