"""A topic's effect and its interval, on proportions drawn directly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slda_fast._statistics.intervals import q_values
from slda_fast._statistics.share_effects import strong_rows, topic_effects


def effect_by_definition(coefficients, proportions):
    """Raise each topic from its mean by a standard deviation; shrink the rest in proportion."""
    mean, deviation = proportions.mean(axis=0), proportions.std(axis=0)
    changes = []
    for topic in range(len(mean)):
        raised = mean[topic] + deviation[topic]
        moved = mean * (1 - raised) / (1 - mean[topic])
        moved[topic] = raised
        changes.append((moved - mean) @ coefficients)
    return np.array(changes)


def draw(rng, n_rows, n_topics, n_classes, concentration, signal):
    classes = rng.integers(n_classes, size=n_rows)
    weights = rng.gamma(concentration + signal * np.eye(n_topics)[classes]) + 1e-30
    return weights / weights.sum(axis=1, keepdims=True), np.eye(n_classes)[classes]


def noisy_rating(rng, proportions):
    noise = rng.normal(size=len(proportions)) * (0.3 + 3 * proportions[:, 1])
    return (3 + 2 * np.sqrt(proportions[:, 0]) + noise)[:, None]


@pytest.mark.parametrize("indicators", [True, False])
def test_effect_is_the_change_from_one_standard_deviation_more(indicators):
    proportions, targets = draw(np.random.default_rng(0), 500, 6, 3, 0.3, 1.0)
    coefficients = np.linalg.lstsq(proportions, targets, rcond=None)[0]
    effects = topic_effects(proportions, targets, indicators=indicators)
    assert_allclose(effects.effect, effect_by_definition(coefficients, proportions), atol=1e-12)


@pytest.mark.parametrize("indicators", [True, False])
def test_interval_tends_to_the_textbook_sandwich(indicators):
    proportions, targets = draw(np.random.default_rng(0), 100_000, 4, 2, 0.5, 0.5)
    bread = np.linalg.inv(proportions.T @ proportions)
    residuals = targets[:, 0] - proportions @ bread @ proportions.T.dot(targets[:, 0])
    covariance = bread @ (proportions.T * residuals**2) @ proportions @ bread
    contrasts = effect_by_definition(np.eye(4), proportions)
    half_width = 1.96 * np.sqrt(np.diag(contrasts @ covariance @ contrasts.T))
    effect, low, high, _ = topic_effects(proportions, targets[:, :1], indicators=indicators)
    assert_allclose((high - effect).ravel(), half_width, rtol=0.02)
    assert_allclose((effect - low).ravel(), half_width, rtol=0.02)


@pytest.mark.parametrize(
    ("n_rows", "n_topics", "n_classes", "concentration", "is_rating"),
    [(300, 10, 4, 0.1, False), (800, 20, 20, 0.03, False), (300, 10, 4, 0.1, True)],
)
def test_intervals_cover_95_percent(n_rows, n_topics, n_classes, concentration, is_rating):
    rng = np.random.default_rng(0)

    def sample(size):
        proportions, targets = draw(rng, size, n_topics, n_classes, concentration, 0.7)
        return proportions, noisy_rating(rng, proportions) if is_rating else targets

    population = np.linalg.lstsq(*sample(100_000), rcond=None)[0]
    covered = []
    for _ in range(200):
        proportions, targets = sample(n_rows)
        _, low, high, _ = topic_effects(proportions, targets, indicators=not is_rating)
        truth = effect_by_definition(population, proportions)
        covered.append((low <= truth) & (truth <= high))
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize(("n_rows", "n_classes"), [(60, 2), (400, 2), (1000, 20)])
def test_shuffled_labels_show_an_effect_once_in_twenty(n_rows, n_classes):
    """With 20 classes, symmetric sandwich intervals would find one in seven."""
    rng = np.random.default_rng(0)
    proportions, targets = draw(rng, n_rows, 20, n_classes, 0.05, 1.0)
    shown = []
    for _ in range(80):
        _, low, high, _ = topic_effects(proportions, rng.permutation(targets), indicators=True)
        shown.append((low > 0) | (high < 0))
    assert 0.025 <= np.mean(shown) <= 0.07


def test_a_table_of_many_rare_classes_seldom_has_a_false_finding():
    rng = np.random.default_rng(0)
    proportions, targets = draw(rng, 600, 60, 60, 0.01, 0.3)
    tables = (
        topic_effects(proportions, rng.permutation(targets), indicators=True) for _ in range(60)
    )
    assert sum((q_values(table.p_value) <= 0.05).any() for table in tables) <= 6


def test_twin_topics_are_unmeasurable_and_an_unused_one_has_no_effect():
    proportions, targets = draw(np.random.default_rng(0), 400, 4, 2, 0.3, 1.0)
    half = proportions[:, 3:] / 2
    split = np.hstack([proportions[:, :3], half, half, 0 * half])
    effects = np.array(topic_effects(split, targets, indicators=True))
    whole = np.array(topic_effects(proportions, targets, indicators=True))
    assert_allclose(effects[:, :3], whole[:, :3], atol=1e-9)
    assert np.isnan(effects[:, 3:5]).all()
    assert_allclose(effects[:, 5].T, [[0, 0, 0, 1]] * 2, atol=1e-12)


def test_no_more_rows_than_topics_measures_nothing():
    proportions, targets = draw(np.random.default_rng(0), 6, 6, 2, 1.0, 1.0)
    assert np.isnan(topic_effects(proportions, targets, indicators=True)).all()


@pytest.mark.parametrize("indicators", [True, False])
def test_a_constant_target_or_a_single_topic_shows_no_effect(indicators):
    proportions, targets = draw(np.random.default_rng(0), 50, 3, 2, 1.0, 1.0)
    for arguments in [(proportions, np.ones((50, 1))), (np.ones((50, 1)), targets)]:
        effect, low, high, _ = topic_effects(*arguments, indicators=indicators)
        assert (effect == 0).all() and (low <= 0).all() and (high >= 0).all()


def test_every_topic_is_strong_somewhere():
    share = np.array([0.0, 0.9, 0.9, 1.0])
    strong = strong_rows(np.column_stack([share, 1 - share]))
    assert strong.T.tolist() == [[False, False, False, True], [True, False, False, False]]


def test_many_classes_show_no_impossible_effect_and_none_without_the_class():
    """Half the topics are unused, and their tiny shares all follow the document's length."""
    rng = np.random.default_rng(0)
    used, targets = draw(rng, 300, 60, 60, 0.01, 0.3)
    unused = 1e-3 * rng.random((300, 1)) * rng.lognormal(0, np.geomspace(1e-3, 1, 60), (300, 60))
    proportions = np.hstack([used * (1 - unused.sum(axis=1, keepdims=True)), unused])
    effect, low, high, _ = effects = np.array(topic_effects(proportions, targets, indicators=True))
    assert np.nanmax(np.abs(effects)) <= 1 and np.isnan(effect[60:80]).all()
    absent = strong_rows(proportions).T @ targets == 0
    assert not ((low > 0) | (high < 0))[absent].any()
    assert np.mean(low.diagonal() > 0) > 0.6
