"""A small corpus of made-up reviews, for the tests of text, files and the command line."""

import numpy as np
import pandas as pd

THEMES = {
    "broken": "cracked leaking snapped refund warranty defective rattles returned",
    "late": "courier tracking delayed waiting parcel warehouse weeks shipping",
    "happy": "lovely sturdy perfect delighted recommend bargain elegant gift",
}
FILLER = "the kettle lamp chair was and bought kitchen blue sister monday"
RATINGS = {"broken": 1.0, "late": 2.5, "happy": 5.0}


def reviews(n_rows=90, seed=0):
    """Columns: title, text, label and rating. Each text is mostly its label's theme."""
    rng = np.random.default_rng(seed)
    labels = [list(THEMES)[row % len(THEMES)] for row in range(n_rows)]

    def words(source, n_words):
        return " ".join(rng.choice(source.split(), n_words))

    return pd.DataFrame(
        {
            "title": [words(THEMES[label], 2).title() for label in labels],
            "text": [f"{words(FILLER, 5)}, {words(THEMES[label], 8)}." for label in labels],
            "label": labels,
            "rating": [RATINGS[label] for label in labels],
        }
    )


def unrelated_texts(n_texts, seed):
    """Twenty words each, of two of twelve subjects, in an order that no other text has."""
    rng = np.random.default_rng(seed)
    words = np.array([a + b + c + "o" for a in "bcdfghklmnpr" for b in "aeiou" for c in "bdgklmnz"])
    subjects = words.reshape(12, -1)
    return [
        ". ".join(" ".join(rng.choice(subjects[k], 10)) for k in rng.choice(12, 2)) + "."
        for _ in range(n_texts)
    ]
