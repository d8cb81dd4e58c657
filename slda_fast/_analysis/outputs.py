"""From an analysis's rows to what its page and its workbook need beside the tables."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from slda_fast._analysis.places import Places
from slda_fast._contacts import masked
from slda_fast._evaluation.metrics import Scores
from slda_fast._interpret.diagnostics import diagnostics_table
from slda_fast._interpret.drivers import Labelled
from slda_fast._interpret.evaluate import score_rows
from slda_fast._interpret.report import checks_of
from slda_fast._interpret.sample import sample_of
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.theme_model import ThemeModel
from slda_fast._models.theme_report import mentions_table
from slda_fast._models.theme_sample import ThemeSample
from slda_fast._report.description import Description
from slda_fast._report.result import Checks, CodedRows, Facet, label_facet
from slda_fast._targets import Labels
from slda_fast._text.tokens import Tokens
from slda_fast._themes.codes import Codes

TEXTS_DIAGNOSED = 5000


class Quality(NamedTuple):
    """How well a model predicts rows that it has not seen."""

    score: float  # as the model's `score` gives it
    scores: Scores  # as `evaluate` gives them
    model: ThemePredictor
    rows: np.ndarray  # among the texts in memory
    labels: Labels  # of those rows

    @classmethod
    def of(
        cls, model: ThemePredictor, tokens: Tokens, labels: Labels, among: np.ndarray
    ) -> "Quality | None":
        """Score the labelled rows of a mask. Return None if there are too few."""
        rows = np.flatnonzero(among & labels.labelled)
        if len(rows) < 2:
            return None
        inference, labels = model.infer(tokens[rows]), labels[rows]
        score = inference.target.score(labels, inference.scores)
        return cls(
            float(score), score_rows(inference, labels, labels.labelled), model, rows, labels
        )


@dataclass(frozen=True)
class AnalysedRows:
    """The user's table, and what was read from it."""

    frame: pd.DataFrame
    text_columns: list[Hashable]
    codes: Codes  # of every row of the frame
    places: Places  # likewise
    used: np.ndarray  # the positions in the frame of the rows that count. The rest is of those.
    held: np.ndarray | slice  # those whose texts are in memory
    texts: list[str]
    outcomes: np.ndarray
    groups: Mapping[Hashable, pd.Categorical]
    periods: pd.Categorical | None
    unmasked: bool
    coded_texts: np.ndarray  # the places among `texts` of those that people have coded

    def sample(self, n: int, names: list[str], rng: np.random.RandomState) -> pd.DataFrame:
        chosen = rng.permutation(np.setdiff1d(np.arange(len(self.texts)), self.coded_texts))[:n]
        positions, texts = self.used[self.held][chosen], [self.texts[row] for row in chosen]
        index, found = self.frame.index[positions], self.codes[positions].counts().tolil().rows
        table = {
            "row": index.to_flat_index(),
            "text": texts if self.unmasked else list(map(masked, texts)),
            "found": ["; ".join(names[topic] for topic in own) or "none" for own in found],
            "codes": None,
        }
        return pd.DataFrame(table, index.set_names([None] * index.nlevels))

    @property
    def _held_positions(self) -> np.ndarray:
        return np.arange(len(self.used))[self.held]

    def coded(self, about: Description) -> CodedRows:
        mentions = mentions_table(self.codes, self.places.spans)
        if len(self.text_columns) > 1:
            names = np.array(list(map(str, self.text_columns)), object)
            mentions["column"] = names[self.places.column[self.codes.clauses]]
        mentions["position"] = pd.Index(self.used).get_indexer(mentions["position"])
        facets = {f"by {name}": Facet(str(name), own) for name, own in self.groups.items()}
        if about.label is not None:
            facets = {"label": label_facet(about.label, about.outcomes, self.outcomes)} | facets
        if self.periods is not None:
            facets["period"] = Facet("Period", self.periods)
        return CodedRows(
            self.frame.index[self.used],
            dict(zip(self._held_positions.tolist(), self.texts, strict=True)),
            mentions[mentions["position"] >= 0],
            facets,
            self.unmasked,
        )

    def diagnostics(self, model: ThemeModel) -> pd.DataFrame:
        step = math.ceil(len(self.texts) / TEXTS_DIAGNOSED)
        return diagnostics_table(sample_of(model, self.texts[::step]))

    def checks(self, model: ThemeModel, quality: Quality) -> Checks:
        """Return the scores, with the confusion and the mistakes of the model that got them."""
        sample = sample_of(model, [self.texts[row] for row in quality.rows])
        assert isinstance(sample, ThemeSample)
        sample = replace(sample, predictor=quality.model, unmasked=self.unmasked)
        target, labels = quality.model.target, quality.labels
        labelled = Labelled(target, labels, target.outcomes(labels), np.arange(len(labels)))
        checks = checks_of(sample, labelled)
        if checks.predicted is None:
            return checks
        predicted = np.full(len(self.used), None)
        predicted[self._held_positions[quality.rows]] = checks.predicted
        return replace(checks, predicted=predicted)
