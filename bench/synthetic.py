"""A labelled corpus of any size, drawn from LDA a block at a time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

N_WORDS, N_TOPICS, N_CLASSES, MEAN_LENGTH = 50_000, 100, 20, 100
_BLOCK = 20_000
_OWN_TOPICS = 3


def draw_blocks(
    n_documents: int, seed: int = 0, mean_length: int = MEAN_LENGTH
) -> Iterator[tuple[sparse.csr_matrix, np.ndarray]]:
    """Counts and classes. Every seed has the same topics.

    Words follow Zipf's law and lengths are log-normal. Each class favours three topics, which
    make up about a quarter of its documents.
    """
    zipf = 1 / (np.arange(N_WORDS) + 50)
    topics = zipf * np.random.default_rng(0).gamma(0.1, size=(N_TOPICS, N_WORDS))
    cumulative = np.cumsum(topics / topics.sum(axis=1, keepdims=True), axis=1)
    priors = 0.05 + 0.5 * (np.arange(N_TOPICS) // _OWN_TOPICS == np.arange(N_CLASSES)[:, None])

    rng = np.random.default_rng([1, seed])
    for start in range(0, n_documents, _BLOCK):
        size = min(_BLOCK, n_documents - start)
        classes = rng.integers(N_CLASSES, size=size)
        lengths = np.ceil(rng.lognormal(np.log(mean_length - 0.5) - 0.8**2 / 2, 0.8, size))
        shares = rng.gamma(priors[classes])
        by_topic = rng.multinomial(lengths.astype(int), shares / shares.sum(axis=1, keepdims=True))
        rows = np.concatenate([np.repeat(np.arange(size), tokens) for tokens in by_topic.T])
        words = np.concatenate(
            [
                np.searchsorted(topic[:-1], rng.random(n_tokens))
                for topic, n_tokens in zip(cumulative, by_topic.sum(axis=0), strict=True)
            ]
        )
        yield sparse.csr_matrix((np.ones(len(rows), int), (rows, words)), (size, N_WORDS)), classes


def draw(n_documents: int, seed: int = 0) -> tuple[sparse.csr_matrix, np.ndarray]:
    counts, classes = zip(*draw_blocks(n_documents, seed), strict=True)
    return sparse.vstack(counts, format="csr"), np.concatenate(classes)
