import numpy as np
import pandas as pd
import pytest

from bench import samples

ROWS = pd.DataFrame({"label": np.repeat(["a", "b", "c"], [500, 490, 200])})


def test_each_class_keeps_ten_rows():
    counts = samples.with_few_labels(ROWS, "label")["label"].value_counts()
    assert counts.to_dict() == {"a": 10, "b": 10, "c": 10}


def test_the_rare_class_is_one_row_in_a_hundred():
    counts = samples.with_a_rare_class(ROWS, "label", "c")["label"].value_counts()
    assert counts.to_dict() == {"a": 500, "b": 490, "c": 10}


def test_only_the_driver_goes_with_the_label():
    negatives = np.arange(10_000) % 2 == 0
    texts = pd.Series(samples.with_planted_subjects(["text"] * 10_000, negatives, 0))
    for subject, shares in ("driver", [0.02, 0.15]), ("idle", [0.1, 0.1]):
        found = texts.str.contains(subject).groupby(negatives).mean()
        assert found.tolist() == pytest.approx(shares, abs=0.015)


def test_the_keyword_decides_all_but_one_label_in_twenty():
    texts, labels = samples.keyword_corpus(3000, 0)
    has_keyword = pd.Series(texts).str.contains("irony|sarcasm|kidding")
    assert np.mean(has_keyword == labels) == pytest.approx(0.95, abs=0.01)


def test_a_class_has_the_same_eight_words_for_every_seed():
    draws = [samples.thousand_class_corpus(5, seed) for seed in (0, 1)]
    assert np.bincount(draws[0][1]).tolist() == [5] * 1000
    first_class = [text for texts, labels in draws for text in np.array(texts)[labels == 0]]
    assert len({word for text in first_class for word in text.split()[:3]}) <= 8
