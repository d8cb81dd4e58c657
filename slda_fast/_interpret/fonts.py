"""Fonts for the words in a plot. matplotlib's default has no Chinese, Japanese, Korean or Thai."""

import warnings
from collections.abc import Sequence
from typing import Any


def choose_fonts(labels: Sequence[Any]) -> None:
    """Give matplotlib's Text objects installed fonts for the characters that their own lacks."""
    from matplotlib import font_manager

    families = list(labels[0].get_fontfamily())
    missing = {ord(c) for label in labels for c in label.get_text() if not c.isspace()}
    for family in families:
        missing -= _characters(font_manager.findfont(font_manager.FontProperties(family=[family])))
    # matplotlib's "Last Resort" font has a box for every character.
    installed = [f for f in font_manager.fontManager.ttflist if "Last Resort" not in f.name]
    for font in sorted(installed, key=lambda font: (font.style != "normal", font.name)):
        if not missing:
            break
        if found := missing & _characters(font.fname):
            families.append(font.name)
            missing -= found
    for label in labels:
        label.set_fontfamily(families)
    if missing:
        warnings.warn(
            f"No font that matplotlib knows has {''.join(map(chr, sorted(missing)[:5]))!r}, so the "
            "plot shows boxes. Install one, such as Noto Sans for that script, and delete the "
            "fontlist file in matplotlib.get_cachedir().",
            stacklevel=4,
        )


def _characters(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # it was removed, or is damaged
        return frozenset()
