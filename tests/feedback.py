"""Made-up reviews in which each clause is about one known subject, and the tone is apart."""

from functools import cache

import numpy as np
import pandas as pd

from slda_fast import ThemeModel

SUBJECTS = {
    "luggage": "bag bags luggage suitcase carousel missing tag",
    "delay": "delay delayed delays late tarmac runway hours",
    "phone": "phone hold queue operator menu dial music",
    "meal": "meal snack coffee sandwich tray drink wine",
    "seat": "seat seats legroom aisle window recline row",
    "miles": "miles points loyalty card status account tier",
}
SUBJECTS = {name: words.split() for name, words in SUBJECTS.items()}
EFFECTS = np.array([-2.5, -2, -1.5, 1, 0, 0])  # on the log odds of a good review
TONE = {
    "good": ["lovely", "superb", "perfect", "delighted", "brilliant", "wonderful"],
    "bad": ["awful", "dreadful", "useless", "horrid", "pathetic", "terrible"],
}


def feedback(n_rows, seed=0):
    """Has `text`, `verdict`, `stars`, and a column for each subject that says if it is there."""
    rng = np.random.default_rng(seed)
    present = rng.random((n_rows, len(SUBJECTS))) < 0.25
    mood = 1.2 + present @ EFFECTS + rng.logistic(size=n_rows)
    verdicts = np.where(mood > 0, "good", "bad")
    texts = []
    for row, verdict in zip(present, verdicts, strict=True):
        clauses = [
            "the " + " and ".join(rng.choice(words, rng.integers(2, 4), replace=False))
            for words, is_there in zip(SUBJECTS.values(), row, strict=True)
            if is_there
        ]
        clauses += ["customer service"] * (rng.random() < 0.2)
        tone = TONE[verdict if rng.random() < 0.9 else rng.choice(list(TONE))]
        clauses.append("it was " + " ".join(rng.choice(tone, 2, replace=False)))
        texts.append(", ".join(rng.permutation(clauses)) + ".")
    stars = np.clip(np.round(3 + mood), 1, 5)
    columns = {"text": texts, "verdict": verdicts, "stars": stars}
    return pd.DataFrame(columns | dict(zip(SUBJECTS, present.T, strict=True)))


TRAINING, NEW = feedback(1500), feedback(600, seed=1)


@cache
def fitted(label="verdict", n_components="auto", **parameters):
    """A shared ThemeModel: copy it before changing it."""
    model = ThemeModel(n_components, n_jobs=1, random_state=0, **parameters)
    return model.fit(TRAINING.text, TRAINING[label])


def theme_of(model, subject):
    return int(np.argmax(model.mentions(NEW.text).T @ (NEW[subject] - NEW[subject].mean())))
