import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slda_fast import ThemeModel
from tests.tickets import ESTIMATORS, NEW, THEMES, TRAINING, fitted


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_model_has_a_row_for_each_topic(estimator):
    model = fitted(estimator)
    table = model.diagnostics(NEW.text, n_seeds=0)
    assert table.name.tolist() == model.topic_names()
    assert_allclose(table.share, model.transform(NEW.text).mean(axis=0))
    assert (table.nearest != table.topic).all()
    assert table.stability.isna().all()
    counts = model.vectorizer_.transform(NEW.text).toarray()
    assert model.estimator_.diagnostics(counts, None, model.vocabulary_, n_seeds=0).equals(table)


def test_stability_is_measured_without_changing_the_model():
    model = ThemeModel(5, n_jobs=1, random_state=0).fit(TRAINING.text, TRAINING.outcome)
    table = model.diagnostics(TRAINING.text, n_words=5, n_seeds=1)
    assert (table.stability > 0.9).all()
    assert (table.coherence > 0.2).all()
    assert not table.weak.any()
    assert not hasattr(model, "topic_stability_")
    with pytest.warns(UserWarning, match="stability is not measured"):
        assert model.diagnostics(["the"]).stability.isna().all()
    assert model.drop_topics([1, 2, 3, 4]).diagnostics(NEW.text, n_seeds=0).nearest[0] == -1


def test_weak_topics_are_flagged_in_the_table_and_the_report(tmp_path):
    model = copy.deepcopy(fitted())
    subjects = list(THEMES.values())
    words = [*subjects[:3], subjects[0], [subject[0] for subject in subjects], subjects[4]]
    topics = np.array([np.isin(model.vocabulary_, own) / len(own) for own in words])
    model.estimator_.components_ = topics + 1e-9
    model.estimator_.topic_stability_ = np.array([1, 0.1, 1, 1, 1, 1])
    table = model.diagnostics(NEW.text, n_words=5)

    assert (table.nearest[3], table.similarity[3]) == (0, pytest.approx(1))
    assert table.exclusivity[4] == pytest.approx(np.mean([8 / 18, 8 / 13, 8 / 13, 1, 8 / 13]))
    assert sorted(table.reasons[0] + table.reasons[3]) == ["duplicate"]
    assert table.reasons[[1, 2, 4]].tolist() == [["unstable"], [], ["incoherent"]]
    model.save_report(tmp_path / "report.html", NEW.text, NEW.outcome)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("It does not recur") == page.count("It nearly repeats") == 1
