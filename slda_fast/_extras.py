"""Importing the optional libraries."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]} ({error}). "
            f'In your clone of slda-fast, run: pip install ".[{extra}]"'
        ) from error
