"""Fitting themes' loadings to rows that people have coded. docs/themes.md has the method."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from slda_fast._lda import WordGraph
from slda_fast._text.tokens import starts_of
from slda_fast._themes.loadings import unit_rows
from slda_fast._themes.mentions import MENTION, ClauseCounts, Floats, Mentions
from slda_fast._themes.passages import Passages

Array = NDArray[np.float64]

LISTED_LOADING = 3  # of a listed word, before coded rows move it
NAME_LOADING = 1  # likewise of each word in the name of a theme that has no words
# The prior's standard deviations: of a word's own change, and of a listed word's; of a change that
# the words of one context share, and that all words share; and of the grown loadings' scale.
_OWN, _LISTED, _BY_CONTEXT, _OF_ALL, _OF_SCALE = 0.2, 1.0, 0.17, 0.15, 0.3
_N_CONTEXTS = 24
_LOGITS_PER_STRENGTH = 5
_SOFTNESS = 0.05  # of the maximum over a text's clauses
# A row with the theme counts as the odds against it, to this power, since a missed mention costs a
# rare theme more than a false one does. The second is for a theme with no words.
_BALANCE, _WORDLESS_BALANCE = 0.6, 0.9
# Where few coded rows are plainly not about a theme, uncoded ones stand in for up to this many.
_LEAST_COUNTEREXAMPLES, _N_UNCODED = 50, 300
_MOST_STEPS = 30


class Lesson(NamedTuple):
    """Coded texts, and what is believed of their themes without them."""

    clauses: ClauseCounts  # of the coded texts, and then of some others
    marks: NDArray[np.int8]  # coded texts × themes: 1, 0, or -1 where nobody said
    prior: Floats  # words × themes
    is_listed: NDArray[np.bool_]
    contexts: Floats  # words × contexts

    @classmethod
    def of(
        cls,
        coded: ClauseCounts,
        marks: NDArray[np.int8],
        prior: Floats,
        is_listed: NDArray[np.bool_],
        corpus: ClauseCounts,
        passages: Passages,
    ) -> Lesson:
        lengths = np.diff(corpus.starts)
        is_taken = np.random.default_rng(0).permutation(len(lengths)) < _N_UNCODED
        counts = sparse.vstack([coded.counts, corpus.counts[np.repeat(is_taken, lengths)]], "csr")
        starts = starts_of(np.append(np.diff(coded.starts), lengths[is_taken]))
        return cls(ClauseCounts(counts, starts), marks, prior, is_listed, _contexts(passages))

    def loadings(self, teaches: NDArray[np.bool_] | bool = True) -> Floats:
        """The likeliest loadings, given the coded texts that `teaches` marks."""
        marks = np.where(np.reshape(teaches, (-1, 1)), self.marks, -1)
        believed = Mentions.unrelated(self.prior).read(self.clauses).strengths >= MENTION
        of_coded, of_others = np.split(believed, [len(marks)])
        lacking = (_LEAST_COUNTEREXAMPLES - ((marks == 0) & ~of_coded).sum(axis=0)).clip(0)
        targets = np.vstack([marks == 1, of_others])
        weights = np.vstack([marks >= 0, np.ones(of_others.shape) * lacking / len(of_others)])
        odds = ((weights * ~targets).sum(axis=0) + 1) / ((weights * targets).sum(axis=0) + 1)
        powers = np.where(self.prior.max(axis=0) > NAME_LOADING, _BALANCE, _WORDLESS_BALANCE)
        balanced = weights * np.where(targets, odds**powers, 1)
        balanced *= weights.sum(axis=0) / balanced.sum(axis=0)
        # Each theme is fitted alone, so that it does not depend on which others were coded.
        rows = unit_rows(self.clauses.counts, binary=True)
        used = np.unique(rows.indices)
        rows = rows[:, used].astype(np.float64)
        fits = [self._fit(k, rows, used, targets[:, k], balanced[:, k]) for k in range(len(odds))]
        return np.column_stack(fits).astype(np.float32)

    def _fit(
        self, theme: int, rows: sparse.csr_matrix, used: np.ndarray, targets: Array, weights: Array
    ) -> Array:
        """Logistic regression on each text's strongest clause, with a normal prior.

        The loadings are prior + shared @ u + own * v, where u and v are standard normal.
        """
        prior, is_listed = self.prior[:, theme], self.is_listed[:, theme]
        grown = _OF_SCALE * prior.clip(-1, 1) * ~is_listed
        shared = np.column_stack([_BY_CONTEXT * self.contexts, np.full(len(prior), _OF_ALL), grown])
        own, n_shared = np.where(is_listed[used], _LISTED, _OWN), shared.shape[1]
        first, of_used, transposed = prior[used], shared[used], rows.T.tocsr()
        starts, n_texts = self.clauses.starts, len(targets)
        owners, has_clause = np.repeat(np.arange(n_texts), np.diff(starts)), np.diff(starts) > 0

        def loss(point: Array) -> tuple[float, Array]:
            scores = (
                rows @ (first + of_used @ point[:n_shared] + own * point[n_shared:]) / _SOFTNESS
            )
            top = np.zeros(n_texts)
            top[has_clause] = np.maximum.reduceat(scores, starts[:-1][has_clause]).clip(0)
            parts = np.exp(scores - top[owners])
            totals = np.bincount(owners, parts, n_texts) + np.exp(-top)
            logits = _LOGITS_PER_STRENGTH * (_SOFTNESS * (top + np.log(totals)) - MENTION)
            errors = _LOGITS_PER_STRENGTH * weights * (expit(logits) - targets)
            slopes = transposed @ ((errors / totals)[owners] * parts)
            value = weights @ (np.logaddexp(0, logits) - targets * logits) + point @ point / 2
            return float(value), point + np.append(slopes @ of_used, own * slopes)

        start, options = np.zeros(n_shared + len(used)), {"maxiter": _MOST_STEPS, "ftol": 1e-5}
        point = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
        loadings = prior + shared @ point[:n_shared]
        loadings[used] += own * point[n_shared:]
        return loadings


def _contexts(passages: Passages) -> Floats:
    """Words that occur together get like rows. A rare word's is short, since it is less sure."""
    factors = WordGraph([passages.clauses, passages.texts], [0.75, 0.25]).factorise(_N_CONTEXTS)
    lengths = np.linalg.norm(factors, axis=1, keepdims=True)
    return factors / (lengths + np.quantile(lengths, 0.8) / 2).clip(1e-12)
