"""ThemeModel finds planted subjects, predicts from more than them, and explains both parts."""

import copy
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV

from slda_fast import ThemeModel, load
from slda_fast._interpret.sample import sample_of
from tests.feedback import NEW, SUBJECTS, TONE, TRAINING, feedback, fitted, theme_of

FEW = TRAINING[:200]
ODD_TEXTS = ["", "!!!", "zzz qqq", "not at all", "The BAG, the bags &amp; the delay", "bag " * 500]


@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_strength_of_a_half_finds_each_subject(subject):
    strengths = fitted().mentions(NEW.text)[:, theme_of(fitted(), subject)]
    assert f1_score(NEW[subject], strengths >= 0.5) > 0.9


def test_a_text_can_mention_several_themes_or_none():
    model = fitted()
    several, none = model.mentions(["missing suitcase, late on the tarmac", "zzz"])
    assert several[[theme_of(model, "luggage"), theme_of(model, "delay")]].min() >= 0.5
    assert not none.any()
    strengths = model.mentions([*NEW.text, *ODD_TEXTS])
    assert strengths.min() >= 0
    assert strengths.max() <= 1


def test_tone_is_kept_apart_and_an_integer_is_exact():
    tone = {word for words in TONE.values() for word in words}
    for model in (fitted(), fitted(n_components=9)):
        is_tone = [set(words) <= tone for words in model.top_words(3)]
        assert (model.topic_kinds_ == "tone").tolist() == is_tone and sum(is_tone) >= 2
    assert len(SUBJECTS) <= sum(fitted().topic_kinds_ == "subject") <= len(SUBJECTS) + 3
    assert fitted(n_components=9).n_components_ == 9


def test_classes_that_are_subjects_are_not_taken_for_tone():
    rows = TRAINING[TRAINING[list(SUBJECTS)].sum(axis=1) == 1]
    model = ThemeModel(random_state=0).fit(rows.text, rows[list(SUBJECTS)].idxmax(axis=1))
    assert len({theme_of(model, subject) for subject in SUBJECTS}) == len(SUBJECTS)


def test_the_leading_drivers_are_the_planted_causes_and_quote_them():
    model = fitted()
    table = model.summary(NEW.text, NEW.verdict)
    is_subject = model.topic_kinds_[table.topic] == "subject"
    leading = table[(table.label == "bad") & is_subject].head(3)
    causes = {theme_of(model, name): name for name in ("luggage", "delay", "phone")}
    assert set(leading.topic) == set(causes)
    for row in leading.itertuples():
        assert all(any(w in quote for w in SUBJECTS[causes[row.topic]]) for quote in row.quotes)


def test_forms_of_a_word_are_one_term_and_usual_phrases_are_shown():
    model = fitted(n_components=9)
    counts = model.vectorizer_.transform(["delay delayed delays"])
    assert isinstance(model.vectorizer_, CountVectorizer)
    assert counts.data.tolist() == [3]
    assert (clone(model.vectorizer_).fit_transform(["delay delayed delays"]) != counts).nnz == 0
    assert any("customer service" in words for words in model.top_words(3))


def test_answers_of_one_word_are_themes():
    answers = np.random.default_rng(0).choice(["Price", "Staff", "Parking", "Hours", "Noise"], 400)
    model = ThemeModel(random_state=0).fit(answers, answers == "Price")
    assert sorted(model.topic_names()) == sorted(set(map(str.lower, answers)))
    assert ((model.mentions(answers) >= 0.5).sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    "footer", [" Sent securely from the corporate mobile gateway.", " Warm regards,\nsupport team"]
)
def test_templates_and_handles_make_no_theme(footer):
    texts = [f"@acme {text}" + footer * (row % 2) for row, text in enumerate(TRAINING.text)]
    model = ThemeModel(random_state=0).fit(texts, TRAINING.verdict)
    assert "acme" not in model.vocabulary_
    assert not set(re.findall(r"\w+", footer.lower())) & set(model.vocabulary_)


def test_the_wording_sees_the_words_that_the_themes_do_not():
    is_negated = np.arange(600) % 2 == 0
    texts = [text + " not" * bool(one) for text, one in zip(NEW.text, is_negated, strict=True)]
    model = ThemeModel(random_state=0).fit(texts[:400], is_negated[:400])
    assert model.score(texts[400:], is_negated[400:]) > 0.97
    assert model.score_themes(texts[400:], is_negated[400:]) < 0.65


@pytest.mark.parametrize("label", ["verdict", "stars"])
def test_the_coefficients_give_the_themes_own_prediction(label):
    model = fitted(label)
    shares, counts = model.transform(NEW.text), model.vectorizer_.transform(NEW.text)
    assert_allclose(shares.sum(axis=1), 1)
    assert_allclose(
        shares @ model.coef_.T + model.intercept_, model.estimator_.infer(counts).scores
    )
    subjects = copy.deepcopy(model).drop_topics(np.flatnonzero(model.topic_kinds_ == "tone"))
    assert model.score(NEW.text, NEW[label]) > subjects.score_themes(NEW.text, NEW[label]) > 0.15


@pytest.mark.parametrize("parameters", [{}, {"ngram_range": (1, 2)}], ids=["words", "phrases"])
@pytest.mark.parametrize("task", ["two classes", "five classes", "a number"])
def test_explanations_add_up_by_theme_and_by_word(task, parameters):
    label = "verdict" if task == "two classes" else "stars"
    model = fitted(label, task="regress" if task == "a number" else "classify", **parameters)
    texts = [*NEW.text[:20], *ODD_TEXTS]
    decisions = model.infer(texts).decision.reshape(len(texts), -1)
    for explanation, values in zip(model.explain(texts), decisions, strict=True):
        own = explanation.decision_value - explanation.intercept
        assert explanation.decision_value == pytest.approx(values.max(), abs=1e-4)
        assert explanation.topic_contributions.sum() == pytest.approx(own)
        assert sum(explanation.word_contributions.values()) == pytest.approx(own)
        assert explanation.topic_names[-1] == "(wording)"
        if not any(word.startswith("(") for word in explanation.word_contributions):
            assert sum(value for _, value in explanation.segments) == pytest.approx(own)
    assert [row["topic"] for row in explanation.to_dict()["topics"]].count(None) == 1


def test_a_number_stays_within_its_training_range():
    model, worst = fitted("stars"), ["missing bag, late delay, phone hold, awful dreadful useless"]
    assert model.predict(worst).tolist() == [1]
    assert model.explain(worst)[0].decision_value < 1
    assert not hasattr(model, "predict_proba")


def test_probabilities_are_calibrated():
    new = feedback(3000, seed=2)
    probabilities = fitted().predict_proba(new.text).max(axis=1)
    assert probabilities.mean() == pytest.approx(fitted().score(new.text, new.verdict), abs=0.03)


def test_rows_of_no_weight_change_no_theme_and_unlabelled_rows_do():
    extra = ["volcano ash cloud, volcano lava crater"] * 30 + ["ash lava, crater cloud"] * 30
    texts, y = [*FEW.text, *extra], [*FEW.verdict, *[None] * 60]
    assert "volcano" in ThemeModel(random_state=0).fit(texts, y).vocabulary_
    weights = np.arange(260) < 200
    assert "volcano" not in ThemeModel(random_state=0).fit(texts, y, weights).vocabulary_


def test_a_class_weight_moves_the_predictions():
    weighted = ThemeModel(class_weight={"bad": 20, "good": 1}, random_state=0)
    weighted.fit(TRAINING.text, TRAINING.verdict)
    rates = [model.predict_proba(NEW.text)[:, 0].mean() for model in (fitted(), weighted)]
    assert rates[1] > rates[0] + 0.05


def test_threads_do_not_change_the_bits():
    rows = pd.concat([TRAINING] * 3)
    one, three = (ThemeModel(n_jobs=n, random_state=0).fit(rows.text, rows.verdict) for n in (1, 3))
    assert_array_equal(one.decision_function(rows.text), three.decision_function(rows.text))
    assert_array_equal(one.mentions(NEW.text), three.mentions(NEW.text))


@pytest.mark.parametrize("label", ["verdict", "stars"])
def test_a_saved_or_pickled_model_is_the_same_model(tmp_path, label):
    model = copy.deepcopy(fitted(label)).rename_topics({1: "Second"})
    model.save(tmp_path / "m.slda")
    for other in load(tmp_path / "m.slda"), pickle.loads(pickle.dumps(model)):
        assert type(other) is ThemeModel
        assert_array_equal(other.infer(NEW.text).scores, model.infer(NEW.text).scores)
        assert_array_equal(other.mentions(NEW.text), model.mentions(NEW.text))
        assert other.topic_names() == model.topic_names()
        assert other.top_words() == model.top_words()


def test_stability_tells_real_themes_from_spare_ones():
    model = copy.deepcopy(fitted(n_components=16))
    stability = model.measure_stability(TRAINING.text, TRAINING.verdict, 2).topic_stability_
    assert stability[[theme_of(model, subject) for subject in SUBJECTS]].mean() > 0.8
    assert stability.min() < 0.7


def test_chinese_themes_are_whole_words():
    rng = np.random.default_rng(0)
    subjects = [["米饭", "味道", "分量"], ["骑士", "速度", "小时"], ["包装", "盒子", "餐具"]]
    labels = rng.integers(3, size=300)
    texts = ["，".join(rng.permutation(subjects[label])[:2]) for label in labels]
    model = ThemeModel(3, random_state=0).fit(texts, labels)
    assert sorted(map(sorted, model.top_words(3))) == sorted(map(sorted, subjects))


@pytest.mark.parametrize("n_components", ["auto", 1, 2, 40])
@pytest.mark.parametrize(
    "texts", [["late", "lovely"], ["bag lost", "bag lost", "", "crew kind"], ["same words"] * 6]
)
def test_a_tiny_corpus_gives_a_finite_model(texts, n_components):
    y = np.arange(len(texts)) % 2
    model = ThemeModel(n_components, random_state=0).fit(texts, y)
    assert n_components in ("auto", model.n_components_)
    assert np.isfinite(model.predict_proba(ODD_TEXTS)).all()
    assert np.isfinite(model.mentions(ODD_TEXTS)).all()
    assert len(model.explain(texts)) == len(texts)


@pytest.mark.parametrize(
    ("parameters", "texts", "message"),
    [
        ({"task": "rank"}, FEW.text, "task must be"),
        ({"n_components": 0}, FEW.text, "n_components must be"),
        ({"max_features": 0}, FEW.text, "max_features"),
        ({}, FEW.text[:7], "7 texts but 200 labels"),
        ({}, ["the 12, not"] * 200, "no words to find themes in"),
    ],
)
def test_a_refused_fit_leaves_the_earlier_one(parameters, texts, message):
    model = copy.deepcopy(fitted())
    with pytest.raises(ValueError, match=message):
        model.set_params(**parameters).fit(texts, FEW.verdict)
    assert_array_equal(model.predict_proba(NEW.text), fitted().predict_proba(NEW.text))


def test_it_works_in_a_grid_search_and_refuses_to_predict_unfitted():
    search = GridSearchCV(ThemeModel(random_state=0), {"n_components": [3, 6]}, cv=2)
    assert search.fit(FEW.text, FEW.verdict).best_score_ > 0.8
    for method in "predict", "mentions", "transform", "explain":
        with pytest.raises(NotFittedError):
            getattr(ThemeModel(), method)(["text"])


def test_the_report_and_the_other_views_take_it(tmp_path):
    model = fitted()
    new = NEW[~sample_of(model, NEW.text).is_seen]
    model.save_report(tmp_path / "r.html", new.text, new.verdict)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "ThemeModel" in page
    assert "themes alone" in page
    assert f"{model.score_themes(new.text, new.verdict):.1%}" in page
    assert model.compare_topics(NEW.text, NEW.verdict).shape == (model.n_components_, 2)
    assert 1 < model.perplexity(NEW.text) < len(model.vocabulary_)
