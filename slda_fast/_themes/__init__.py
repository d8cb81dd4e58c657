"""Themes from counts of content words: their start, their training and their mentions."""

from slda_fast._themes.estimator import Themes
from slda_fast._themes.mentions import Mentions
from slda_fast._themes.network import ThemeNetwork
from slda_fast._themes.passages import Passages
from slda_fast._themes.start import first_themes
from slda_fast._themes.tone import is_tone

__all__ = ["Mentions", "Passages", "ThemeNetwork", "Themes", "first_themes", "is_tone"]
