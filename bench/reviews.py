"""Synthetic reviews in any number, as Parquet.

A review has a log-normal length with a mean of 60 words, in clauses of about eight. A word is an
English function word, a word of one of the review's two themes, or any of a million made-up words
by Zipf's law. The label follows the themes and a weight for every word, with noise, so rare words
matter too.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.stats import norm

MEAN_LENGTH = 60
_FUNCTION_WORDS = "the i and it a is to this in was but for of with my on that so very have"
_N_WORDS = 1_000_000
_N_THEMES, _WORDS_IN_A_THEME = 40, 200
_SHARES = 0.4, 0.3, 0.3  # of function words, theme words and others
_WORDS_IN_A_CLAUSE = 8
_BLOCK = 50_000


def _zipf(rng: np.random.Generator, n_words: int, size: int) -> np.ndarray:
    return ((n_words + 1) ** rng.random(size)).astype(np.int64) - 1


def _spellings() -> pa.Array:
    syllables = [c + v for c in "bdfghklmnprstvz" for v in "aiou"]
    codes = np.random.default_rng(0).choice(len(syllables) ** 4, _N_WORDS, replace=False)
    digits = np.unravel_index(codes, [len(syllables)] * 4)
    made_up = pc.binary_join_element_wise(*(pa.array(syllables).take(d) for d in digits), "")
    words = pa.concat_arrays([pa.array(_FUNCTION_WORDS.split()), made_up])
    return pa.concat_arrays([words, pc.binary_join_element_wise(words, ",", "")])


def draw_blocks(n_rows: int, n_classes: int = 2, seed: int = 0) -> Iterator[pa.Table]:
    """Tables of `text` and `label`. Every seed gives other reviews in the same language."""
    spellings, language = _spellings(), np.random.default_rng(1)
    n_plain, n_themed = len(_FUNCTION_WORDS.split()), _N_THEMES * _WORDS_IN_A_THEME
    n_words = n_plain + _N_WORDS
    word_weights = language.normal(size=n_words) * (np.arange(n_words) >= n_plain)
    theme_weights = language.normal(size=_N_THEMES)
    rng = np.random.default_rng([2, seed])
    for start in range(0, n_rows, _BLOCK):
        size = min(_BLOCK, n_rows - start)
        lengths = rng.lognormal(np.log(MEAN_LENGTH) - 0.18, 0.6, size).round().clip(3).astype(int)
        rows, themes = np.repeat(np.arange(size), lengths), rng.integers(_N_THEMES, size=(size, 2))
        ends_clause = rng.random(len(rows)) < 1 / _WORDS_IN_A_CLAUSE
        theme = themes[rows, (ends_clause.cumsum() - ends_clause) % 2]
        choices = [
            _zipf(rng, n_plain, len(rows)),
            n_plain + theme * _WORDS_IN_A_THEME + _zipf(rng, _WORDS_IN_A_THEME, len(rows)),
            n_plain + n_themed + _zipf(rng, _N_WORDS - n_themed, len(rows)),
        ]
        words = np.choose(rng.choice(3, len(rows), p=_SHARES), choices)
        tokens = spellings.take(words + n_words * ends_clause)
        by_text = pa.ListArray.from_arrays(np.append(0, lengths.cumsum()), tokens)

        said = np.bincount(rows, word_weights[words]) / np.sqrt(lengths)
        opinion = said + 0.4 * theme_weights[themes].sum(axis=1) + 0.3 * rng.normal(size=size)
        cuts = norm.ppf(np.arange(1, n_classes) / n_classes, opinion.mean(), opinion.std())
        labels = pa.array([f"class{i}" for i in range(n_classes)]).take(np.digitize(opinion, cuts))
        yield pa.table({"text": pc.binary_join(by_text, " "), "label": labels})


def draw(n_rows: int, n_classes: int = 2, seed: int = 0) -> pa.Table:
    return pa.concat_tables(draw_blocks(n_rows, n_classes, seed))


def unseen_rows(n_classes: int = 2) -> pd.DataFrame:
    """The rows to score a model on."""
    return draw(20_000, n_classes, seed=1).to_pandas()


def write_file(path: Path, n_rows: int, n_classes: int = 2) -> None:
    with pq.ParquetWriter(path, pa.schema({"text": pa.string(), "label": pa.string()})) as writer:
        for block in draw_blocks(n_rows, n_classes):
            writer.write_table(block)


@contextmanager
def partitioned(table: pa.Table, n_files: int) -> Iterator[Path]:
    """A temporary folder that holds the table as so many files."""
    cuts = np.arange(n_files + 1) * len(table) // n_files
    with TemporaryDirectory() as folder:
        for index in range(n_files):
            pq.write_table(table[cuts[index] : cuts[index + 1]], f"{folder}/{index:04}.parquet")
        yield Path(folder)
