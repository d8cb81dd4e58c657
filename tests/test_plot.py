"""Each plot draws the model's own numbers on the axes that it is given."""

import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import confusion_matrix

from slda_fast import plot
from tests.tickets import NEW, fitted

figure = pytest.importorskip("matplotlib.figure")


@pytest.fixture
def ax():
    axes = figure.Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def row_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


@pytest.mark.parametrize(
    ("estimator", "label"), [("SLDAClassifier", "solved"), ("SLDARegressor", None)]
)
def test_drivers_are_drawn_with_their_intervals(ax, estimator, label):
    table = fitted(estimator).summary(NEW.text, NEW.outcome if label else NEW.hours)
    table["name"] += r" costs $5 \or $6"
    assert plot.drivers(table, label, n_topics=4, ax=ax) is ax
    rows = table[table.label == label] if label else table
    rows = rows.loc[rows.effect.abs().nlargest(4).index].sort_values("effect", ascending=False)
    intervals, points = ax.collections
    assert row_names(ax) == list(rows.name)
    assert_allclose(points.get_offsets()[:, 0], rows.effect)
    assert_allclose(np.array(intervals.get_segments())[:, :, 0], rows[["low", "high"]])


def test_without_a_class_each_topic_is_drawn_once(ax):
    table = fitted().summary(NEW.text, NEW.outcome)
    names = row_names(plot.drivers(table, ax=ax))
    assert len(names) == 6 and names[0] == f"{table.name[0]} → {table.label[0]}"
    with pytest.raises(ValueError, match="no class 'other'"):
        plot.drivers(table, "other", ax=ax)


def test_topic_words(ax):
    model = fitted()
    assert plot.topic_words(model, 2, n_words=4, ranking="probability", ax=ax) is ax
    assert row_names(ax) == model.top_words(4, ranking="probability")[2]
    probabilities = np.sort(model.components_[2] / model.components_[2].sum())[::-1]
    assert_allclose([bar.get_width() for bar in ax.patches[:4]], probabilities[:4])
    with pytest.raises(ValueError, match="no topic 6"):
        plot.topic_words(model.estimator_, 6, model.vocabulary_, ax=ax)


def test_convergence(ax):
    assert plot.convergence(fitted(), ax=ax) is ax
    assert_array_equal(ax.lines[0].get_ydata(), fitted().objective_history_)


def test_confusion_matrix(ax):
    model = fitted(label="queue")
    assert plot.confusion_matrix(model, NEW.text, NEW.queue, ax=ax) is ax
    expected = confusion_matrix(NEW.queue, model.predict(NEW.text))
    assert_array_equal(ax.images[0].get_array(), expected)
    with pytest.raises(ValueError, match="needs a classifier"):
        plot.confusion_matrix(fitted("SLDARegressor"), NEW.text, NEW.hours, ax=ax)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[plot\]"'):
        plot.convergence(fitted())


def test_a_word_gets_a_font_that_has_it_or_a_message(ax):
    table = fitted().summary(NEW.text, NEW.outcome)
    # Of the fonts that come with matplotlib, STIX has this letter and DejaVu Sans does not.
    label = plot.drivers(table.assign(name="\U0001d49c"), ax=ax).get_yticklabels()[0]
    assert len(label.get_fontfamily()) == 2
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ax.figure.draw_without_rendering()
    with pytest.warns(UserWarning, match="No font .* Noto"):
        plot.drivers(table.assign(name="\U0003134a"), ax=figure.Figure().subplots())
