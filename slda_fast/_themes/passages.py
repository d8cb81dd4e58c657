"""Texts and their clauses as counts of content words, with copied passages taken out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._themes.mentions import ClauseCounts

# A shorter clause is no copy, since two writers often choose the same words: "great food".
_LEAST_WORDS_IN_A_COPY = 3
# But a clause that this share of the texts add to what they say is a formula: "kind regards".
_FORMULA_SHARE, _LEAST_FORMULAS = 0.4, 50
# A word is a template's if no more than this share of its texts keep it once copies have gone.
_MOST_ORIGINAL_SHARE = 0.02
# So is a word that this share of all texts have, if half of them have it only in a copy.
_EVERYWHERE_SHARE = 0.8


class Passages(NamedTuple):
    """The counts that the words' graph is built from. A text's are the sum of its clauses'."""

    texts: sparse.csr_matrix
    clauses: sparse.csr_matrix

    @classmethod
    def without_copies(cls, counted: ClauseCounts) -> Passages:
        """Keeps only the first of the clauses that have the same words. Otherwise a template, a
        signature or a text that was saved many times would become a theme."""
        clauses, n_texts = counted.counts, len(counted.starts) - 1
        owners = np.repeat(np.arange(n_texts), np.diff(counted.starts))
        lengths = np.diff(clauses.indptr)
        # A clause's key is the sum of its words' random codes, so their order does not matter.
        codes = np.random.default_rng(0).integers(2**63, size=clauses.shape[1], dtype=np.uint64)
        sums = np.append(np.uint64(0), codes[clauses.indices].cumsum())  # modulo 2⁶⁴
        _, firsts, kinds = np.unique(
            np.diff(sums[clauses.indptr]), return_index=True, return_inverse=True
        )
        has_company = np.bincount(owners[lengths > 0], minlength=n_texts)[owners] > 1
        n_beside_others = np.bincount(kinds, has_company)[kinds]
        is_formula = n_beside_others >= max(_FORMULA_SHARE * n_texts, _LEAST_FORMULAS)
        # One word is an item of a list, however common it is.
        is_kept = (lengths < _LEAST_WORDS_IN_A_COPY) & ~(is_formula & (lengths > 1))
        is_kept[firsts] = True
        is_kept &= lengths > 0
        clauses, owners = clauses[is_kept], owners[is_kept]

        starts = clauses.indptr[np.searchsorted(owners, np.arange(n_texts + 1))]
        shape = n_texts, clauses.shape[1]
        texts = sparse.csr_matrix((clauses.data, clauses.indices, starts), shape, copy=True)
        texts.sum_duplicates()
        return cls(texts, clauses)

    def template_words(self, counts: sparse.csr_matrix) -> NDArray[np.bool_]:
        """The words that come almost only in copied clauses, given the whole texts' counts.

        Training would make a theme of them, since each foretells the others. Where they are most
        of the words, as among canned answers, there is nothing else to find themes in.
        """
        n_texts, n_original = counts.getnnz(axis=0), self.texts.getnnz(axis=0)
        is_everywhere = n_texts >= max(_EVERYWHERE_SHARE * counts.shape[0], _LEAST_FORMULAS)
        most_original = np.where(is_everywhere, 0.5, _MOST_ORIGINAL_SHARE) * n_texts
        is_template = (n_original <= most_original) & (n_texts > 0)
        return is_template & (is_template.mean() < 0.5)

    def without(self, is_dropped: NDArray[np.bool_]) -> Passages:
        """These words keep their columns, which become empty."""
        passages = Passages(self.texts.copy(), self.clauses.copy())
        for counts in passages:
            counts.data[is_dropped[counts.indices]] = 0
            counts.eliminate_zeros()
        return passages

    def of_words(self, is_kept: NDArray[np.bool_]) -> Passages:
        return Passages(self.texts[:, is_kept], self.clauses[:, is_kept])
