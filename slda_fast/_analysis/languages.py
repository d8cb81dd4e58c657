"""The languages of an analysis's rows."""

import numpy as np
import pandas as pd

from slda_fast._analysis.inputs import Covariates
from slda_fast._analysis.themes import Mentioned
from slda_fast._models.theme_model import ThemeModel
from slda_fast._report.formats import joined
from slda_fast._text.detection import describe_languages
from slda_fast._text.languages import NAMES
from slda_fast._themes.mentions import MENTION

# With less, a language's texts mention a theme only by stray sentences in another language.
_LEAST_MENTIONS, _LEAST_RELATIVE_RATE = 3, 0.1


def allow_for_languages(
    model: ThemeModel, found: Mentioned, columns: Covariates, is_fitted: bool
) -> list[str]:
    """Return remarks on the used rows' languages, and make them a control if they differ.

    A theme belongs to one language, so it would otherwise take on whatever sets that language's
    writers apart.
    """
    codes = np.array(model.languages_, object)[found.languages[columns.used]]
    shares = pd.Series(codes).value_counts(normalize=True).to_dict()
    is_detected = model.language == "auto" and not is_fitted
    remarks = [describe_languages(shares, is_detected, "language= (--language)")]
    if len(shares) > 1:
        by_language = pd.DataFrame(found.mentions[columns.used] >= MENTION).groupby(codes)
        rates = by_language.mean() * (by_language.sum() >= _LEAST_MENTIONS)
        has_theme = rates > _LEAST_RELATIVE_RATE * rates.max()
        columns.add_languages(codes, has_theme.sum().to_numpy() < 2)
        remarks.append(
            "A theme belongs to one language, unless a codebook gives it words of several. The "
            "effects, groups and trends allow for the language."
        )
        if names := [NAMES[code] for code in shares if not has_theme.loc[code].any()]:
            remarks[-1] += f" Too few texts are in {joined(names)} for a theme."
    return remarks
