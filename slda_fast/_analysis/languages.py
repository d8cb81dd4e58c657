"""The languages of an analysis's rows."""

import numpy as np
import pandas as pd

from slda_fast._analysis.inputs import Covariates
from slda_fast._models.theme_model import ThemeModel, predictor_of
from slda_fast._report.formats import joined
from slda_fast._text.detection import describe_languages
from slda_fast._text.languages import NAMES


def allow_for_languages(
    model: ThemeModel, numbers: np.ndarray, columns: Covariates, is_fitted: bool
) -> list[str]:
    """Return remarks on the used rows' languages, and make them a control if they differ.

    A theme belongs to one language, so it would otherwise take on whatever sets that language's
    writers apart.
    """
    codes = np.array(model.languages_, object)[numbers]
    shares = pd.Series(codes).value_counts(normalize=True).to_dict()
    is_detected = model.language == "auto" and not is_fitted
    remarks = [describe_languages(shares, is_detected, "language= (--language)")]
    if len(shares) > 1:
        columns.add_control("the texts' language", codes)
        remarks.append(
            "A theme belongs to one language, unless a codebook gives it words of several. The "
            "effects and the trends allow for the language."
        )
        predictor = predictor_of(model)
        themed = predictor.vectorizer.languages[predictor.themes.mentions.loadings.any(axis=1)]
        bare = np.delete(model.languages_, themed)
        if names := [NAMES[code] for code in shares if code in bare]:
            remarks[-1] += f" Too few texts are in {joined(names)} for a theme."
    return remarks
