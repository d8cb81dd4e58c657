"""Strings in: a vectoriser joined to any of the estimators."""

from slda_fast._text.model import TextModel
from slda_fast._text.themes.model import ThemeModel

AnyTextModel = TextModel | ThemeModel

__all__ = ["AnyTextModel", "TextModel", "ThemeModel"]
