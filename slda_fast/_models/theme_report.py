"""The report of a fitted ThemeModel, which has the mentions and the stances of `analyze`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from slda_fast._execution.threads import serial_blas
from slda_fast._interpret.drivers import Labelled, study_of_mentions
from slda_fast._models.code_table import code_table
from slda_fast._models.quotes import Quotes
from slda_fast._models.theme_sample import ThemeSample
from slda_fast._models.theme_tables import Terms, catalogue, themes_table
from slda_fast._report.result import Report
from slda_fast._statistics.tables import drivers_table
from slda_fast._themes.codes import Codes


def mentions_table(codes: Codes, spans: np.ndarray) -> pd.DataFrame:
    """Return the `mentions` of `CodedRows`."""
    return code_table(codes, spans, [""] * codes.n_themes).rename(columns={"row": "position"})


@serial_blas()
def with_codes(
    report: Report, sample: ThemeSample, labelled: Labelled, codebook: pd.DataFrame
) -> Report:
    """Put mentions in place of the shares of the report that every model has."""
    model, about, stances, sided_study = sample.predictor, report.about, None, None
    codes, themes = sample.codes, catalogue(sample.topics, model)
    plain, sided = Terms(themes, by_stance=False), Terms(themes, by_stance=True)
    study = study_of_mentions(plain.coding(codes), sample.has_text, labelled, sample.copies)
    if codes.stances.any() and model.goodness is not None:
        sides = zip(about.outcomes, np.sign(model.goodness).astype(int).tolist(), strict=True)
        about = replace(about, outcomes=[replace(outcome, good=good) for outcome, good in sides])
        sided_study = replace(study, coding=sided.coding(codes)[sample.has_text])

    def described(terms: Terms, effects: pd.DataFrame, quotes: Quotes) -> pd.DataFrame:
        quoted = terms.quoted(effects, quotes, labelled.unseen_outcomes, about)
        return terms.named(effects, quoted)

    if sided_study is not None:
        stances = described(sided, drivers_table(sided_study, 2), sided.quotes(sample.held))
    drivers = described(plain, drivers_table(study), sample.quotes)
    drivers.attrs = report.drivers.attrs
    themes = themes_table(themes, study, sided_study, sample.quotes)
    return replace(
        report,
        about=replace(about, share_with_theme=np.mean(study.mentioned.getnnz(axis=1) > 0)),
        themes=themes.join(report.themes.filter(["stability"]), on="topic"),
        drivers=drivers,
        stances=stances,
        codebook=codebook,
        rows=replace(report.rows, mentions=mentions_table(codes, sample.held.spans)),
    )
