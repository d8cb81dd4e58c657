"""How well each theme agrees with people's codes, and its share once that is allowed for."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.stats import norm

from slda_fast._models.predictor import ThemePredictor
from slda_fast._statistics.intervals import LEVEL, wilson
from slda_fast._tables.cells import folded
from slda_fast._tables.coded import Coded
from slda_fast._tables.remarks import counted, listed
from slda_fast._text.copies import fingerprints
from slda_fast._themes.codebook import ListedThemes
from slda_fast._themes.mentions import MENTION, ClauseCounts, Reading

N_FOLDS = 5
LEAST_ROWS_TO_CORRECT = 30
_CHANCE_OF_DOUBT = 0.001  # that a random sample is taken for a chosen one
_QUANTILE = norm.isf(LEVEL / 2)


def accuracy_table(
    model: ThemePredictor,
    names: Sequence[str],
    taught: ListedThemes | None,
    texts: list[str],
    weights: np.ndarray,
    outcomes: np.ndarray,
    coded: Coded,
    remarks: list[str],
) -> pd.DataFrame:
    """`taught` are the themes that these codes have taught, or None for a model fitted before."""
    tokens = model.vectorizer.tokenize(texts)
    clauses, keys = model.vectorizer.count_clauses(tokens)[1], fingerprints(tokens[coded.rows])
    marks = coded.for_themes(names, model.themes.parents)
    topics = np.flatnonzero((marks >= 0).any(axis=0))
    if coded.n_passed_over:
        left = counted(coded.n_passed_over, "coded row")
        remarks.append(f"Passed over {left} with no text, or not among the rows analysed.")
    known = set(map(folded, names))
    if unknown := [repr(name) for name in coded.names if folded(name) not in known]:
        remarks.append(f"The coded rows name {listed(unknown)}, which the model has no theme for.")

    # Each coded row is read by themes that neither it nor a copy has taught.
    readers: list[Callable[[ClauseCounts], Reading]]
    if taught is None:
        is_unseen = ~np.isin(keys, np.array(model.themes.taught_texts, np.uint64))
        folds, readers = np.where(is_unseen, 0, -1), [model.themes.read]
        if n_seen := int(np.sum(~is_unseen)):
            remarks.append(
                f"The accuracy leaves out {counted(n_seen, 'row')} that taught the model."
            )
    else:
        folds = np.unique(keys, return_inverse=True)[1] % N_FOLDS
        readers = [taught.taught_by(folds != fold).read for fold in range(folds.max() + 1)]
    found, rates = np.zeros((len(keys), len(topics)), bool), []
    for fold, read in enumerate(readers):
        is_found = read(clauses).strengths[:, topics] >= MENTION
        found[folds == fold] = is_found[coded.rows[folds == fold]]
        untaught = weights.copy()
        untaught[coded.rows[folds != fold]] = 0
        rates.append(untaught @ is_found / max(untaught.sum(), 1e-300))
    rows, marks, found = coded.rows[folds >= 0], marks[folds >= 0][:, topics], found[folds >= 0]
    rate, is_marked = np.mean(rates, axis=0), marks == 1

    def share(of: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Its estimate and its interval's ends, by the rows' weights and their effective number."""
        own = weights[rows, None] * (among & (marks >= 0))
        with np.errstate(all="ignore"):
            mean, size = (own * of).sum(0) / own.sum(0), own.sum(0) ** 2 / (own**2).sum(0)
            return np.vstack([mean, wilson(mean, size, _QUANTILE)])

    precision, recall = share(is_marked, found), share(found, is_marked)
    corrected = _corrected(rate, _size(weights), precision, share(is_marked, ~found))
    others = np.column_stack([np.log1p(np.diff(tokens.starts)), outcomes])
    if coded.are_verdicts:
        recall[:] = corrected[:] = np.nan
    elif len(rows) < LEAST_ROWS_TO_CORRECT or _look_chosen(found, rate, others, rows, weights):
        corrected[:] = np.nan
        remarks.append(
            f"No share is corrected, since the {counted(len(rows), 'coded row')} are too few or "
            "unlike the others. `sample` (--sample) draws rows at random."
        )
    table = {"topic": topics, "name": [names[topic] for topic in topics.tolist()]}
    table |= {"n_coded": (marks >= 0).sum(axis=0), "n_marked": is_marked.sum(axis=0)}
    for name, values in {"precision": precision, "recall": recall, "corrected": corrected}.items():
        table |= {"mentions": rate} if name == "corrected" else {}
        table |= zip((name, f"{name}_low", f"{name}_high"), values, strict=True)
    return pd.DataFrame(table)


def _size(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _corrected(rate: np.ndarray, size: float, right: np.ndarray, missed: np.ndarray) -> np.ndarray:
    """The share that people would mark: rate × right + (1 − rate) × missed.

    `right` and `missed` are their shares among the rows with a mention and without, each with its
    interval. The three margins add in squares, as in Newcombe's interval.
    """
    right = np.where(np.isnan(right), [[1], [0], [1]], right)
    missed = np.where(np.isnan(missed), [[0], [0], [1]], missed)
    estimate = rate * right[0] + (1 - rate) * missed[0]
    of_rate = _QUANTILE**2 * (right[0] - missed[0]) ** 2 * rate * (1 - rate) / size
    squares = (rate * (right[1:] - right[0])) ** 2 + ((1 - rate) * (missed[1:] - missed[0])) ** 2
    return np.vstack([estimate, estimate + [[-1], [1]] * np.sqrt(squares + of_rate)]).clip(0, 1)


def _look_chosen(
    found: np.ndarray, rate: np.ndarray, others: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> bool:
    """Whether the coded rows differ from all in their mentions, their length or their outcome."""
    others = np.ma.masked_invalid(others)
    centred = (others - np.ma.average(others, axis=0, weights=weights)).filled(0)
    size = _size(weights[rows])
    # A rare theme's count is far from normal, but not on the arcsine scale.
    angles = np.arcsin(np.sqrt([np.average(found, axis=0, weights=weights[rows]), rate]).clip(0, 1))
    gaps = np.average(centred[rows], axis=0, weights=weights[rows])
    scores = np.append(2 * (angles[0] - angles[1]), gaps / centred.std(axis=0).clip(1e-12))
    return bool((np.abs(scores) * size**0.5 > norm.isf(_CHANCE_OF_DOUBT / 2 / len(scores))).any())
