"""Strings in: a vectoriser joined to any of the estimators."""

from slda_fast._text.model import TextModel

__all__ = ["TextModel"]
