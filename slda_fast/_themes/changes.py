"""Making room in fitted themes for the new words and subjects of later texts, with no label."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import poisson

from slda_fast._interpret.diagnostics import correlations
from slda_fast._limits import check_model_size
from slda_fast._targets import Target
from slda_fast._themes.loadings import loadings_of
from slda_fast._themes.mentions import MENTION, ClauseCounts, Floats, Mentions
from slda_fast._themes.passages import Passages
from slda_fast._themes.seeds import grown_loadings, starting_topics
from slda_fast._themes.selection import LEAST_MENTION_RATE, SAME_THEME
from slda_fast._themes.themes import Themes
from slda_fast._unfolded.network import Network

# A word surges if a Poisson test finds its rate above this multiple of its earlier one.
SURGE = 3
_SURGE_CHANCE = 0.01  # the level of that test
_MOST_SURGING_WORDS = 500
_LEAST_TEXTS = 5  # of a surging word
_LEAST_WORDS = 3  # that surge, in a subject
_LEAST_COSINE = 0.1  # the mean overlap of those words' texts
_MOST_SUBJECTS = 10


def with_new_words_and_subjects(
    old: Themes,
    clauses: ClauseCounts,
    counts: sparse.csr_matrix,
    unknown_rates: Floats,
    target: Target,
    sources: NDArray[np.intp],
    n_jobs: int | None,
) -> Themes:
    """Themes that are ready to train on `counts`, whose last columns are new words.

    `unknown_rates` are the shares of the earlier texts that had each new word, and `sources` are
    the target's outputs among the old ones. Old words keep their loadings, and old themes their
    scale, so that months can be compared.
    """
    n_topics, n_words = old.network.topics.shape
    subjects = _new_subjects(old, clauses, unknown_rates)
    new_topics = np.zeros((0, counts.shape[1]), np.float32)
    if subjects:
        new_topics = starting_topics(subjects.loadings, counts)
    check_model_size(n_topics + len(new_topics), counts.shape[1])

    # A new word starts in the old topics as the texts that have it are shared among them.
    sizes = old.network.statistics.tokens * old.network.topic_shares + 1
    proportions, _ = old.network.infer(counts[:, :n_words], n_jobs)
    of_new_words = (counts[:, n_words:].T @ proportions / sizes).T
    # The words of a new topic must not make old ones look like it.
    of_new_words[:, new_topics.max(axis=0, initial=0)[n_words:] > of_new_words.max(axis=0)] = 0
    topics = np.vstack([np.hstack([old.network.topics, of_new_words]), new_topics])
    network = old.network.widened(topics, target, sources)

    loadings = loadings_of(network.topics, counts)[n_words:, :n_topics]
    loadings[:, : len(old.anchors)] = 0  # a codebook's themes gain only forms of their own words
    loadings = np.vstack([old.mentions.loadings, loadings])
    for word in old.listed:  # whose first column is an old one
        new = [column for column in word.columns if column >= n_words]
        loadings[new, word.topic] = loadings[word.columns[:1], word.topic]
    mentions = replace(old.mentions, loadings=loadings)
    return Themes(
        network,
        mentions.followed_by(subjects) if subjects else mentions,
        np.append(old.theme_of_topic, len(old) + np.arange(len(new_topics))),
        np.pad(old.anchors, [(0, 0), (0, counts.shape[1] - n_words)]),
        np.append(old.names_of_topics, [""] * len(new_topics)),
        stability=None if subjects else old.stability,
        listed=old.listed,
        taught_texts=old.taught_texts,
    )


def _new_subjects(themes: Themes, clauses: ClauseCounts, unknown_rates: Floats) -> Mentions | None:
    """Words that surge together are the seeds of a new theme, unless an old one tracks it."""
    passages = Passages.without_copies(clauses)
    seeds = words_together(passages.texts, _surging(themes, passages.texts, unknown_rates))
    if not seeds.size:
        return None
    strengths = _grown(seeds, passages).read(clauses).strengths
    n_mentions = (strengths >= MENTION).sum(axis=0)
    # Dropped themes count too, so that they do not come back.
    known = themes.mentions.read(clauses.of_words(slice(len(themes.mentions.loadings)))).strengths
    kept: list[int] = []
    for subject in np.argsort(-n_mentions, kind="stable"):
        own = strengths[:, [subject]]
        is_new = correlations(own, known).max() <= SAME_THEME
        if is_new and n_mentions[subject] >= LEAST_MENTION_RATE * len(own):
            known, kept = np.hstack([known, own]), [*kept, subject]
    return _grown(seeds[:, kept[:_MOST_SUBJECTS]], passages) if kept else None


def word_rates(network: Network) -> NDArray[np.float64]:
    """The share of the documents so far that had each word, smoothed by one document."""
    seen = network.statistics
    return (seen.frequencies + seen.mean_weight) / seen.weight


def _grown(seeds: Floats, passages: Passages) -> Mentions:
    return Mentions.unrelated(grown_loadings(seeds, passages))


def _surging(themes: Themes, texts: sparse.csr_matrix, unknown_rates: Floats) -> NDArray[np.intp]:
    rates = np.append(word_rates(themes.network), unknown_rates)
    n_texts = texts.getnnz(axis=0)
    chances = poisson.sf(n_texts - 1, SURGE * rates * texts.shape[0])
    columns = np.flatnonzero((chances < _SURGE_CHANCE) & (n_texts >= _LEAST_TEXTS))
    return columns[np.argsort(chances[columns], kind="stable")[:_MOST_SURGING_WORDS]]


def words_together(texts: sparse.csr_matrix, columns: NDArray[np.intp]) -> Floats:
    """Words × groups, with a 1 for each member, by average linkage."""
    if len(columns) < _LEAST_WORDS:
        return np.zeros((texts.shape[1], 0), np.float32)
    present = texts[:, columns].sign().astype(np.float64)
    shared = (present.T @ present).toarray()
    distances = 1 - shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal()))
    tree = linkage(squareform(distances.clip(0), checks=False), "average")
    groups = fcluster(tree, 1 - _LEAST_COSINE, "distance")
    large = np.flatnonzero(np.bincount(groups) >= _LEAST_WORDS)
    seeds = np.zeros((texts.shape[1], len(large)), np.float32)
    seeds[columns] = groups[:, None] == large
    return seeds
