"""A corpus's vocabulary and first themes, which need no labels, ready to be tuned on any."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from slda_fast._execution.threads import serial_blas
from slda_fast._limits import check_model_size
from slda_fast._text.tokens import Tokens
from slda_fast._themes.by_language import themes_by_language, told_apart
from slda_fast._themes.codebook import Codebook, ListedThemes
from slda_fast._themes.mentions import Floats, Mentions
from slda_fast._themes.names import names_of
from slda_fast._themes.passages import Passages
from slda_fast._themes.themes import Themes
from slda_fast._themes.vocabulary import ContentVectorizer
from slda_fast._unfolded.network import Network


class StartSettings(NamedTuple):
    vectorizer: ContentVectorizer  # which lends only its parameters
    n_themes: int | None  # None lets the corpus decide
    codebook: Codebook = Codebook()


class ThemeStart(NamedTuple):
    """All that is learnt from a sample of the texts before any label is seen."""

    vectorizer: ContentVectorizer
    phrases: list[tuple[int, int, str]]
    themes: Floats  # themes × words
    mentions: Mentions
    automatic_names: NDArray[np.object_]
    counts: sparse.csr_matrix  # of the sample
    listed: ListedThemes | None  # the first of the themes
    warnings: list[str]  # about the codebook; kept, since a user would not see a worker's

    @classmethod
    def learn(
        cls, settings: StartSettings, strings: list[str], tokens: Tokens, n_texts: int
    ) -> ThemeStart:
        """From a sample of a corpus of `n_texts`, and the sample's tokens."""
        vectorizer, n_themes = clone(settings.vectorizer), settings.n_themes
        vectorizer.learn_terms(tokens, strings)
        warnings: list[str] = []
        listed = settings.codebook.add_words(vectorizer, tokens, n_themes, warnings.append)
        n_listed = len(listed.mentions) if listed else 0
        check_model_size(n_themes or n_listed + 1, len(vectorizer.vocabulary))
        cut, clauses = vectorizer.count_clauses(tokens)
        passages, counts = Passages.without_copies(clauses), vectorizer.count_tokens(tokens)
        is_template = passages.template_words(counts) & (~listed.is_needed if listed else True)
        if is_template.any():
            vectorizer.drop_terms(is_template)
            passages, counts = passages.of_words(~is_template), counts[:, ~is_template]
            listed, clauses = (
                listed and listed.of_words(~is_template),
                clauses.of_words(~is_template),
            )
        with serial_blas():
            tones = vectorizer.tones()
            found = themes_by_language(
                vectorizer.languages, passages, clauses, tones, n_themes, n_texts
            )
            if listed:
                listed = listed.learnt(vectorizer, passages, clauses, warnings.append)
                found = listed.prepend_to(*found, clauses, counts, keeps_number=bool(n_themes))
        themes, mentions = found
        names = names_of(vectorizer, cut, mentions.read(clauses).codes, mentions.loadings)
        names = told_apart(names, mentions.loadings, vectorizer)
        phrases = vectorizer.phrases(tokens)
        return cls(vectorizer, phrases, themes, mentions, names, counts, listed, warnings)

    @property
    def anchors(self) -> Floats:
        """The codebook's themes, which tuning holds to their subjects."""
        return self.themes[: len(self.listed.mentions) if self.listed else 0]

    def strengths(self, tokens: Tokens) -> Floats:
        return self.mentions.read(self.vectorizer.count_clauses(tokens)[1]).strengths

    def finish(self, network: Network) -> Themes:
        """The themes of a tuned network."""
        numbers = np.arange(len(self.themes))
        themes = Themes(network, self.mentions, numbers, self.anchors, self.automatic_names)
        return self.listed.finish(themes) if self.listed else themes
