"""The wording term of `ThemeModel`: a linear model of words, pairs of words and pieces of words.

It is trained apart from the themes, and then blended with them. docs/wording.md has the equations.
"""

from slda_fast._wording.blend import fit_blend
from slda_fast._wording.model import Features, LinearModel
from slda_fast._wording.training import train

__all__ = ["Features", "LinearModel", "fit_blend", "train"]
