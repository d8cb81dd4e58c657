"""What a fitted model means: its topics' words, their effects and each prediction's reasons."""

from .mixin import InterpretationMixin
from .overlap import sketch_texts
from .text_mixin import TextInterpretationMixin

__all__ = ["InterpretationMixin", "TextInterpretationMixin", "sketch_texts"]
