"""The files and the two commands of class-slda, the C++ implementation of multi-class sLDA."""

from slda_fast._class_slda.model import is_class_slda_model, read_model

__all__ = ["is_class_slda_model", "read_model"]
