"""Support tickets made of known themes, two of which drive escalation."""

from functools import cache

import numpy as np
import pandas as pd

import slda_fast

THEMES = {
    "delivery": "parcel courier late tracking depot lost doorstep driver",
    "billing": "invoice charged twice refund card statement overdraft fee",
    "praise": "thanks wonderful helpful friendly quick lovely grateful kind",
    "account": "password username profile settings email login avatar reset",
    "product": "colour size cotton sleeve fabric pocket zipper collar",
}
THEMES = {name: words.split() for name, words in THEMES.items()}
ANGER = np.array([5.0, 3.0, -6.0, 0.0, 0.0])  # each theme's weight in the log odds of escalation

ESTIMATORS = [
    "SLDAClassifier",
    "FactorizedSLDAClassifier",
    "UnfoldedSLDAClassifier",
    "SLDARegressor",
    "UnfoldedSLDARegressor",
]


def tickets(n_rows, seed):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(len(THEMES), 0.25), size=n_rows)
    words = np.concatenate(list(THEMES.values()))
    texts = [
        "The " + " ".join(rng.choice(words, size=30, p=np.repeat(row, 8) / 8)) + "."
        for row in shares
    ]
    anger = shares @ ANGER
    return pd.DataFrame(
        {
            "text": texts,
            "outcome": np.where(anger > rng.logistic(size=n_rows), "escalated", "solved"),
            "queue": np.array(list(THEMES))[shares.argmax(axis=1)],
            "hours": 10 + anger + rng.normal(size=n_rows),
        }
    )


TRAINING, NEW = tickets(400, seed=0), tickets(400, seed=1)


def label_for(estimator):
    return "hours" if estimator.endswith("Regressor") else "outcome"


@cache
def fitted(estimator="SLDAClassifier", label=None):
    """A shared TextModel: copy it before changing it."""
    template = getattr(slda_fast, estimator)(n_components=6, n_jobs=1, random_state=0)
    return slda_fast.TextModel(template).fit(TRAINING.text, TRAINING[label or label_for(estimator)])


def theme_of(words):
    return max(THEMES, key=lambda theme: len(set(words[:5]) & set(THEMES[theme])))
