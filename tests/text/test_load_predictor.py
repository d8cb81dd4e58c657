"""`load_predictor`, and one text against a batch: each gives what the model does."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from slda_fast import TextModel, ThemeModel, load, load_predictor
from slda_fast._model_file import read_archive, write_archive

SAVED = Path(__file__).parents[1] / "saved_models"
THEME_MODELS = sorted(SAVED.glob("*/ThemeModel*.slda"))
CLASSES = SAVED / "format-3" / "ThemeModel-classes.slda"


def texts_for(model):
    rng, words = np.random.default_rng(0), model.vectorizer_.shown(model.vocabulary_)
    drawn = [" ".join(rng.choice([*words, ",", "but", "unseenish"], 9)) for _ in range(30)]
    return [*drawn, "", None, "<b>the</b> &amp; 味道好", " ".join(drawn * 20), words[:2]]


@pytest.mark.parametrize("path", THEME_MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_predictor_gives_the_models_results_for_any_batch(path):
    model, predictor = load(path), pickle.loads(pickle.dumps(load_predictor(path)))
    texts = texts_for(model)
    assert predictor.topic_names() == model.topic_names()
    codes = predictor.code(texts)
    assert len(codes)
    pd.testing.assert_frame_equal(codes, model.code(texts))
    mentions, inference = model.mentions(texts), model.infer(texts)
    assert_array_equal(np.vstack([predictor.mentions([text]) for text in texts]), mentions)
    singly = [predictor.infer([text]) for text in texts]
    assert_array_equal(np.concatenate([one.scores for one in singly]), inference.scores)
    assert_array_equal(np.vstack([one.proportions for one in singly]), model.transform(texts))
    assert_array_equal(inference.lengths, model.vectorizer_.transform(texts).toarray().sum(axis=1))
    assert_array_equal(inference.top_topics[:30], inference.proportions[:30].argmax(axis=1))
    if model.target_.kind != "none":
        assert str(predictor.predict(texts)) == str(model.predict(texts))
        for text, whole in zip(texts, model.explain(texts), strict=True):
            (alone,) = predictor.explain([text])
            assert (alone.to_dict(), alone.segments) == (whole.to_dict(), whole.segments)
    for name in ("predict_proba", "decision_function"):
        if hasattr(model, name):
            assert_array_equal(getattr(predictor, name)(texts), getattr(model, name)(texts))
        else:
            with pytest.raises(AttributeError, match="predicts no classes"):
                getattr(predictor, name)(texts)


def test_it_keeps_the_columns_the_direction_and_the_stop_phrases(tmp_path):
    texts = ["They lost my bag tag", "bag broken, awful", "Such a friendly crew", "crew smiled"]
    rows = pd.DataFrame({"id": "x", "said": texts * 20})
    model = ThemeModel(2, good="b", extra_stop_words=["bag tag"], random_state=0)
    model.fit(rows[["said"]], ["a", "a", "b", "b"] * 20).save(tmp_path / "model")
    predictor = load_predictor(tmp_path / "model")
    assert predictor.classes_.tolist() == ["a", "b"]
    assert_array_equal(predictor.predict_proba(rows), model.predict_proba(texts * 20))
    praise = predictor.mentions(rows, "praise")
    assert praise.any()
    assert_array_equal(praise, model.mentions(rows, "praise"))
    assert predictor.infer(["bag tag", "bag"]).lengths.tolist() == [0, 1]


def test_another_model_opens_whole():
    assert isinstance(load_predictor(SAVED / "format-3" / "TextModel.slda"), TextModel)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("vocabulary_", lambda words: np.append(words, "more")),
        ("form_columns", lambda columns: columns + 1),
        ("rules", lambda _: 99),
        ("stop_words", lambda _: [1]),
        ("text_columns_", lambda _: "text"),
    ],
)
def test_a_file_that_would_mislead_the_kernels_is_refused(name, change, tmp_path):
    saved = read_archive(CLASSES)
    saved["state"][name] = change(saved["state"].get(name))
    write_archive(tmp_path / "model", saved)
    with pytest.raises(ValueError, match="is corrupt"):
        load_predictor(tmp_path / "model")


def test_names_follow_every_change_and_cannot_be_changed_through_a_result():
    model = load(CLASSES)
    first = model.topic_names()
    model.topic_names().clear()
    model.explain(["late"])[0].topic_names.clear()
    assert model.topic_names() == first
    model.rename_topics({1: "Mine"})
    assert model.explain(["late"])[0].topic_names[:2] == [first[0], "Mine"]
    model.drop_topics([0])
    assert model.explain(["late"])[0].topic_names[0] == "Mine"
