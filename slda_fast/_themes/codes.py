"""The coding of some texts: which clause mentions which theme, and with what stance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._text.tokens import joined_ranges, starts_of

PRAISE, COMPLAINT = 1, -1
STANCES = {"praise": PRAISE, "complaint": COMPLAINT}


@dataclass(frozen=True, eq=False)
class Codes:
    """The first four have an entry for each mention, in the order of the clauses."""

    clauses: NDArray[np.int64]
    themes: NDArray[np.int32]
    strengths: NDArray[np.float32]
    stances: NDArray[np.int8]  # 0 is neither praise nor a complaint
    clause_starts: NDArray[np.int64]  # text d has the clauses from entry d to entry d + 1
    n_themes: int

    def __len__(self) -> int:
        return len(self.clause_starts) - 1

    @property
    def n_clauses(self) -> NDArray[np.int64]:
        return np.diff(self.clause_starts)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The text of each mention."""
        return np.repeat(np.arange(len(self)), self.n_clauses)[self.clauses]

    def counts(self, stance: int | None = None) -> scipy.sparse.csr_matrix:
        """Texts × themes: the number of clauses that mention each, or do so with this stance."""
        chosen = slice(None) if stance is None else self.stances == stance
        cells = self.rows[chosen], self.themes[chosen]
        return scipy.sparse.csr_matrix((np.ones(len(cells[0])), cells), (len(self), self.n_themes))

    def by_clause(self) -> scipy.sparse.csr_matrix:
        """Clauses × themes, with 1 for each mention."""
        n_clauses = int(self.clause_starts[-1])
        starts = starts_of(np.bincount(self.clauses, minlength=n_clauses))
        arrays = np.ones(len(self.themes)), self.themes, starts
        return scipy.sparse.csr_matrix(arrays, (n_clauses, self.n_themes))

    def strongest(self, stance: int) -> NDArray[np.float32]:
        """Texts × themes: the strength of the strongest mention with this stance, or 0."""
        largest, chosen = np.zeros((len(self), self.n_themes), np.float32), self.stances == stance
        np.maximum.at(largest, (self.rows[chosen], self.themes[chosen]), self.strengths[chosen])
        return largest

    def __getitem__(self, rows: Any) -> Codes:
        """The codes of the texts that a slice, a mask or row numbers choose."""
        bounds = np.searchsorted(self.clauses, self.clause_starts)
        sizes, starts = np.diff(bounds)[rows], starts_of(self.n_clauses[rows])
        taken = joined_ranges(bounds[:-1][rows], sizes)
        clauses = self.clauses[taken] + np.repeat(
            starts[:-1] - self.clause_starts[:-1][rows], sizes
        )
        others = self.themes[taken], self.strengths[taken], self.stances[taken]
        return Codes(clauses, *others, starts, self.n_themes)

    @classmethod
    def joined(cls, parts: Sequence[Codes]) -> Codes:
        firsts = starts_of(np.array([part.clause_starts[-1] for part in parts]))
        return cls(
            np.concatenate([part.clauses + firsts[i] for i, part in enumerate(parts)]),
            np.concatenate([part.themes for part in parts]),
            np.concatenate([part.strengths for part in parts]),
            np.concatenate([part.stances for part in parts]),
            starts_of(np.concatenate([part.n_clauses for part in parts])),
            parts[0].n_themes,
        )
