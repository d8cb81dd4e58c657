"""Recognising the documents that a model was trained on, without keeping them."""

import numpy as np

SKETCH_SIZE = 256


def sketch_keys(keys: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
    """Return the texts' smallest hashes: a random sample that any other corpus can reproduce."""
    return (np.unique(keys) if earlier is None else np.union1d(keys, earlier))[:SKETCH_SIZE].copy()


def includes_training_texts(sketch: np.ndarray, keys: np.ndarray) -> bool:
    """Say whether these hashes hold most of the training texts, or are mostly training texts."""
    hashes = np.unique(keys)
    if len(sketch) == SKETCH_SIZE:
        hashes = hashes[hashes <= sketch[-1]]
    shared = int(np.isin(hashes, sketch).sum())
    # One or two stock phrases, such as "Thanks", turn up in any two samples.
    return shared >= 3 and 2 * shared >= min(len(sketch), len(hashes))
