"""Recognising the documents that a model was trained on, without keeping them."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

SKETCH_SIZE = 256


def _hashes(texts: Iterable[str]) -> np.ndarray:
    encoded = (" ".join(text.split()).encode(errors="replace") for text in texts)
    digests = b"".join(blake2b(text, digest_size=8).digest() for text in encoded if text)
    return np.unique(np.frombuffer(digests, dtype="<i8"))


def sketch_texts(texts: Iterable[str], earlier: np.ndarray | None = None) -> np.ndarray:
    """Return the texts' smallest hashes: a random sample that any other corpus can reproduce."""
    hashes = _hashes(texts)
    return (hashes if earlier is None else np.union1d(hashes, earlier))[:SKETCH_SIZE].copy()


def includes_training_texts(sketch: np.ndarray, texts: Iterable[str]) -> bool:
    """Say whether `texts` hold most of the training texts, or are mostly training texts."""
    hashes = _hashes(texts)
    if len(sketch) == SKETCH_SIZE:
        hashes = hashes[hashes <= sketch[-1]]
    shared = int(np.isin(hashes, sketch).sum())
    # One or two stock phrases, such as "Thanks", turn up in any two samples.
    return shared >= 3 and 2 * shared >= min(len(sketch), len(hashes))
