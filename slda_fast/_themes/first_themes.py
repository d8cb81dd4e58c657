"""The first themes, and their number, from how words occur together. No label is used.

There are more candidates than places. docs/themes.md has the method.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._lda import topics_from
from slda_fast._themes.candidates import Origin, candidates
from slda_fast._themes.mentions import ClauseCounts, Floats, Mentions
from slda_fast._themes.passages import Passages
from slda_fast._themes.selection import Overlaps

# The automatic number starts from this many times the fourth root of the number of texts.
_THEMES_PER_FOURTH_ROOT = 4.3
_FEWEST_THEMES, _MOST_THEMES = 2, 48
_WORDS_IN_LONG_TEXT = 150  # a longer one counts as several
_LEAST_WORDS_PER_THEME = 4
_CHANCE_COHESION = 0.1  # of its parent's; a looser theme is only a chance part of that
_FEW_WORDS = 10  # up to this many words may each have a theme


def first_themes(
    passages: Passages,
    clauses: ClauseCounts,
    tones: NDArray[np.intp],
    n_themes: int | None,
    n_texts: int,
) -> tuple[Floats, Mentions]:
    """Themes × words, the most mentioned first. With None, the corpus decides their number.

    `tones` marks the words of general praise and complaint. `n_texts` counts the whole corpus, of
    which the passages may be a sample.
    """
    wanted = n_themes or initial_number(passages.texts, n_texts)
    found = candidates(passages, tones, wanted)
    overlaps = Overlaps.of(found.loadings, clauses)
    chosen = overlaps.chosen(found.worths(overlaps, n_themes), wanted, n_themes or _FEWEST_THEMES)
    if not n_themes:
        parents = overlaps.parents(chosen, found.origins[chosen] == Origin.TONE)
        cohesions = np.where(found.origins == Origin.NARROW, found.cohesions, np.nan)[chosen]
        chosen = chosen[~(cohesions < _CHANCE_COHESION * np.append(cohesions, 0)[parents])]
    is_tone = found.origins[chosen] == Origin.TONE
    loadings = np.ascontiguousarray(found.loadings[:, chosen])
    topics = topics_from(found.weights[:, chosen], passages.texts.getnnz(axis=0))
    return topics, Mentions(loadings, overlaps.parents(chosen, is_tone), is_tone)


def initial_number(counts: sparse.csr_matrix, n_texts: int) -> int:
    """The automatic number of themes, before any is left out."""
    sizes = np.maximum(np.diff(counts.indptr) > 0, counts.sum(axis=1).A1 / _WORDS_IN_LONG_TEXT)
    n_original = n_texts * sizes.mean()
    wanted = round(_THEMES_PER_FOURTH_ROOT * n_original**0.25)
    # A few words may each be an answer of its own, but many come in groups.
    affordable = max(counts.shape[1] // _LEAST_WORDS_PER_THEME, min(counts.shape[1], _FEW_WORDS))
    return max(_FEWEST_THEMES, min(wanted, affordable, _MOST_THEMES))
