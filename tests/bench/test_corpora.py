from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils import Bunch

from bench.corpora import baseline_score, load_corpus, save_corpus, synthetic_corpus


@pytest.mark.parametrize("regression", [False, True])
def test_a_saved_corpus_loads_unchanged(tmp_path, regression):
    corpus = synthetic_corpus(regression=regression)
    save_corpus(corpus, tmp_path / "reviews")
    loaded = load_corpus(tmp_path / "reviews")
    assert (loaded.name, loaded.is_regression) == ("reviews", regression)
    assert loaded.vocabulary == corpus.vocabulary
    for field in "X_train", "X_test":
        assert (getattr(loaded, field) != getattr(corpus, field)).nnz == 0
    for field in "y_train", "y_test":
        np.testing.assert_array_equal(getattr(loaded, field), getattr(corpus, field))
    assert baseline_score(loaded) > 0.7


def test_whole_numbers_are_classes(tmp_path):
    corpus = synthetic_corpus()
    save_corpus(replace(corpus, y_train=np.arange(200) % 3, y_test=np.arange(100) % 3), tmp_path)
    loaded = load_corpus(tmp_path)
    assert not loaded.is_regression
    assert set(loaded.y_test) == {"0", "1", "2"}


def test_labels_saved_on_windows_are_the_same_labels(tmp_path):
    corpus = synthetic_corpus()
    save_corpus(corpus, tmp_path)
    text = "\r\n".join(corpus.y_train) + "\r\n\r\n"
    (tmp_path / "train-labels.txt").write_bytes(text.encode("utf-8-sig"))
    np.testing.assert_array_equal(load_corpus(tmp_path).y_train, corpus.y_train)


def test_a_bad_folder_names_its_fault(tmp_path):
    with pytest.raises(ValueError, match="neither a corpus folder"):
        load_corpus(tmp_path / "absent")
    save_corpus(synthetic_corpus(), tmp_path)
    (tmp_path / "test-labels.txt").write_text("class0\nclass1\n")
    with pytest.raises(ValueError, match=r"\(100, 120\) for 2 labels"):
        load_corpus(tmp_path)


def test_newsgroups_take_their_vocabulary_from_the_training_posts(monkeypatch):
    posts = {
        "train": (["The puck, the PUCK"] * 5 + ["orbit 42"] * 5 + ["rare"], [0] * 5 + [1] * 6),
        "test": (["orbit unseen"] * 5, [1] * 5),
    }

    def fetch(*, subset):
        data, target = posts[subset]
        return Bunch(data=data, target=np.array(target), target_names=["hockey", "space"])

    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", fetch)
    corpus = load_corpus("20newsgroups")
    assert corpus.vocabulary == ["orbit", "puck"]
    assert corpus.X_train[0].toarray().tolist() == [[0, 2]]
    assert corpus.X_test.toarray().tolist() == [[1, 0]] * 5
    assert (corpus.y_train[0], corpus.y_test[0]) == ("hockey", "space")


@pytest.mark.parametrize(("name", "score"), [("labelme", 0.720), ("movie-ratings", 0.583)])
def test_the_baseline_on_real_corpora(shared_data, name, score):
    corpus = load_corpus(shared_data / "counts" / name)
    assert baseline_score(corpus) == pytest.approx(score, abs=0.002)
