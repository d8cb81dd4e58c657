"""How well the model predicts rows that it has not seen."""

from typing import NamedTuple

import numpy as np

from slda_fast._models.theme_model import ThemeModel
from slda_fast._targets import Labels

_MEASURES = {
    "classify": "Accuracy",
    "regress": "R²",
    "label-sets": "Texts with every label right",
    "several-numbers": "Mean R²",
}


class Quality(NamedTuple):
    score: float
    n_rows: int
    measure: str
    shown: list[tuple[str, list[str]]]  # the model's score and others to judge it by

    @classmethod
    def of(
        cls, model: ThemeModel, texts: list[str], labels: Labels, among: np.ndarray
    ) -> "Quality | None":
        """Score the labelled rows of a mask. Return None if there are too few."""
        rows, target = np.flatnonzero(among & labels.labelled), model.target_
        if len(rows) < 2:
            return None
        inference, labels = model.infer([texts[row] for row in rows]), labels[rows]
        score = float(target.score(labels, inference.scores))
        scores = {
            "This model": score,
            "Its themes alone": target.score(labels, inference.of_themes().scores),
        }
        if target.task == "classify":
            commonest = np.unique(labels.given(), return_counts=True)[1].max()
            scores["Always guessing the commonest label"] = commonest / len(rows)
        elif not target.is_rate:
            scores |= {"Always guessing the mean": 0, "A perfect model": 1}
        style = ".1%" if target.is_rate else ".2f"
        shown = [(name, [format(value, style)]) for name, value in scores.items()]
        return cls(score, len(rows), _MEASURES[target.task], shown)
