"""The models of raw text, and the way from their texts to a fitted model."""

from slda_fast._models.text_model import TextModel
from slda_fast._models.theme_model import ThemeModel

AnyTextModel = TextModel | ThemeModel

__all__ = ["AnyTextModel", "TextModel", "ThemeModel"]
