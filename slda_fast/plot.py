"""Plots of a fitted model. Each takes matplotlib axes, or makes its own, and returns them."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._execution.pairing import together
from slda_fast._interpret.drawing import (
    BLUE,
    GREY,
    draw_intervals,
    effect_colours,
    given_or_new,
    name_rows,
    with_fonts,
)
from slda_fast._interpret.sample import Interpretable, sample_of, topics_of
from slda_fast._interpret.topics import Topics
from slda_fast._interpret.words import check_topic, word_probabilities
from slda_fast._report.formats import holds_rates, is_of_mentions
from slda_fast._targets import position_among

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

__all__ = ["confusion_matrix", "convergence", "drivers", "n_components", "topic_words"]


def drivers(
    summary: "pd.DataFrame", label: Any = None, *, n_topics: int = 15, ax: "Axes | None" = None
) -> "Axes":
    """Plot the largest effects with their 95% intervals. Topics that show no effect are grey.

    Parameters
    ----------
    summary : DataFrame
        A model's `summary`.
    label : scalar, default=None
        The class, or one of several numbers. By default each topic appears with the class that it
        raises most.
    n_topics : int, default=15
        The number of topics to show.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if "effect" not in getattr(summary, "columns", ()):
        raise ValueError(
            "This plots the table of model.summary(texts, y). For the result of analyze, call its "
            "own plot_drivers()."
        )
    classes = summary["label"].dropna().unique()
    if label is not None:
        position_among(np.asarray(classes) if len(classes) else None, label)
        summary = summary[summary["label"] == label]
    is_rate = holds_rates(summary)
    if len(classes) > 1 and label is None and not is_rate:
        raise ValueError(f"Each number has its own units. Pass one of {list(classes)} as label.")
    if reason := summary.attrs.get("unmeasured"):
        warnings.warn(f"There is no effect to plot. {reason}", stacklevel=2)
    rows = summary.dropna(subset="effect").sort_values("effect", ascending=False)
    rows = rows.drop_duplicates("topic")
    rows = rows[rows["effect"].abs().rank(method="first", ascending=False) <= n_topics]
    names = list(rows["name"])
    if len(classes) and label is None:
        names = [f"{name} → {raised}" for name, raised in zip(names, rows["label"], strict=True)]

    ax = given_or_new(ax, height=1.2 + 0.3 * len(rows))
    ax.axvline(0, color=GREY, linewidth=0.8)
    colours = effect_colours(rows["effect"], rows["shows_effect"])
    draw_intervals(ax, names, rows[["effect", "low", "high"]], colours)
    subject = "the class's rate" if label is None else f"the rate of {label}"
    mean = "the target's mean" if label is None else f"the mean of {label}"
    effect = f"{subject} (percentage points)" if is_rate else mean
    cause = " of a mention" if is_of_mentions(summary) else ""
    ax.set_xlabel(f"Effect{cause} on {effect}", parse_math=False)
    return with_fonts(ax)


def topic_words(
    model: Interpretable,
    topic: int,
    vocabulary: Any = None,
    *,
    n_words: int = 10,
    ranking: str = "distinctive",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot a topic's words, with their probability in the topic and in the whole corpus.

    Parameters
    ----------
    model : estimator, TextModel or ThemeModel
        A fitted model.
    topic : int
        The topic's number.
    vocabulary : sequence of str or dict, default=None
        For an estimator: the word of each column, or a vectoriser's `vocabulary_`.
    n_words : int, default=10
        The number of words to show.
    ranking : {"distinctive", "probability"}, default="distinctive"
        How to choose them, as in `top_words`.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
    """
    topics = topics_of(model)
    if vocabulary is not None:
        topics = Topics(topics.model, vocabulary)
    check_topic(topic, len(topics))
    words = topics.shown_words(n_words, ranking)[topic]
    columns = list(words)
    probabilities = word_probabilities(topics.model.components_)[:, columns]

    ax = given_or_new(ax, height=1.4 + 0.3 * len(columns))
    positions = name_rows(ax, list(words.values()))
    ax.barh(positions, probabilities[topic], color=BLUE, label="in this topic")
    overall = topics.model.topic_shares_ @ probabilities
    ax.barh(positions, overall, height=0.35, color=GREY, label="in the corpus")
    ax.set_title(topics.names[topic], parse_math=False)
    ax.set_xlabel("Probability of the word")
    ax.legend()
    return with_fonts(ax)


def convergence(model: Interpretable, *, ax: "Axes | None" = None) -> "Axes":
    """Plot the objective that training maximised, iteration by iteration.

    Parameters
    ----------
    model : estimator, TextModel or ThemeModel
        A fitted model.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
    """
    history = topics_of(model).model.objective_history_
    ax = given_or_new(ax, height=3.5)
    ax.plot(np.arange(1, len(history) + 1), history, marker=".", color=BLUE)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Iteration", ylabel="Objective")
    return ax


def confusion_matrix(model: Interpretable, X: Any, y: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Plot how many documents of each true class (rows) got each prediction (columns).

    Parameters
    ----------
    model : estimator, TextModel or ThemeModel
        A fitted classifier.
    X : array-like, sparse matrix or iterable of str
        The documents, as the model's `predict` takes them.
    y : array-like of shape (n_documents,)
        Their classes. Documents that have none are left out.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
    """
    X, y = together(X, y)
    sample = sample_of(model, X)
    classes = sample.topics.target.names
    if classes is None:
        raise ValueError("A confusion matrix needs a classifier; this model predicts a number.")
    if sample.topics.target.form != "column":
        raise ValueError("A confusion matrix needs one class for each document, not several.")
    counts = sample.labelled(y).confusion(sample.inference)

    side = min(3.5 + 0.3 * len(classes), 14)
    ax = given_or_new(ax, height=side, width=side)
    ax.imshow(counts, cmap="Blues", vmin=0)
    names = [str(label) for label in classes]
    ax.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    for row, column in zip(*np.nonzero(counts), strict=True):
        count = counts[row, column]
        colour = "white" if count > counts.max() / 2 else "black"
        ax.text(column, row, str(count), ha="center", va="center", color=colour, fontsize="small")
    ax.set(xlabel="Predicted", ylabel="True")
    return with_fonts(ax)


def n_components(table: "pd.DataFrame", *, ax: "Axes | None" = None) -> "Axes":
    """Plot each measure against the number of topics, with a line at the recommended number.

    Parameters
    ----------
    table : DataFrame
        The result of `choose_n_components`.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        Its `child_axes` are the panels, one for each measure.
    """
    titles = {
        "score": "Score of the topics alone",
        "perplexity": "Perplexity (lower is better)",
        "coherence": "Coherence",
        "stability": "Stability",
    }
    recommended = table["n_components"][table["recommended"]].item()
    ax = given_or_new(ax, height=5.5)
    ax.set_axis_off()
    ax.set_title(f"Recommended: {recommended} topics")
    for place, (column, title) in enumerate(titles.items()):
        panel = ax.inset_axes((0.08 + 0.5 * (place % 2), 0.58 - 0.5 * (place // 2), 0.4, 0.34))
        panel.axvline(recommended, color=GREY, linestyle="--")
        panel.plot(table["n_components"], table[column], marker="o", color=BLUE)
        panel.locator_params(axis="x", integer=True)
        panel.set(title=title, xlabel="Topics" * (place > 1))
    return ax
