"""Made-up feedback with known subjects, and analyses of it that the tests share."""

from functools import cache

import numpy as np
import pandas as pd

from slda_fast import ThemeModel, analyze
from tests.tickets import THEMES


def feedback(n_rows=900, seed=0):
    """Delivery costs a star, and rises in the last quarter. Billing goes with the outlet, whose
    ratings are a star lower, and has no effect of its own. Praise adds a star."""
    rng = np.random.default_rng(seed)
    outlet = rng.random(n_rows) < 0.5
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(366, size=n_rows), unit="D")
    chances = np.full((n_rows, 5), 0.25)
    chances[:, 0], chances[:, 1] = np.where(dates.quarter == 4, 0.45, 0.15), 0.05 + 0.4 * outlet
    about = rng.random((n_rows, 5)) < chances
    about[:, 4] |= ~about.any(axis=1)
    words = np.array(list(THEMES.values()))
    texts = [". ".join(" ".join(rng.permutation(w)[:5]) for w in words[row]) for row in about]
    stars = 4 + about @ [-1, 0, 1, 0, 0] - outlet + rng.normal(0, 0.6, n_rows)
    return pd.DataFrame(
        {
            "text": texts,
            "stars": stars.round(2),
            "verdict": np.where(stars < 3, "bad", "good"),
            "shop": np.where(outlet, "outlet", "main"),
            "date": dates.strftime("%Y-%m-%d"),
        }
    )


FEEDBACK = feedback()


def small_model(**settings):
    return ThemeModel(**{"n_components": 5, "n_jobs": 1} | settings)


@cache
def analysis(label="stars"):
    options = {"controls": ["shop"], "by": "shop", "time": "date", "model": small_model()}
    return analyze(FEEDBACK, "text", label, **options)


def about(table, subject):
    """The rows of the theme whose first word belongs to the subject."""
    return table[[words[0].split()[0] in THEMES[subject] for words in table.words]]
