"""A corpus's vocabulary and first themes, which need no labels, ready to be tuned on any."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from slda_fast._execution import Checkpoint, Rows, open_corpus
from slda_fast._execution.threads import serial_blas
from slda_fast._limits import check_model_size
from slda_fast._targets import Target
from slda_fast._text.copies import copies_of
from slda_fast._text.tokens import Tokens
from slda_fast._themes import Mentions, Passages, ThemeNetwork, Themes, first_themes, is_tone
from slda_fast._themes.mentions import Floats
from slda_fast._themes.seeded import SeededThemes
from slda_fast._themes.seeds import add_seeds, checked_seeds
from slda_fast._themes.vocabulary import ContentVectorizer

# The vocabulary, the start and the scale of the mentions come from at most this much text.
_MOST_SAMPLED_TEXTS = 30_000
_MOST_SAMPLED_TOKENS = 1_200_000
# A few giant texts must not leave too few to start from.
_LEAST_SAMPLED_TEXTS = 1000


class StartSettings(NamedTuple):
    vectorizer: ContentVectorizer  # which lends only its parameters
    n_themes: int | None  # None lets the corpus decide
    seed_words: Any


class ThemeStart(NamedTuple):
    """All that is learnt from a sample of the texts before any label is seen."""

    vectorizer: ContentVectorizer
    phrases: list[tuple[int, int, str]]
    themes: Floats  # themes × words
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
        passages = passages_of(vectorizer, tokens)
        counts = vectorizer.count_tokens(tokens)
        if (is_template := passages.template_words(counts) & ~seeds.any(axis=1)).any():
            vectorizer.drop_terms(is_template)
            passages, counts = passages.of_words(~is_template), counts[:, ~is_template]
            seeds = seeds[~is_template]
        with serial_blas():
            themes = first_themes(passages, n_themes, n_texts)
            seeded = SeededThemes.grow(names, seeds, passages, counts) if names else None
            if seeded:
                themes = seeded.before(themes, counts, keeps_number=n_themes is not None)
        return cls(vectorizer, vectorizer.phrases(tokens), themes, counts, seeded)

    def network(self, n_jobs: int | None, seed: int, verbose: int) -> ThemeNetwork:
        """An untrained network, which will hold the seeded themes to their subjects."""
        network = ThemeNetwork(n_jobs, seed, verbose)
        if self.seeded:
            network.anchors_ = self.seeded.topics
        return network

    def mentions_of(self, topics: NDArray[np.floating]) -> Mentions:
        mentions, seeded = Mentions.fit(topics, self.counts), self.seeded
        return mentions.with_first(seeded.mentions) if seeded else mentions

    def finish(self, network: ThemeNetwork, rows: Rows, drops_tone: bool) -> Themes:
        """The themes of a tuned network. `rows` are the sample's labels."""
        is_theme = np.ones(network.n_components_, bool)
        if drops_tone and rows.labelled.any():
            known = rows[rows.labelled]
            groups = network.target_.groups(known, network.n_components_)
            of_text = groups.of(known.targets, known.label_weights > 0)
            with serial_blas():
                is_theme = ~is_tone(network.components_, self.counts[rows.labelled], of_text)
        names = self.seeded.names if self.seeded else []
        is_theme[: len(names)] = True
        numbers = np.where(is_theme, np.cumsum(is_theme) - 1, -1)
        themes = Themes(network.n_jobs).assemble(
            network, self.mentions_of(network.components_), numbers
        )
        return themes.rename_topics(dict(enumerate(names))) if names else themes


def passages_of(vectorizer: ContentVectorizer, tokens: Tokens) -> Passages:
    clauses = tokens.clauses()
    owners = np.searchsorted(tokens.starts, clauses.starts[:-1], side="right") - 1
    return Passages.without_copies(vectorizer.count_tokens(clauses), owners, len(tokens))


def sampled_rows(tokens: Tokens, is_used: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The used rows, or a random share of them that depends on nothing but their number."""
    rows = np.flatnonzero(is_used)
    return rows[sampled_places(len(rows), np.diff(tokens.starts)[rows].sum())]


def sampled_places(
    n_texts: int,
    n_tokens: int,
    most_texts: int = _MOST_SAMPLED_TEXTS,
    most_tokens: int = _MOST_SAMPLED_TOKENS,
) -> NDArray[np.intp]:
    """The sorted places of a sample among so many texts."""
    n_wanted = min(most_texts, n_texts * most_tokens // max(n_tokens, 1))
    n_wanted = max(n_wanted, _LEAST_SAMPLED_TEXTS)
    if n_wanted >= n_texts:
        return np.arange(n_texts)
    return np.sort(np.random.default_rng(0).choice(n_texts, n_wanted, replace=False))


class ThemeTuner:
    """Texts in memory, tokenised and started once. Every tuning keeps the start's theme numbers."""

    def __init__(
        self,
        settings: StartSettings,
        strings: list[str],
        tokens: Tokens,
        is_used: NDArray[np.bool_],
    ) -> None:
        self.tokens, self.sample = tokens, sampled_rows(tokens, is_used)
        self.copy_keys = copies_of(tokens).shared_keys
        if len(self.sample) == len(tokens):
            self.start = ThemeStart.learn(settings, strings, tokens, len(tokens))
            self.counts = self.start.counts
        else:
            sampled = [strings[row] for row in self.sample]
            self.start = ThemeStart.learn(settings, sampled, tokens[self.sample], is_used.sum())
            self.counts = self.start.vectorizer.count_tokens(tokens)

    def tune(
        self, target: Target, rows: Rows, seen: NDArray[np.intp | np.bool_], seed: int
    ) -> ThemeNetwork:
        """Trains on the `seen` texts. `rows` has an entry for every text."""
        weights = np.zeros(len(rows.weights))
        weights[seen] = rows.weights[seen]
        label_weights = rows.label_weights * (weights > 0)[:, None]
        rows = Rows(rows.targets, label_weights, weights, self.copy_keys)
        network = self.start.network(self.tokens.n_jobs, seed, verbose=0)
        with open_corpus(self.counts, rows, network.n_jobs) as corpus:
            return network.tune(self.start.themes, corpus, target, rows, Checkpoint(seed))

    def held_out_mentions(
        self, target: Target, rows: Rows, seen: NDArray[np.intp], asked: NDArray[np.intp], seed: int
    ) -> Floats:
        """The `asked` texts' strengths for each of the start's themes, tuned on the `seen` texts.

        With no label among those, they are the start's own.
        """
        topics: NDArray[np.floating] = self.start.themes
        if (rows.weights * rows.labelled)[seen].any():
            topics = self.tune(target, rows, seen, seed).components_
        return self.start.mentions_of(topics).strengths(self.counts[asked])
