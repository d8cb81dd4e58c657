"""The themes that a codebook asks for, grown from their words and taught by coded rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._interpret.diagnostics import correlations
from slda_fast._tables.codebook import TAUGHT, Theme, merged_themes
from slda_fast._tables.coded import Coded
from slda_fast._tables.remarks import listed
from slda_fast._text.copies import fingerprints
from slda_fast._text.tokens import Tokens
from slda_fast._themes.listed import Listed, add_entries, describe_unseen
from slda_fast._themes.mentions import ClauseCounts, Floats, Mentions
from slda_fast._themes.passages import Passages
from slda_fast._themes.seeds import SURE_LOADING, grown_loadings, starting_topics
from slda_fast._themes.selection import SAME_THEME
from slda_fast._themes.teaching import LISTED_LOADING, NAME_LOADING, Lesson
from slda_fast._themes.themes import Themes
from slda_fast._themes.vocabulary import ContentVectorizer

EXCLUDED_LOADING = -100 * SURE_LOADING  # outweighs all that a clause can hold
# A found theme is a twin if more than this share of its mentions are one listed theme's.
_MOST_SHARED = 0.5
_LEAST_EXAMPLES = 3

Warn = Callable[[str], None]


def is_complete(themes: Sequence[Theme], n_themes: int | None) -> bool:
    """Weights were written from a model, so a theme that such a codebook lacks was dropped."""
    return n_themes is None and any(theme.has_weights for theme in themes)


class Codebook(NamedTuple):
    """What the user asks for."""

    themes: Sequence[Theme] = ()
    coded: Coded | None = None
    coded_texts: Sequence[str] = ()

    @classmethod
    def of(
        cls, rows: Sequence[Theme], coded: Coded | None = None, texts: Sequence[str] = ()
    ) -> Codebook:
        """`texts` are all those that `coded` numbers."""
        if coded is None:
            return cls(merged_themes(rows))
        themes = merged_themes(rows, coded.names)
        if coded.are_verdicts and (new := [t for t in themes if t.place == TAUGHT]):
            raise ValueError(
                f"The coded rows judge mentions of {new[0].name!r}, which the codebook lacks. Give "
                "the codebook or the fitted model whose mentions they are."
            )
        return cls(themes, coded, [texts[row] for row in coded.rows])

    def add_words(
        self, vectorizer: ContentVectorizer, tokens: Tokens, n_themes: int | None, warn: Warn
    ) -> ListedThemes | None:
        """Put its words in the vocabulary, and warn of those that no text has."""
        if not self.themes:
            return None
        entries = [entry for theme in self.themes for entry in theme.words + theme.exclude]
        matches = add_entries(vectorizer, entries, tokens)
        words = dict.fromkeys(entry for theme in self.themes for entry in theme.words)
        unseen = [entry for entry in words if entry.weight is None and not matches[entry].forms]
        gone = set(unseen)
        empty = [
            theme.name for theme in self.themes if theme.is_optional and gone >= {*theme.words}
        ]
        if unseen:
            rest = f" That leaves no seed, and so no theme, for {listed([*map(repr, empty)])}."
            warn(describe_unseen(unseen, tokens) + rest * bool(empty))
        themes = [theme for theme in self.themes if theme.name not in empty]
        if not themes:
            return None
        if n_themes is not None and n_themes < len(themes):
            raise ValueError(
                f"There are {len(themes)} themes in the codebook, the seed words and the coded "
                f"rows, but only {n_themes} were asked for in all."
            )
        loadings = np.zeros((len(vectorizer.vocabulary), len(themes)), np.float32)
        kept = []
        for topic, theme in enumerate(themes):
            # Of a word's several weights, as in merged rows, the largest is set last.
            weighed = [(SURE_LOADING if e.weight is None else e.weight, e) for e in theme.words]
            for weight, entry in sorted(weighed, key=lambda pair: pair[0]):
                loadings[matches[entry].columns, topic] = weight
            for entry in theme.exclude:
                loadings[matches[entry].columns, topic] = EXCLUDED_LOADING
            own = dict.fromkeys(e for e in theme.words if e.weight is None or e.is_exact)
            kept += [Listed(topic, entry, False, *matches[entry]) for entry in own]
            kept += [Listed(topic, entry, True, *matches[entry]) for entry in theme.exclude]
        names = [theme.name for theme in themes]
        parents = np.array([names.index(theme.parent) if theme.parent else -1 for theme in themes])
        book = self._replace(themes=themes)
        mentions = Mentions(loadings, parents, np.array([theme.kind == "tone" for theme in themes]))
        return ListedThemes(book, kept, mentions, is_complete(themes, n_themes))


class ListedThemes(NamedTuple):
    """The codebook's themes, which come first among a start's."""

    book: Codebook
    listed: list[Listed]
    mentions: Mentions
    is_complete: bool  # whether the other topics only keep their words out of these themes
    lesson: Lesson | None = None  # for the themes that `taught` marks
    taught: NDArray[np.bool_] | None = None
    taught_texts: Sequence[int] = ()

    def of_words(self, is_kept: NDArray[np.bool_]) -> ListedThemes:
        """`is_kept` must include `is_needed`."""
        mentions = replace(self.mentions, loadings=self.mentions.loadings[is_kept])
        columns = np.cumsum(is_kept) - 1
        words = [word._replace(columns=columns[word.columns].tolist()) for word in self.listed]
        return self._replace(listed=words, mentions=mentions)

    @property
    def is_needed(self) -> NDArray[np.bool_]:
        """Which words the codebook has."""
        is_needed = np.count_nonzero(self.mentions.loadings, axis=1) > 0
        is_needed[[column for word in self.listed for column in word.columns]] = True
        return is_needed

    def learnt(
        self, vectorizer: ContentVectorizer, passages: Passages, clauses: ClauseCounts, warn: Warn
    ) -> ListedThemes:
        """Grow the themes that have no weights, and teach those that the coded rows name."""
        themes, loadings = self.book.themes, self.mentions.loadings.copy()
        grows = np.array([not theme.has_weights for theme in themes])
        is_sure = loadings >= SURE_LOADING
        if grows.any():
            grown = grown_loadings(is_sure[:, grows].astype(np.float32), passages)
            loadings[:, grows] = np.where(loadings[:, grows], loadings[:, grows], grown)
        result = self._replace(mentions=replace(self.mentions, loadings=loadings))
        if (coded := self.book.coded) is None or not len(coded.rows):
            return result
        marks = coded.for_themes([theme.name for theme in themes], self.mentions.parents)
        taught, tokens = marks.max(axis=0) >= 0, vectorizer.tokenize(self.book.coded_texts)
        prior = np.where(is_sure, LISTED_LOADING, loadings * (loadings > -SURE_LOADING))
        for topic in np.flatnonzero(taught & [not theme.words for theme in themes]).tolist():
            name, n_examples = themes[topic].name, np.sum(marks[:, topic] == 1)
            prior[vectorizer.count_tokens(vectorizer.tokenize([name])).indices, topic] = (
                NAME_LOADING
            )
            if n_examples < _LEAST_EXAMPLES and topic not in self.mentions.parents:
                few = f"{name!r} has no words, and only {n_examples} of the coded rows."
                warn(f"{few} If it is misspelt, correct it.")
        of_coded = vectorizer.count_clauses(tokens)[1], marks[:, taught]
        lesson = Lesson.of(*of_coded, prior[:, taught], is_sure[:, taught], clauses, passages)
        result = result._replace(
            lesson=lesson, taught=taught, taught_texts=sorted(fingerprints(tokens).tolist())
        )
        return result._replace(mentions=result.taught_by(True))

    def taught_by(self, teaches: NDArray[np.bool_] | bool) -> Mentions:
        """The mentions if only these of the coded rows had taught them."""
        if self.lesson is None:
            return self.mentions
        loadings = self.mentions.loadings.copy()
        loadings[:, self.taught] = self.lesson.loadings(teaches)
        loadings[self.mentions.loadings <= -SURE_LOADING] = EXCLUDED_LOADING
        return replace(self.mentions, loadings=loadings)

    def prepend_to(
        self,
        found: Floats,
        mentions: Mentions,
        clauses: ClauseCounts,
        counts: sparse.csr_matrix,
        keeps_number: bool,
    ) -> tuple[Floats, Mentions]:
        """These topics, and then the found ones that do not repeat them.

        With `keeps_number`, one found topic is left out for each of these: first those that repeat
        one, and then the last.
        """
        others, own = (each.read(clauses) for each in (mentions, self.mentions))
        likeness = correlations(others.strengths, own.strengths).max(axis=1)
        theirs, ours = (reading.codes.by_clause() for reading in (others, own))
        shared = (theirs.T @ ours).toarray().max(axis=1) / theirs.getnnz(axis=0).clip(1)
        is_led = (
            self.mentions.loadings[mentions.loadings.argmax(axis=0)].max(axis=1) >= SURE_LOADING
        )
        is_twin = (likeness > SAME_THEME) | (shared > _MOST_SHARED) | is_led
        if keeps_number:
            ranks = np.lexsort((np.arange(len(found)), (1 + likeness) * is_twin))[::-1]
            is_twin = np.isin(np.arange(len(found)), ranks[: len(self.mentions)])
        weights = self.mentions.loadings.clip(0)
        for child in np.flatnonzero(self.mentions.parents >= 0):
            parent = self.mentions.parents[child]
            weights[:, parent] += weights[:, child] * (not self.book.themes[parent].words)
        topics = np.vstack([starting_topics(weights, counts), found[~is_twin]])
        return topics, self.mentions.followed_by(mentions[~is_twin])

    def finish(self, themes: Themes) -> Themes:
        own = self.book.themes
        themes = replace(themes, listed=self.listed, taught_texts=self.taught_texts)
        themes = themes.renamed({topic: theme.name for topic, theme in enumerate(own)})
        return themes.without(range(len(own), len(themes))) if self.is_complete else themes
