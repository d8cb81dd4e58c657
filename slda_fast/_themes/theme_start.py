"""A corpus's vocabulary and first themes, which need no labels, ready to be tuned on any."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone

from slda_fast._execution import Rows
from slda_fast._execution.threads import serial_blas
from slda_fast._limits import check_model_size
from slda_fast._text.tokens import Tokens
from slda_fast._themes.by_language import themes_by_language
from slda_fast._themes.codebook import Codebook, ListedThemes
from slda_fast._themes.mentions import Floats, Mentions
from slda_fast._themes.passages import Passages
from slda_fast._themes.themes import Themes
from slda_fast._themes.tone import is_tone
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
    counts: sparse.csr_matrix  # of the sample
    listed: ListedThemes | None  # the first of the themes

    @classmethod
    def learn(
        cls, settings: StartSettings, strings: list[str], tokens: Tokens, n_texts: int
    ) -> ThemeStart:
        """From a sample of a corpus of `n_texts`, and the sample's tokens."""
        vectorizer, n_themes = clone(settings.vectorizer), settings.n_themes
        vectorizer.learn_terms(tokens, strings)
        listed = settings.codebook.add_words(vectorizer, tokens, n_themes)
        n_listed = len(listed.mentions) if listed else 0
        check_model_size(n_themes or n_listed + 1, len(vectorizer.vocabulary))
        clauses = vectorizer.count_clauses(tokens)[1]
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
            found = themes_by_language(vectorizer.languages, passages, clauses, n_themes, n_texts)
            if listed:
                listed = listed.learnt(vectorizer, passages, clauses)
                found = listed.prepend_to(*found, clauses, counts, keeps_number=bool(n_themes))
        return cls(vectorizer, vectorizer.phrases(tokens), *found, counts, listed)

    @property
    def anchors(self) -> Floats:
        """The codebook's themes, which tuning holds to their subjects."""
        return self.themes[: len(self.listed.mentions) if self.listed else 0]

    def strengths(self, tokens: Tokens) -> Floats:
        return self.mentions.read(self.vectorizer.count_clauses(tokens)[1]).strengths

    def finish(self, network: Network, rows: Rows) -> Themes:
        """The themes of a tuned network. `rows` are the sample's labels."""
        tone = np.zeros(len(self.themes), bool)
        if rows.labelled.any():
            known = rows[rows.labelled]
            groups = network.target.groups(known, len(self.themes))
            of_text = groups.of(known.targets, known.label_weights > 0)
            with serial_blas():
                tone = is_tone(self.themes, self.counts[rows.labelled], of_text)
        themes = Themes(network, self.mentions, np.arange(len(tone)), self.anchors, tone)
        return self.listed.finish(themes) if self.listed else themes
