"""The axes, colours, marks and fonts that all the plots share."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._extras import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, ORANGE, GREY = "#1d66b8", "#b4530a", "#9aa3af"


def given_or_new(ax: "Axes | None", height: float, width: float = 7.5) -> "Axes":
    if ax is not None:
        return ax
    pyplot = import_extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def name_rows(ax: "Axes", names: Sequence[Any]) -> np.ndarray:
    """Label rows from the top down. Names are users' text, so `$` must not start a formula."""
    positions = np.arange(len(names))
    ax.set_yticks(positions, [str(name) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.4, -0.6)
    return positions


def effect_colours(effects: Any, shows_effect: Any) -> list[str]:
    """Blue raises, orange lowers, and grey shows no effect."""
    return list(np.where(shows_effect, np.where(effects > 0, BLUE, ORANGE), GREY))


def draw_intervals(ax: "Axes", names: Sequence[Any], values: Any, colours: list[str]) -> Any:
    """Draw a named row for each estimate, low end and high end in `values`. Return the dots."""
    positions, (estimates, low, high) = name_rows(ax, names), np.asarray(values).T
    ax.hlines(positions, low, high, colors=colours)
    return ax.scatter(estimates, positions, c=colours, zorder=3)


def with_fonts(ax: "Axes") -> "Axes":
    """Give the axes' texts installed fonts for the characters that their own lacks.

    matplotlib's default has no Chinese, Japanese, Korean or Thai.
    """
    from matplotlib import font_manager

    labels = [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    labels += [*ax.get_xticklabels(), *ax.get_yticklabels()]
    if legend := ax.get_legend():
        labels += legend.get_texts()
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
            stacklevel=3,
        )
    return ax


def _characters(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # it was removed, or is damaged
        return frozenset()
