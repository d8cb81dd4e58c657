"""Contributions add up, and text is coloured without becoming markup."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slda_fast import SLDAClassifier, TextModel
from slda_fast._interpret.passages import excerpt
from tests.tickets import ESTIMATORS, NEW, TRAINING, fitted

TEXTS = ["", *NEW.text[:8], "unheard of", "parcel", "parcel " * 2000 + "thanks"]
CASES = [(name, None) for name in ESTIMATORS] + [(name, "queue") for name in ESTIMATORS[:3]]


@pytest.mark.parametrize(("estimator", "label"), CASES)
def test_topics_and_words_each_add_up_to_the_decision_value(estimator, label):
    model = fitted(estimator, label)
    values = getattr(model, "decision_function", model.predict)(TEXTS)
    expected = values.max(axis=1) if values.ndim == 2 else values
    explanations = model.explain(TEXTS)
    by_topic = [e.intercept + e.topic_contributions.sum() for e in explanations]
    by_word = [e.intercept + sum(e.word_contributions.values()) for e in explanations]
    assert_allclose([e.decision_value for e in explanations], expected, atol=1e-9)
    assert_allclose(by_topic, expected, atol=1e-9)
    assert_allclose(by_word, expected, atol=1e-4)
    assert [e.prediction for e in explanations] == model.predict(TEXTS).tolist()


def test_any_class_can_be_explained():
    model = fitted(label="queue")
    for position, label in enumerate(model.classes_):
        values = [e.decision_value for e in model.explain(TEXTS, label=label)]
        assert_allclose(values, model.decision_function(TEXTS)[:, position], atol=1e-9)
    with pytest.raises(ValueError, match=r"no class 'other'.*billing"):
        model.explain(TEXTS, label="other")


def test_words_push_toward_their_own_class():
    (escalated,) = fitted().explain(["late parcel thanks " * 10], label="escalated")
    (solved,) = fitted().explain(["late parcel thanks " * 10])
    assert escalated.word_contributions["parcel"] > 0 > escalated.word_contributions["thanks"]
    assert solved.label == "solved" and solved.decision_value == -escalated.decision_value


def test_counts_are_explained_by_column_number():
    estimator = fitted().estimator_
    X = np.zeros((1, estimator.n_features_in_))
    X[0, [3, 17]] = 2.5, 1
    (explanation,) = estimator.explain(X)
    assert set(explanation.word_contributions) == {3, 17}
    assert "17" in explanation._repr_html_()


def test_the_shaded_text_is_whole_and_carries_every_contribution():
    model = TextModel(SLDAClassifier(n_components=4, n_jobs=1, random_state=0), ngram_range=(1, 2))
    model.fit(TRAINING.text[:100], TRAINING.outcome[:100])
    text = "The PARCEL is late;  Parcel lost. Ｔｈａｎｋｓ, İstanbul!"
    (explanation,) = model.explain([text])
    assert any(" " in term for term in explanation.word_contributions)
    assert "".join(piece for piece, _ in explanation.segments) == text
    shaded = {piece: value for piece, value in explanation.segments if value}
    assert list(shaded) == ["PARCEL", "late", "Parcel", "lost", "Ｔｈａｎｋｓ"]
    assert sum(shaded.values()) == pytest.approx(sum(explanation.word_contributions.values()))


def test_a_notebook_gets_colours_and_no_markup_from_the_text():
    explanations = fitted().explain(["<script>alert(1)</script> late<br>parcel"])
    page = explanations._repr_html_()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert ">parcel</span>" in page and "rgba(" in page
    assert repr(explanations).startswith("Prediction: escalated")


def test_a_printed_label_cannot_act_on_a_terminal():
    (why,) = fitted().explain(["late parcel"])
    why.prediction = why.label = "\x1b[2J\u202ebad\nnews"
    assert repr(why).startswith("Prediction: \\x1b[2J\\u202ebad\\nnews (")


def test_a_quote_is_the_passage_with_the_topics_words():
    tokenize = fitted()._sample([""]).tokenize
    text = "Nothing here. " * 40 + "My\x1b parcel came<br />late &amp; wet. " + "Nor here. " * 40
    quote = excerpt(text, {"parcel": 1, "late": 1}, tokenize, 120)
    assert quote.startswith("… My parcel came late & wet.") and quote.endswith(" …")
    assert len(quote) <= 124
    assert len(excerpt("字" * 5000, {"parcel": 1}, tokenize, 120)) <= 124
