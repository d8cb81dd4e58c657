"""Made-up texts that mention any number of five subjects, each with a label and a rating."""

import numpy as np
import pandas as pd

SUBJECTS = {
    "bill": "invoice charge refund payment card fee",
    "food": "soup salad bread buffet snack dessert",
    "post": "parcel courier delivery tracking depot driver",
    "room": "pillow blanket mattress window curtain carpet",
    "wifi": "router signal internet password network download",
}
_FILLER = "morning visit place evening people week thing trip".split()  # noqa: SIM905


def several(n_texts, seed=0, rates=(0.4, 0.3, 0.2, 0.2, 0.1)):
    """The texts, and a DataFrame of 0 and 1 for the subjects that each mentions."""
    rng = np.random.default_rng(seed)
    present = rng.random((n_texts, len(SUBJECTS))) < rates
    words = np.array([subject.split() for subject in SUBJECTS.values()])
    texts = [
        " ".join([*rng.choice(_FILLER, 4), *(w for own in words[row] for w in rng.choice(own, 4))])
        for row in present
    ]
    return texts, pd.DataFrame(present.astype(int), columns=list(SUBJECTS))


def as_lists(table):
    return [table.columns[row > 0].tolist() for row in table.to_numpy()]


def as_ratings(table, seed=0):
    """Three ratings in different units. Each falls when its own subject is mentioned."""
    noise = np.random.default_rng(seed).normal(scale=0.1, size=(len(table), 3))
    return (2 - table[["bill", "food", "wifi"]] + noise) * [1, 100, 0.01]


def with_gaps(table, share=0.3, seed=99):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)
