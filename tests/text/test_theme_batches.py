import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slda_fast import ThemeModel, load
from slda_fast._targets import text_labels
from slda_fast._unfolded.losses import loss_for
from slda_fast._unfolded.rehearsal import Rehearsal
from slda_fast._wording import updates
from tests.interruption import assert_same_bits
from tests.tickets import NEW, TRAINING, tickets


def started(label="outcome", n_rows=40, **options):
    model = ThemeModel(5, n_jobs=1, random_state=0)
    return model.partial_fit(TRAINING.text[:n_rows], TRAINING[label][:n_rows], **options)


@pytest.mark.parametrize("label", ["queue", "hours"])
def test_more_batches_predict_better(label):
    model = started(label)
    before = model.score(NEW.text, NEW[label]), model.score_themes(NEW.text, NEW[label])
    for seed in range(2, 6):
        batch = tickets(250, seed)
        model.partial_fit(batch.text, batch[label])
    assert model.score(NEW.text, NEW[label]) > max(before[0], 0.75)
    assert model.score_themes(NEW.text, NEW[label]) > before[1]


def test_a_later_batch_teaches_new_words_and_a_named_class():
    model = started(classes=["escalated", "solved", "spam"], n_rows=400)
    model.topic_names_ = names = list("abcde")
    for _ in range(3):
        model.partial_fit(
            ["win a prize"] * 30 + [*NEW.text[:60]], ["spam"] * 30 + [*NEW.outcome[:60]]
        )
    assert model.predict(["a prize"]).tolist() == ["spam"]
    assert list(model.topic_names_) == names
    explanation = model.explain(["a prize for the lost parcel"])[0]
    scores = model.decision_function(["a prize for the lost parcel"])
    assert explanation.decision_value == pytest.approx(scores.max(), abs=1e-4)


def test_unfolding_and_folding_the_pieces_changes_no_score(monkeypatch):
    model = started(n_rows=400)
    wording, tokens = model._predictor.wording, model._tokens(TRAINING.text)
    rows = model.target_.encode(text_labels(TRAINING.outcome))
    monkeypatch.setattr(updates, "continue_training", lambda *_: None)
    plan = Rehearsal.plan(model.target_, rows, wording.n_texts)
    after = updates.continue_wording(wording, tokens, rows, loss_for(model.target_), 0, plan)
    assert_allclose(after.weights, wording.weights, atol=2e-3)


def test_a_loaded_model_goes_on_as_the_saved_one(tmp_path):
    model = started()
    model.save(tmp_path / "model.slda")
    loaded = load(tmp_path / "model.slda").partial_fit(NEW.text, NEW.outcome)
    assert_same_bits(loaded, model.partial_fit(NEW.text, NEW.outcome))


def test_odd_batches():
    model = ThemeModel(5, random_state=0).partial_fit(NEW.text, ["a"] * 400, classes=["a", "b"])
    model.partial_fit(["lost parcel"], [None]).partial_fit([""], ["b"])
    assert np.isfinite(model.predict_proba(NEW.text)).all()
    numbers = started("hours").partial_fit(["lost parcel"], [np.nan])
    assert numbers.partial_fit(["lost parcel"], [40.0])._predictor.score_range[1] == 40


def test_a_refused_batch_changes_nothing():
    model = started()
    before = copy.deepcopy(model)
    with pytest.raises(ValueError, match="not among the classes"):
        model.partial_fit(["lost parcel"], ["other"])
    with pytest.raises(ValueError, match="differs from the model's"):
        model.partial_fit(["lost parcel"], ["solved"], classes=["solved", "other"])
    assert_same_bits(model, before)
