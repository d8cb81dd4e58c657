"""What each text's clauses mention, and the regression that measures a mention's effect.

A term is a theme, or a theme with one stance. Its effect in a text is the predicted outcome less
that of the same text without the term and without the length that its clauses add. So texts are
compared at the same number of *other* clauses. Holding the whole length fixed would give any
subject that adds a clause the opposite of length's effect.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from slda_fast._kernels.gram import mention_columns


class Columns(NamedTuple):
    """A regression's columns, and what each measured mention adds to them."""

    values: sparse.csr_matrix  # texts × columns, of which the last is the number of clauses
    mentioned: sparse.csr_matrix  # texts × measured terms, of 0 and 1
    added: sparse.csr_matrix  # the entries of `mentioned` × columns


@dataclass(frozen=True)
class Coding:
    """Each text's mentions. A mention of a narrow term is also one of its parent."""

    counts: sparse.csr_matrix  # texts × terms: the clauses that mention each
    lengths: sparse.csr_matrix  # its share of those that mention none of its narrow terms
    n_clauses: np.ndarray  # of each text, and at least 1
    parents: np.ndarray  # of each term, or -1
    is_tone: np.ndarray

    @classmethod
    def of(
        cls,
        clauses: np.ndarray,
        terms: np.ndarray,
        clause_starts: np.ndarray,
        parents: np.ndarray,
        is_tone: np.ndarray,
    ) -> "Coding":
        """`clauses` and `terms` are those of each mention, with all the texts' clauses numbered."""
        # Subjects are measured without tone, so no family has both.
        parents = np.where(is_tone[parents] == is_tone, parents, -1)
        n_clauses, shape = clause_starts[-1], (clause_starts[-1], len(parents))
        by_clause = sparse.csr_matrix((np.ones(len(terms)), (clauses, terms)), shape)
        by_text = sparse.csr_matrix((np.ones(n_clauses), np.arange(n_clauses), clause_starts))
        by_text.resize(len(clause_starts) - 1, n_clauses)
        own = (by_clause > by_clause @ _children(parents).T).astype(np.float64)
        # The terms of one clause share its length, though a subject leaves none to tone.
        owners = np.repeat(np.arange(n_clauses), np.diff(own.indptr))
        n_subjects = own @ ~is_tone
        own.data /= np.where(is_tone[own.indices], own.getnnz(axis=1)[owners], n_subjects[owners])
        sizes = np.maximum(np.diff(clause_starts), 1)
        return cls(by_text @ by_clause, by_text @ own, sizes, parents, is_tone)

    @classmethod
    def of_texts(cls, is_mentioned: np.ndarray | sparse.csr_matrix) -> "Coding":
        """Take each text for one clause, and each column for a subject of its own."""
        counts = sparse.csr_matrix(is_mentioned, dtype=np.float64)
        n_texts, n_terms = counts.shape
        return cls(counts, counts, np.ones(n_texts), np.full(n_terms, -1), np.zeros(n_terms, bool))

    def __getitem__(self, rows: np.ndarray) -> "Coding":
        return replace(
            self,
            counts=self.counts[rows],
            lengths=self.lengths[rows],
            n_clauses=self.n_clauses[rows],
        )

    @cached_property
    def mentioned(self) -> sparse.csr_matrix:
        """Texts × terms, of 0 and 1."""
        return self.counts.sign()

    @property
    def own(self) -> sparse.csr_matrix:
        """The same, for the clauses that mention none of the term's narrow terms."""
        return self.lengths.sign()

    def columns(self, tone: bool) -> Columns:
        """Return the regression that measures the subjects, or that which measures tone.

        General praise follows from the subjects, so it is not held fixed when they are measured.
        A broad term's column is what its narrow terms leave of it. So no clause counts twice, a
        narrow term's slope is its whole effect, and a broad one's effect includes theirs.
        """
        is_measured = self.is_tone == tone
        terms = self.parents.astype(np.intp), is_measured, is_measured | tone
        n_clauses = self.n_clauses.astype(np.float64)
        return Columns(*mention_columns(self.counts, self.lengths, n_clauses, *terms))


def _children(parents: np.ndarray) -> sparse.csr_matrix:
    """Return terms × terms, with a 1 where the column is the row's narrow term."""
    narrow = np.flatnonzero(parents >= 0)
    return sparse.csr_matrix((np.ones(len(narrow)), (parents[narrow], narrow)), 2 * parents.shape)
