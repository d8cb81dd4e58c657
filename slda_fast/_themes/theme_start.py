"""A corpus's vocabulary and first themes, which need no labels, ready to be tuned on any."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone

from slda_fast._execution import Rows
from slda_fast._execution.threads import serial_blas
from slda_fast._limits import check_model_size
from slda_fast._text.tokens import Tokens
from slda_fast._themes.by_language import themes_by_language
from slda_fast._themes.mentions import Floats, Mentions
from slda_fast._themes.passages import Passages
from slda_fast._themes.seeds import SeededThemes, add_seeds, checked_seeds
from slda_fast._themes.themes import Themes
from slda_fast._themes.tone import is_tone
from slda_fast._themes.vocabulary import ContentVectorizer
from slda_fast._unfolded.network import Network


class StartSettings(NamedTuple):
    vectorizer: ContentVectorizer  # which lends only its parameters
    n_themes: int | None  # None lets the corpus decide
    seed_words: Any


class ThemeStart(NamedTuple):
    """All that is learnt from a sample of the texts before any label is seen."""

    vectorizer: ContentVectorizer
    phrases: list[tuple[int, int, str]]
    themes: Floats  # themes × words
    mentions: Mentions
    counts: sparse.csr_matrix  # of the sample
    seeded: SeededThemes | None  # the first of the themes

    @classmethod
    def learn(
        cls, settings: StartSettings, strings: list[str], tokens: Tokens, n_texts: int
    ) -> ThemeStart:
        """From a sample of a corpus of `n_texts`, and the sample's tokens."""
        vectorizer, n_themes = clone(settings.vectorizer), settings.n_themes
        vectorizer.learn_terms(tokens, strings)
        names, seeds = add_seeds(vectorizer, checked_seeds(settings.seed_words), tokens)
        if n_themes is not None and n_themes < len(names):
            raise ValueError(
                f"{len(names)} themes have seed words, but only {n_themes} were asked for in all."
            )
        check_model_size(n_themes or len(names) + 1, len(vectorizer.vocabulary))
        clauses = vectorizer.count_clauses(tokens)[1]
        passages, counts = Passages.without_copies(clauses), vectorizer.count_tokens(tokens)
        if (is_template := passages.template_words(counts) & ~seeds.any(axis=1)).any():
            vectorizer.drop_terms(is_template)
            passages, counts = passages.of_words(~is_template), counts[:, ~is_template]
            seeds, clauses = seeds[~is_template], clauses.of_words(~is_template)
        with serial_blas():
            found = themes_by_language(vectorizer.languages, passages, clauses, n_themes, n_texts)
            seeded = SeededThemes.grow(names, seeds, passages, counts) if names else None
            if seeded:
                found = seeded.prepend_to(*found, clauses, keeps_number=n_themes is not None)
        return cls(vectorizer, vectorizer.phrases(tokens), *found, counts, seeded)

    @property
    def anchors(self) -> Floats:
        """The seeded themes, which tuning holds to their subjects."""
        return self.seeded.topics if self.seeded else self.themes[:0]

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
        names = self.seeded.names if self.seeded else []
        tone[: len(names)] = False
        themes = Themes(network, self.mentions, np.arange(len(tone)), self.anchors, tone)
        return themes.renamed(dict(enumerate(names))) if names else themes
