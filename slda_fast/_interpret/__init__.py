"""What a fitted model means: its topics' words, their effects and each prediction's reasons."""

from slda_fast._interpret.mixin import InterpretationMixin

__all__ = ["InterpretationMixin"]
