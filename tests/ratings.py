"""Made-up reviews whose words follow their stars only loosely, as real ones do."""

from functools import cache

import numpy as np
import pandas as pd

_WORDS = np.array(
    ["".join(w) for w in np.random.default_rng(0).choice(list("bcdfghkmnprtvz"), (1500, 6))]
)


@cache
def ratings(n_rows, seed):
    rng = np.random.default_rng(seed)
    stars = rng.choice([1, 2, 3, 4, 5], n_rows, p=[0.06, 0.09, 0.15, 0.25, 0.45])
    moods = stars - 4 + rng.normal(0, 0.7, n_rows)
    leanings = np.random.default_rng(1).normal(0, 0.45, len(_WORDS))
    chances = np.exp(np.outer(moods, leanings)) / (np.arange(len(_WORDS)) + 10)
    texts = [" ".join(rng.choice(_WORDS, 30, p=row / row.sum())) for row in chances]
    return pd.DataFrame({"text": texts, "stars": stars})


def labels_as(kind, rows):
    stars = rows.stars
    if kind == "numbers":
        return pd.DataFrame({"stars": stars * 1.0, "anger": -3.0 * stars})
    if kind == "sets":
        return [["good"] * (n > 3) + ["bad"] * (n < 3) + ["top"] * (n == 5) for n in stars]
    words = stars.map({1: "negative", 2: "negative", 3: "neutral", 4: "positive", 5: "positive"})
    answers = stars.gt(3).map({True: "yes", False: "no"})
    return {"number": stars * 1.0, "stars": stars, "words": words, "answers": answers}[kind]
