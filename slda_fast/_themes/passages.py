"""Texts and their clauses as counts of content words, with copied passages taken out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# Two writers often say the same in fewer words than this: "great food".
_LEAST_WORDS_IN_A_COPY = 3


class Passages(NamedTuple):
    texts: sparse.csr_matrix
    clauses: sparse.csr_matrix
    owners: NDArray[np.intp]  # each clause's text, in rising order

    @classmethod
    def without_copies(
        cls, clauses: sparse.csr_matrix, owners: NDArray[np.intp], n_texts: int
    ) -> Passages:
        """Keeps only the first of the clauses that have the same words. Otherwise a template, a
        signature or a text that was saved many times would become a theme."""
        lengths = np.diff(clauses.indptr)
        codes = np.random.default_rng(0).integers(2**63, size=clauses.shape[1], dtype=np.uint64)
        sums = np.append(np.uint64(0), codes[clauses.indices].cumsum())  # modulo 2⁶⁴
        long = np.flatnonzero(lengths >= _LEAST_WORDS_IN_A_COPY)
        is_kept = (lengths > 0) & (lengths < _LEAST_WORDS_IN_A_COPY)
        is_kept[long[np.unique(np.diff(sums[clauses.indptr])[long], return_index=True)[1]]] = True
        clauses, owners = clauses[is_kept], owners[is_kept]

        starts = clauses.indptr[np.searchsorted(owners, np.arange(n_texts + 1))]
        shape = n_texts, clauses.shape[1]
        texts = sparse.csr_matrix((clauses.data, clauses.indices, starts), shape, copy=True)
        texts.sum_duplicates()
        return cls(texts, clauses, owners)

    def halves(self) -> list[Passages]:
        """The even texts and the odd ones, so that a sorted file is split fairly too."""
        is_odd = self.owners % 2 == 1
        return [
            Passages(self.texts[half::2], self.clauses[chosen], self.owners[chosen] // 2)
            for half, chosen in enumerate([~is_odd, is_odd])
        ]
