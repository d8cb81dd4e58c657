"""People's codes in an analysis: reading them, and letting each stand for its own row."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._analysis.inputs import check_columns
from slda_fast._contacts import masked
from slda_fast._markup import displayed
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.theme_model import ThemeModel
from slda_fast._tables.cells import folded
from slda_fast._tables.codebook import read_codebook
from slda_fast._tables.coded import Coded
from slda_fast._tables.remarks import RowList, listed
from slda_fast._text.clauses import Clauses
from slda_fast._text.tokens import Tokens
from slda_fast._themes.mentions import ClauseCounts, Reading

_LETTERS_COMPARED = 200
_MOST_WORDS_IN_A_REMARK = 12


def names_a_column(coded: Any, columns: Sequence[Hashable]) -> bool:
    if isinstance(coded, str):
        return coded in columns or not Path(coded).is_file()
    return isinstance(coded, Hashable) and not isinstance(coded, PathLike | None)


def read_coded(
    frame: pd.DataFrame, given: Any, model: ThemeModel, positions: np.ndarray, texts: list[str]
) -> Coded | None:
    """The codes of the frame's rows at `positions`, which have these texts."""
    if given is None:
        return None
    if hasattr(model, "vectorizer_"):
        known = model.topic_names()
    else:
        known = [row.name for row in read_codebook(model.codebook, model.seed_words)]
    if names_a_column(given, frame.columns) or isinstance(given, pd.Series):
        check_columns(frame, coded=given)
        coded = Coded.of_cells(frame[given], known).among(positions)
    else:
        coded = Coded.of_table(given, frame.index, known).among(positions)
    if not len(coded.rows):
        raise ValueError("No row that is coded has a text.")
    # Python counts rows from 0, and the command line as a spreadsheet does.
    pairs = zip(coded.rows, coded.quotes, strict=False)
    if others := [row for row, quote in pairs if quote and not _is_quote_of(texts[row], quote)]:
        rows = RowList().plus(frame.index[positions[others]])
        raise ValueError(
            f"The coded rows' `text` differs from that of {rows}. They come from another table, or "
            "from this one with its rows in another order or numbering. If only the texts were "
            "edited, delete the coded rows' `text` column."
        )
    return coded


def _is_quote_of(text: str, quote: str) -> bool:
    """A quote may be masked, cut short or rid of markup, and may keep a dated line."""
    text, quote = (
        "".join(filter(str.isalpha, folded(masked(displayed(displayed(one))))))
        for one in (text, quote)
    )
    return quote[:_LETTERS_COMPARED] in text or bool(text and text in quote)


def read_with_codes(
    model: ThemePredictor, tokens: Tokens, coded: Coded | None, names: Sequence[str]
) -> tuple[Clauses, Reading]:
    """`model.read`, with people's codes in place of its own.

    A mention that the model missed is put in the text's strongest clause for that theme.
    """
    clauses, (strengths, codes) = model.read(tokens)
    if coded is None:
        return clauses, Reading(strengths, codes)
    parents = model.themes.parents
    marks = np.full(strengths.shape, -1, np.int8)
    marks[coded.rows] = coded.for_themes(names, parents)
    is_wrong = (marks == 0) | np.pad(marks == 0, ((0, 0), (0, 1)))[:, parents]
    is_missed = (marks == 1) & (codes.counts().toarray() == 0) & (codes.n_clauses > 0)[:, None]

    kept = ~is_wrong[codes.rows, codes.themes]
    found = [np.column_stack([codes.clauses, codes.themes])[kept]]
    rows = np.flatnonzero(is_missed.any(axis=1))
    counts, starts = model.vectorizer.count_clauses(tokens[rows])[1]
    by_clause = model.themes.read(ClauseCounts.each_a_text(counts)).strengths
    for row, first, end in zip(rows, starts[:-1], starts[1:], strict=True):
        themes = np.flatnonzero(is_missed[row])
        best = codes.clause_starts[row] + by_clause[first:end, themes].argmax(axis=0)
        added = np.column_stack([np.tile(best, 2), np.append(themes, parents[themes])])
        found.append(added[added[:, 1] >= 0])
        strengths[row, added[added[:, 1] >= 0, 1]] = 1
    cells, firsts = np.unique(np.concatenate(found), axis=0, return_index=True)
    values = np.append(codes.strengths[kept], np.float32(1))[firsts.clip(max=kept.sum())]
    neither = np.zeros(len(cells), np.int8)
    numbers = cells[:, 1].astype(np.int32)
    codes = replace(codes, clauses=cells[:, 0], themes=numbers, strengths=values, stances=neither)
    return clauses, Reading(np.where(is_wrong, 0, strengths), codes)


def describe_words(model: ThemeModel) -> list[str]:
    """Say which other spellings the user's words took in, those in the most texts first."""
    if model.codebook is None and model.seed_words is None:
        return []
    words = model.codebook_words().query("role == 'listed'").drop_duplicates("word")
    described = [
        f"{word} ({listed(others, 4)})"
        for word, forms in words.sort_values("n_texts", ascending=False)[["word", "forms"]].values
        if (others := [form for form in forms if form != folded(word)]) and word[0] != '"'
    ]
    if not described:
        return []
    return [
        f"Your words also found these forms: {listed(described, _MOST_WORDS_IN_A_REMARK)}. "
        "A word in quotes finds no other."
    ]
