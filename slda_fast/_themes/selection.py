"""Which candidates become themes, and which of those lie within another."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._themes.mentions import MENTION, ClauseCounts, Floats, Mentions

# A theme that fewer texts mention, by number or by share, is tiny.
_LEAST_MENTIONS, LEAST_MENTION_RATE = 5, 0.005
SAME_THEME = 0.65  # two themes are one if their mentions correlate above this
# A theme lies within another that has this share of its mentions, and this many times as many.
_LEAST_SHARE_WITHIN, _LEAST_TIMES_AS_BROAD = 0.7, 1.3


class Overlaps(NamedTuple):
    shared: NDArray[np.float64]  # themes × themes: the clauses that mention both
    rates: NDArray[np.float64]  # the share of the texts that mention each
    lead_shares: NDArray[np.float64]  # of each one's clauses have its commonest telling word
    n_clauses: int
    n_texts: int

    @classmethod
    def of(cls, loadings: Floats, clauses: ClauseCounts) -> Overlaps:
        strengths, codes = Mentions.unrelated(loadings).read(clauses)
        mentioned, n_clauses = codes.by_clause(), int(codes.clause_starts[-1])
        rates = (strengths >= MENTION).mean(axis=0)
        shared = (mentioned.T @ mentioned).toarray()
        with_word = clauses.counts.getnnz(axis=0)[:, None] * (loadings >= 2 * MENTION)
        lead_shares = with_word.max(axis=0) / shared.diagonal().clip(1)
        return cls(shared, rates, lead_shares, max(n_clauses, 1), len(codes))

    @property
    def correlations(self) -> NDArray[np.float64]:
        shares = self.shared.diagonal() / self.n_clauses
        deviations = np.sqrt(shares * (1 - shares)).clip(1e-9)
        covariances = self.shared / self.n_clauses - np.outer(shares, shares)
        return covariances / np.outer(deviations, deviations)

    def chosen(self, worths: NDArray[np.floating], most: int, fewest: int) -> NDArray[np.intp]:
        """The worthiest that repeat no worthier one, the commonest first.

        Tiny, worthless and repeated ones only make up the `fewest`.
        """
        order = np.argsort(-worths, kind="stable")
        least_rate = max(_LEAST_MENTIONS / self.n_texts, LEAST_MENTION_RATE)
        is_open, are_same = (
            (worths > 0) & (self.rates >= least_rate),
            self.correlations > SAME_THEME,
        )
        chosen: list[int] = []
        is_repeat = np.zeros(len(worths), bool)
        for is_allowed in (is_open, worths > 0):
            for candidate in order[is_allowed[order]].tolist():
                if len(chosen) < most and not is_repeat[candidate] and candidate not in chosen:
                    chosen.append(candidate)
                    is_repeat |= are_same[candidate]
            most = fewest
        chosen += [k for k in order.tolist() if k not in chosen][: max(fewest - len(chosen), 0)]
        sizes = (self.rates * (worths > 0))[chosen]
        return np.array(chosen)[np.argsort(-sizes, kind="stable")]

    def parents(self, chosen: NDArray[np.intp], is_tone: NDArray[np.bool_]) -> NDArray[np.intp]:
        """For each chosen theme, the place of the one of its kind that it lies within, or -1."""
        shared = self.shared[np.ix_(chosen, chosen)]
        sizes, parents = shared.diagonal(), np.full(len(chosen), -1)
        for child in np.argsort(-sizes, kind="stable"):
            # Any theme lies within one that most clauses mention.
            is_able = (parents < 0) & (is_tone == is_tone[child]) & (2 * sizes < self.n_clauses)
            within = shared[child] * (is_able & (sizes >= _LEAST_TIMES_AS_BROAD * sizes[child]))
            if within.max() > _LEAST_SHARE_WITHIN * sizes[child]:
                parents[child] = within.argmax()
        return parents
