"""The languages of an analysis's rows."""

import numpy as np
import pandas as pd
from scipy import sparse

from slda_fast._analysis.inputs import Covariates
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.theme_model import ThemeModel, predictor_of
from slda_fast._report.formats import joined
from slda_fast._text.detection import describe_languages
from slda_fast._text.languages import NAMES
from slda_fast._themes.mentions import MENTION, ClauseCounts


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
        has_words = _languages_of_themes(predictor_of(model))
        columns.add_languages(codes, has_words.sum(axis=1) < 2)
        remarks.append(
            "A theme belongs to one language, unless a codebook gives it words of several. The "
            "effects, groups and trends allow for the language."
        )
        bare = np.array(model.languages_)[~has_words.any(axis=0)]
        if names := [NAMES[code] for code in shares if code in bare]:
            remarks[-1] += f" Too few texts are in {joined(names)} for a theme."
    return remarks


def _languages_of_themes(model: ThemePredictor) -> np.ndarray:
    """Themes × languages: whether some word of the language alone makes a mention."""
    languages = model.vectorizer.languages
    each_word = ClauseCounts.each_a_text(sparse.identity(len(languages), np.float32, "csr"))
    is_mention = model.themes.read(each_word).strengths >= MENTION
    return is_mention.T @ (languages[:, None] == np.arange(len(model.vectorizer.tags)))
