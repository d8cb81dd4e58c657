"""Possible themes of four kinds, of which only some get a place. No label is used."""

from __future__ import annotations

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._lda import Rounds, WordGraph, topics_from
from slda_fast._themes.codes import STANCES
from slda_fast._themes.loadings import TOP_LOADING, loadings_of
from slda_fast._themes.mentions import Floats
from slda_fast._themes.passages import Passages
from slda_fast._themes.selection import Overlaps
from slda_fast._themes.whole import words_for_the_whole

# Texts are short up to the first mean number of distinct words, and long from the second. Each
# pair below has a value for short texts and one for long ones.
_TEXT_LENGTHS = 25, 65
# Words that share a clause are about one subject more surely than words that share a short text,
# which may touch on several. An article keeps to one, and its clauses give only set phrases.
_CLAUSE_SHARES = 0.75, 0.02  # of the graph
# Among an article's many clauses some word of most themes turns up, so a mention takes several.
_LOADING_FACTORS = 1.15, 0.4
# A word tells the theme that has most of it. Its loading on another falls by this power of the
# ratio, or a common word would make most of the mentions of several themes.
_CLAIM_POWERS = 2, 0
_SHARPNESS = 1.3, 1  # the power of a loading, which keeps weak words from making a mention alone

# In up to this many short texts, more rounds only fit the noise.
_FEW_TEXTS, _FEW_ROUNDS = 5000, Rounds(2, 6, 4)
_BROAD_LOADING = 1.5
# A weaker factor of the whole texts is a mixture, and a commoner one is what all texts share.
_LEAST_BROAD_STRENGTH, _MOST_BROAD_RATE = 0.35, 0.45
_LONE_WORDS_PER_THEME = 3
# A word stands alone if the other words of its clauses have less loading than this on any theme.
_MOST_COMPANY = 1.2
_LONE_LOADING = 2
_PRIOR_CLAUSES = 5  # with no lift, added to each word's

_BROAD_WORTH, _LONE_WORTH = 0.4, 0.7  # beside a narrow theme of the same size
_MOST_LONE_SHARE = 0.2  # of the places
_SURE_SHARE = 0.5  # of the narrow candidates
_WORDS_OF_A_SUBJECT = 8  # a factor of fewer may be a set phrase, and its strength counts less
_CLEAR_LEAD_SHARE = 0.4  # a theme whose commonest word is in fewer of its mentions is vague
_FEWEST_THEMES_WITH_TONE = 8  # fewer places are needed for the subjects


class Origin(IntEnum):
    """How a candidate was found."""

    NARROW = 0
    BROAD = 1
    LONE_WORD = 2
    TONE = 3


class Candidates(NamedTuple):
    weights: Floats  # words × candidates, from which their topics start
    loadings: Floats
    origins: NDArray[np.intp]
    cohesions: Floats  # how tightly a factor's words go together

    @classmethod
    def of(cls, origin: Origin, weights: NDArray[np.floating], loadings: np.ndarray) -> Candidates:
        origins, none = np.full(weights.shape[1], origin), np.zeros(weights.shape[1], np.float32)
        return cls(weights.astype("f4"), loadings.astype("f4"), origins, none)

    def worths(self, overlaps: Overlaps, n_themes: int | None) -> NDArray[np.float64]:
        """A theme is worth more the more evenly it parts the texts. One of no use has 0."""
        by_origin = np.array(
            np.broadcast_arrays(
                np.minimum(overlaps.lead_shares / _CLEAR_LEAD_SHARE, 1) ** 2 + 1e-3,
                _BROAD_WORTH * (overlaps.rates < _MOST_BROAD_RATE),
                _LONE_WORTH,
                1e9 if (n_themes or math.inf) >= _FEWEST_THEMES_WITH_TONE else 1e-9,
            )
        )
        evenness = overlaps.rates * (1 - overlaps.rates) + 1e-9
        worths = np.choose(self.origins, by_origin) * evenness * (overlaps.rates > 0)
        # Where the texts are longer, many common words would outdo the smaller subjects.
        lone = np.flatnonzero(self.origins == Origin.LONE_WORD)
        narrow = np.flatnonzero(self.origins == Origin.NARROW)
        n_lone, n_sure = (
            math.ceil(share * len(narrow)) for share in (_MOST_LONE_SHARE, _SURE_SHARE)
        )
        worths[lone[np.argsort(-worths[lone], kind="stable")[n_lone:]]] *= 1e-3
        # A clear-cut subject keeps its place, however few texts have it.
        tightest = narrow[np.argsort(-self.cohesions[narrow], kind="stable")[:n_sure]]
        worths[tightest] += (worths[tightest] > 0) & (overlaps.rates[tightest] < 0.5)
        return worths


def candidates(passages: Passages, tones: NDArray[np.intp], n_themes: int) -> Candidates:
    """Words of praise, of complaint and for the whole go with every subject. So each of the three
    has a theme of tone, and no part in any other."""
    subjects = passages.without(tones != 0)
    is_side = np.c_[tones[:, None] == list(STANCES.values()), words_for_the_whole(subjects.clauses)]
    subjects = subjects.without(is_side[:, -1])
    length = passages.texts.nnz / max(np.count_nonzero(np.diff(passages.texts.indptr)), 1)
    share, factor, power, sharpness, has_lone = (
        float(np.interp(length, _TEXT_LENGTHS, pair))
        for pair in (_CLAUSE_SHARES, _LOADING_FACTORS, _CLAIM_POWERS, _SHARPNESS, (1, 0))
    )
    is_small = length <= _TEXT_LENGTHS[0] and passages.texts.shape[0] <= _FEW_TEXTS
    rounds = _FEW_ROUNDS if is_small else Rounds()

    def of_graph(origin: Origin, graph: WordGraph, factors: Floats, top: float) -> Candidates:
        weights = factors / graph.scales
        loadings = _claimed(factors, weights, subjects.texts, power) ** sharpness
        strengths = np.square(factors).sum(axis=0)
        n_words = strengths**2 / np.square(np.square(factors)).sum(axis=0).clip(1e-30)
        cohesions = strengths * np.minimum(n_words / _WORDS_OF_A_SUBJECT, 1)
        return Candidates.of(origin, weights, factor * top * loadings)._replace(cohesions=cohesions)

    graph = WordGraph([subjects.clauses, subjects.texts], [share, 1 - share])
    narrow = of_graph(Origin.NARROW, graph, graph.factorise(n_themes, rounds), TOP_LOADING)
    n_lone = round(_LONE_WORDS_PER_THEME * n_themes * has_lone)
    sizes = passages.texts.getnnz(axis=0)[:, None]
    found = [
        narrow,
        _lone_words(subjects, narrow.loadings, n_lone),
        Candidates.of(Origin.TONE, sizes * is_side, TOP_LOADING * is_side),
    ]
    if (n_broad := min(round(math.sqrt(n_themes)), n_themes // 3)) >= 2:
        # Many themes cut a large subject, such as food, into dishes. A few keep it together.
        # The empty last matrix stops a text of one word from linking it to itself.
        graph = WordGraph([subjects.texts, subjects.texts[:0]], [1, 0])
        factors = graph.factorise(n_broad, rounds)
        strengths = np.square(factors).sum(axis=0)
        is_strong = strengths >= _LEAST_BROAD_STRENGTH * strengths.max()
        broad = of_graph(Origin.BROAD, graph, factors, _BROAD_LOADING)
        found.append(Candidates._make(values[..., is_strong] for values in broad))
    return Candidates(*map(np.hstack, zip(*found, strict=True)))


def _claimed(factors: Floats, weights: Floats, texts: sparse.csr_matrix, power: float) -> Floats:
    """The loadings of a factorisation, each theme's largest being 1."""
    sizes = texts.getnnz(axis=0)
    loadings = loadings_of(topics_from(weights, sizes), texts)
    loadings *= np.outer(sizes > 0, factors.max(axis=0) > 0)
    claims = factors + 1e-6 * loadings
    loadings *= (claims / claims.max(axis=1, keepdims=True).clip(1e-20)) ** power
    return loadings / loadings.max(axis=0).clip(1e-20)


def _lone_words(passages: Passages, narrow: Floats, n_words: int) -> Candidates:
    """Common words such as "clean", which need no other word, and so have little part in the
    graph. `narrow` are the loadings of its themes, whose own leading words are passed over."""
    present, frequencies = passages.clauses.sign(), passages.texts.getnnz(axis=0)
    sizes, lengths = present.getnnz(axis=0)[:, None], np.diff(present.indptr)
    words = np.argsort(-frequencies, kind="stable")[: min(n_words, np.count_nonzero(frequencies))]
    words = words[~np.isin(words, (sizes * narrow**2).argmax(axis=0))]
    shared = (present.T @ present[:, words]).toarray()
    company = shared.T @ narrow / sizes[words] - narrow[words]
    is_alone = company.max(axis=1) < _MOST_COMPANY
    words, shared = words[is_alone], shared[:, is_alone]
    # Another word counts as far as it comes with this one more than chance would have it.
    expected = (present.T @ lengths)[:, None] * sizes[words].T / max(present.nnz, 1)
    loadings = (_BROAD_LOADING * (shared - expected) / (sizes + _PRIOR_CLAUSES)).clip(0)
    loadings[words, np.arange(len(words))] = _LONE_LOADING
    return Candidates.of(Origin.LONE_WORD, loadings * sizes, loadings)
