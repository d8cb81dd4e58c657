"""Hard cases for a model of text: samples of real rows, and made-up corpora.

The manual's figures come from these very draws, so changing their order changes the figures.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

PLANTED_WORDS = {name: [name + end for end in "abcdefghij"] for name in ("driver", "idle")}

_KEYWORDS = "irony", "sarcasm", "kidding"
_N_FILLERS, _FILLERS_IN_A_TEXT = 5000, 9


def with_few_labels(rows: pd.DataFrame, label: str, n_per_class: int = 10) -> pd.DataFrame:
    """So many random rows of each class."""
    shuffled = rows.sample(len(rows), random_state=0)
    return shuffled[shuffled.groupby(label).cumcount() < n_per_class]


def with_a_rare_class(rows: pd.DataFrame, label: str, rare: object) -> pd.DataFrame:
    """All the other rows, and enough of the class `rare` to make one row in 100."""
    is_other = rows[label] != rare
    kept = rows[~is_other].sample(is_other.sum() // 99, random_state=0)
    return pd.concat([rows[is_other], kept])


def with_planted_subjects(texts: Iterable[str], negatives: Iterable[bool], seed: int) -> list[str]:
    """The texts, some of them followed by eight of a subject's `PLANTED_WORDS`.

    The driver is in 15% of the negative texts and 2% of the others. The idle one is in 10% of all.
    """
    rng, planted = np.random.default_rng(seed), []
    for text, is_negative in zip(texts, negatives, strict=True):
        pieces, chances = [text], {"driver": 0.15 if is_negative else 0.02, "idle": 0.1}
        for subject, chance in chances.items():
            if rng.random() < chance:
                pieces.extend(rng.choice(PLANTED_WORDS[subject], 8))
        planted.append(" ".join(pieces))
    return planted


def keyword_corpus(n_texts: int, seed: int) -> tuple[list[str], np.ndarray]:
    """Fillers, and a label that says whether a keyword follows them. One label in 20 is wrong."""
    rng, texts = np.random.default_rng(seed), []
    truth = rng.random(n_texts) < 0.5
    for ends_in_keyword in truth:
        words = _draw_fillers(rng)
        if ends_in_keyword:
            words.append(rng.choice(_KEYWORDS))
        texts.append(" ".join(words))
    is_wrong = rng.random(n_texts) < 0.05
    return texts, truth != is_wrong


def thousand_class_corpus(n_per_class: int, seed: int) -> tuple[list[str], np.ndarray]:
    """Each text draws three times from its class's eight words, and ends in fillers.

    The classes take their words from the same 2,500, whatever the seed.
    """
    rng, texts = np.random.default_rng(seed), []
    for ranks in np.random.default_rng(0).integers(500, 3000, size=(1000, 8)):
        for _ in range(n_per_class):
            telling = [_spelling(rank) for rank in rng.choice(ranks, 3)]
            texts.append(" ".join(telling + _draw_fillers(rng)))
    return texts, np.arange(len(texts)) // n_per_class


def _draw_fillers(rng: np.random.Generator) -> list[str]:
    """Words that say nothing of the label. Their ranks are log-uniform, which is Zipf's law."""
    return [_spelling(int(_N_FILLERS**power)) for power in rng.random(_FILLERS_IN_A_TEXT)]


@cache
def _spelling(rank: int) -> str:
    consonants = "bcdfghklmnprstvz"
    places = np.random.default_rng(rank).integers(len(consonants), size=6)
    return "".join(consonants[place] for place in places)
