"""A word or a control that all but decides the label, beside which no effect can be trusted."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from slda_fast._statistics.rows import codes, indicators
from slda_fast._tables.columns import read_categories, read_quantity
from slda_fast._text.tokenizer import Tokenizer

_DECIDES = 0.9  # the share of the label's variance
_SAMPLE, _LEAST_ROWS = 3000, 30
_LEAST_TEXTS = 5  # with a word that is named, and without it
_MOST_VALUES = 30  # of a label that words might spell out
_ROWS_A_BIN, _MOST_BINS = 10, 100


def deciding_words(texts: Sequence[str], outcomes: np.ndarray, tokenizer: Tokenizer) -> list[str]:
    """Return words that each mark one value of the label, if those values have most of the rows."""
    rows = np.flatnonzero(~np.isnan(outcomes).any(axis=1))
    rows = rows[:: len(rows) // _SAMPLE + 1]
    values = np.unique(outcomes[rows], axis=0, return_inverse=True)[1].ravel()
    if len(rows) < _LEAST_ROWS or not 0 < values.max() < _MOST_VALUES:
        return []
    tokens = tokenizer.tokenize([texts[row] for row in rows.tolist()])
    present = tokens.count().sign()
    sizes, n_texts = np.bincount(values), present.getnnz(axis=0)
    if not len(words := np.flatnonzero(np.minimum(n_texts, len(rows) - n_texts) >= _LEAST_TEXTS)):
        return []
    both = (indicators(values).T @ present[:, words]).toarray() / len(rows)
    of_value, of_word = sizes[:, None] / len(rows), n_texts[words] / len(rows)
    variances = of_value * (1 - of_value) * of_word * (1 - of_word)
    correlations = (both - of_value * of_word) / np.sqrt(variances)
    # A value may also be marked by a word's absence, as "resolved" is beside "not resolved".
    is_marked = np.max(correlations**2, axis=1) >= _DECIDES
    if sizes[is_marked].sum() <= len(rows) / 2:
        return []
    best = words[np.argmax(correlations**2 + 1e-9 * correlations, axis=1)]
    order = np.argsort(-sizes, kind="stable")
    return list(dict.fromkeys(tokens.words.tolist(best[order][is_marked[order]])))


def deciding_controls(controls: pd.DataFrame, outcomes: np.ndarray) -> list[Hashable]:
    """Return the controls within whose values, or narrow ranges, the label hardly varies."""
    is_known = ~np.isnan(outcomes).any(axis=1)
    outcomes, found = outcomes[is_known], []
    if len(outcomes) < _LEAST_ROWS or not controls.size:
        return []
    outcomes = (outcomes - outcomes.mean(axis=0)) / np.maximum(outcomes.std(axis=0), 1e-12)
    for name, column in controls[is_known].items():
        if (values := read_quantity(column)) is None:
            levels = pd.factorize(read_categories(column), use_na_sentinel=False)[0]
        else:
            n_bins = min(len(values) // _ROWS_A_BIN, _MOST_BINS)
            levels = codes(np.nan_to_num(pd.Series(values).rank(pct=True) * n_bins // 1, nan=-1))
        members = indicators(levels)
        means = members.T @ outcomes / np.bincount(levels)[:, None]
        n_spare = len(outcomes) - members.shape[1]
        left = np.sum((outcomes - means[levels]) ** 2) / max(n_spare, 1)
        if n_spare >= _LEAST_ROWS / 2 and left < (1 - _DECIDES) * outcomes.var(axis=0).sum():
            found.append(name)
    return found
