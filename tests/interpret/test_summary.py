"""The drivers table, and the comparison of groups."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.exceptions import NotFittedError

from slda_fast import SLDAClassifier, TextModel, UnfoldedSLDARegressor
from tests.tickets import ESTIMATORS, NEW, THEMES, fitted, label_for, theme_of


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_strongest_drivers_are_the_planted_ones(estimator):
    table = fitted(estimator).summary(NEW.text, NEW[label_for(estimator)])
    if estimator.endswith("Classifier"):
        assert len(table) == 12 and table.effect.is_monotonic_decreasing
        table = table[table.label == "escalated"]
    else:
        assert table.label.isna().all() and table.effect.abs().is_monotonic_decreasing
    raising, lowering = table.loc[table.effect.idxmax()], table.loc[table.effect.idxmin()]
    assert theme_of(raising.words) in ("delivery", "billing")
    assert theme_of(lowering.words) == "praise"
    assert raising.shows_effect and raising.rate > raising.base_rate > lowering.rate
    assert lowering.quotes
    assert all(set(quote.split()) & set(THEMES["praise"]) for quote in lowering.quotes)
    assert ("signal_probability" in table) == estimator.startswith("Factorized")


def test_every_figure_follows_its_definition():
    model = fitted()
    proportions, solved = model.transform(NEW.text), (NEW.outcome == "solved").to_numpy()
    mean, deviation = proportions.mean(axis=0), proportions.std(axis=0)
    a = np.linalg.lstsq(proportions, solved, rcond=None)[0]
    strong = proportions >= mean + deviation

    table = model.summary(NEW.text, NEW.outcome).query("label == 'solved'").sort_values("topic")
    assert_allclose(table.effect, 100 * deviation * (a - mean @ a) / (1 - mean))
    assert_allclose(table.share, mean)
    assert_allclose(table.rate, [solved[rows].mean() for rows in strong.T])
    assert_allclose(table.base_rate, solved.mean())
    assert table.n_strong.tolist() == strong.sum(axis=0).tolist()
    assert (table.low * table.high > 0)[table.p_value < 0.05].all()
    assert_allclose(table.q_value, stats.false_discovery_control(table.p_value))
    assert table.shows_effect.tolist() == (table.q_value <= 0.05).tolist()
    assert table.words.tolist() == model.top_words()


def test_counts_give_the_table_that_text_gives():
    model = fitted()
    from_text = model.summary(iter(NEW.text), NEW.outcome).drop(columns="quotes")
    counts, vocabulary = model.vectorizer_.transform(NEW.text), model.vectorizer_.vocabulary_
    from_counts = model.estimator_.summary(counts, list(NEW.outcome), vocabulary)
    pd.testing.assert_frame_equal(from_text, from_counts)


@pytest.mark.parametrize("blank", [None, np.nan, "", pd.NA])
def test_unlabelled_rows_do_not_count(blank):
    model = fitted()
    table = model.summary(NEW.text, [blank] * 50 + list(NEW.outcome[50:]))
    assert_allclose(table.effect, model.summary(NEW.text[50:], NEW.outcome[50:]).effect)


def test_each_of_several_numbers_finds_its_strong_rows_among_its_own():
    counts = fitted().vectorizer_.transform(NEW.text)
    y = pd.DataFrame({"all": NEW.hours, "some": NEW.hours.mask(NEW.queue == "billing")})
    model = UnfoldedSLDARegressor(4, random_state=0).fit(counts[:200], y[:200].fillna(0))
    whole = model.summary(counts[200:], y[200:])
    rows = 200 + np.flatnonzero(y.some[200:].notna())
    part = model.summary(counts[rows], y.iloc[rows])
    ours, alone = (t[t.label == "some"].sort_values("topic") for t in (whole, part))
    assert_allclose(ours[["n_strong", "rate", "effect"]], alone[["n_strong", "rate", "effect"]])


def test_the_estimators_own_marker_is_unlabelled_too():
    counts = fitted().vectorizer_.transform(NEW.text)
    estimator = deepcopy(fitted().estimator_).set_params(missing_label="?")
    table = estimator.summary(counts, ["?"] * 50 + list(NEW.outcome[50:]))
    assert_allclose(table.low, estimator.summary(counts[50:], NEW.outcome[50:]).low)


def test_quotes_come_from_the_class_that_the_topic_drives():
    table = fitted().summary(NEW.text, NEW.outcome, n_quotes=2)
    for row in table[table.shows_effect & (table.effect > 0)].itertuples():
        texts = " ".join(NEW.text[NEW.outcome == row.label])
        assert len(set(row.quotes)) == 2
        assert all(quote.strip("… ") in texts for quote in row.quotes)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (NEW.outcome[:7], "400 documents but 7 labels"),
        ([None] * 400, "No document has a label"),
        ([0, 1] * 200, "not among the model's classes"),
    ],
)
def test_unusable_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        fitted().summary(NEW.text, labels)


def test_a_new_class_counts_against_the_known_ones():
    with pytest.warns(UserWarning, match="100 labels .* 'lost'"):
        table = fitted().summary(NEW.text, ["lost"] * 100 + list(NEW.outcome[100:]))
    assert table.groupby("label").base_rate.first().sum() == pytest.approx(0.75)


def test_too_few_rows_give_words_but_no_effects():
    with pytest.warns(UserWarning, match="too few"):
        table = fitted().summary(NEW.text[:4], NEW.outcome[:4])
    assert table.effect.isna().all() and not table.shows_effect.any()


def test_groups_are_compared_by_mean_share():
    model = fitted()
    groups = NEW.queue.mask(NEW.queue == "account").set_axis(NEW.index[::-1])
    shares = model.compare_topics(NEW.text, groups)
    proportions = model.transform(NEW.text)
    assert list(shares) == ["billing", "delivery", "praise", "product", "(blank)"]
    assert_allclose(shares["billing"], proportions[NEW.queue == "billing"].mean(axis=0))
    assert_allclose(shares["(blank)"], proportions[NEW.queue == "account"].mean(axis=0))
    with pytest.raises(ValueError, match="400 documents but 3 groups"):
        model.compare_topics(NEW.text, list("abc"))


@pytest.mark.parametrize("model", [SLDAClassifier(), TextModel()])
def test_an_unfitted_model_says_so(model):
    calls = {"top_words": (), "topic_names": (), "rename_topics": ({},), "explain": (["a"],)}
    calls |= {"summary": (["a"], [1]), "measure_stability": (["a"], [1])}
    for method, arguments in calls.items():
        with pytest.raises(NotFittedError):
            getattr(model, method)(*arguments)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Late again\nThe parcel was lost.", "Late again · The parcel was lost."),
        ("Late again!\nThe parcel was lost.", "Late again! The parcel was lost."),
        ("The parcel was\nlost.", "The parcel was lost."),
    ],
)
def test_a_quote_sets_a_title_apart(text, quote):
    table = fitted().summary([text] * 20, NEW.outcome[:20], n_quotes=1)
    assert table.quotes[0] == [quote]
