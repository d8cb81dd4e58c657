"""The two models of raw text."""

from slda_fast._models.text_model import TextModel
from slda_fast._models.theme_model import ThemeModel

AnyTextModel = TextModel | ThemeModel

__all__ = ["AnyTextModel", "TextModel", "ThemeModel"]
