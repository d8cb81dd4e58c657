from dataclasses import dataclass

import numpy as np


@dataclass
class Document:
    """Tokens, each with a row of φ. A token of fractional mass enters products to that power."""

    words: np.ndarray
    mass: np.ndarray
    label: float | None = None
    weight: float = 1.0

    @classmethod
    def from_counts(cls, counts, label=None, weight=1.0):
        """Spells out a row of counts: 2.5 becomes tokens of mass 1, 1 and 0.5."""
        words, mass = [], []
        for word in np.flatnonzero(counts):
            whole, part = divmod(float(counts[word]), 1)
            pieces = [1.0] * int(whole) + [part] * (part > 0)
            words += [word] * len(pieces)
            mass += pieces
        return cls(np.array(words, dtype=int), np.array(mass), label, weight)

    @property
    def length(self):
        """The responses' N."""
        return max(self.mass.sum(), 1.0)

    def mean(self, phi):
        """E[z̄]."""
        return self.mass @ phi / self.length
