"""Quotes for the tables: clauses that say what a theme's other clauses say."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from slda_fast._contacts import contacts, masked
from slda_fast._markup import displayed
from slda_fast._models.predictor import ThemePredictor
from slda_fast._terminal import CONTROLS
from slda_fast._themes.codes import Codes

N_QUOTES = 3
N_CANDIDATES = 250  # clauses for each term, spread evenly over its mentions
# In bytes of UTF-8, by which a word is about as long in Chinese as in English.
TELLING_LENGTH = 60  # a shorter clause names the subject and says little of it
LONGEST = 200
MID_SENTENCE = 0.8  # the worth of a clause that starts in lower case
MOST_ALIKE = 0.7  # the cosine of two quotes of one term


class Held(NamedTuple):
    """The rows whose texts are in memory, from which the quotes come."""

    texts: list[str]
    codes: Codes
    spans: np.ndarray  # of each clause
    model: ThemePredictor
    unmasked: bool


class Quotes:
    """Each term's candidate clauses, in the order of their cosines with the mean candidate."""

    def __init__(
        self, held: Held, mentions: np.ndarray, terms: np.ndarray, by_stance: bool
    ) -> None:
        """`mentions` are positions in the held codes, and `terms` has the term of each."""
        self._texts, self._unmasked = held.texts, held.unmasked
        self._ranked: dict[int, np.ndarray] = {}
        self._quote = cache(self._as_shown)
        if not len(terms):
            return
        order, codes, model = np.argsort(terms, kind="stable"), held.codes, held.model
        by_term = np.split(order, np.flatnonzero(np.diff(terms[order])) + 1)
        chosen = np.concatenate([own[:: math.ceil(len(own) / N_CANDIDATES)] for own in by_term])
        terms, mentions = terms[chosen], mentions[chosen]
        self._places = np.c_[codes.rows[mentions], held.spans[codes.clauses[mentions]]]
        clauses = [held.texts[row][start:end] for row, start, end in self._places.tolist()]
        tokens = model.vectorizer.tokenize(clauses, 1)
        words = model.vectorizer.count_tokens(tokens).sign()
        self._words = sparse.diags(np.maximum(words.getnnz(axis=1), 1) ** -0.5) @ words

        sizes = np.array([len(clause.encode(errors="replace")) for clause in clauses])
        merit = np.minimum(sizes / TELLING_LENGTH, 1) * np.minimum(LONGEST / sizes, 1) ** 2
        merit *= np.where([clause[0].islower() for clause in clauses], MID_SENTENCE, 1)
        merit *= codes.strengths[mentions]
        leanings = None
        if by_stance and model.goodness is not None:
            leanings = model.wording.unscaled_scores(tokens) @ model.goodness
        for term in np.unique(terms).tolist():
            own = np.flatnonzero(terms == term)
            words = self._words[own]
            merit[own] *= words @ (words.T @ np.ones(len(own)))
            if leanings is not None:  # the half whose stance is least clear counts for less
                clearness = (leanings[own] * codes.stances[mentions[own]]).argsort().argsort()
                merit[own] *= np.minimum(2 * (clearness + 1) / len(own), 1)
            self._ranked[term] = own[np.argsort(-merit[own], kind="stable")]

    def typical(self, term: int, values: np.ndarray | None = None, sign: float = 1) -> list[str]:
        """Return a few unlike quotes, from the rows whose `values` have this sign if any have."""
        if (ranked := self._ranked.get(term)) is None:
            return []
        if values is not None and (is_inside := sign * values[self._places[ranked, 0]] > 0).any():
            ranked = ranked[is_inside]
        return list(dict.fromkeys(map(self._quote, self._unlike(ranked, N_QUOTES))))

    def by_row(self, term: int, n_quotes: int, among: np.ndarray | None) -> dict[int, str]:
        ranked = self._ranked.get(term, np.zeros(0, np.intp))
        if among is not None and len(ranked):
            ranked = ranked[np.isin(self._places[ranked, 0], among)]
        chosen = self._unlike(ranked, n_quotes) if n_quotes and len(ranked) else []
        return {int(self._places[clause, 0]): self._quote(clause) for clause in chosen}

    def _unlike(self, ranked: np.ndarray, n_quotes: int) -> list[int]:
        chosen: dict[int, set[int]] = {}
        columns, starts = self._words.indices, self._words.indptr
        for clause in ranked.tolist():
            own = set(columns[starts[clause] : starts[clause + 1]].tolist())
            if all(
                len(own & other) < MOST_ALIKE * math.sqrt(len(own) * len(other))
                for other in chosen.values()
            ):
                chosen[clause] = own
            if len(chosen) == n_quotes:
                break
        return list(chosen)

    def _as_shown(self, clause: int) -> str:
        row, start, end = self._places[clause].tolist()
        text = self._texts[row]
        # A clause could end within an address, whose half no pattern would find.
        for first, last, _ in contacts(text):
            if first < end and last > start:
                start, end = min(start, first), max(end, last)
        quote = " ".join(CONTROLS.sub(" ", displayed(text[start:end])).split())
        quote = quote if self._unmasked else masked(quote)
        return quote if len(quote) <= LONGEST else f"{quote[:LONGEST].rstrip()} …"
